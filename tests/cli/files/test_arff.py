"""ARFF keeps its declared types, and its errors name the line."""

import numpy as np
import pandas as pd
import pytest

from antlearn.cli._files import TableError, read_table

HEADER = (
    "% parcels\n@relation r\n@attribute size integer [1,10]\n@attribute class {z, a, m}\n@data\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.arff", target=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_table(tmp_path / name, target=target)

    return read


@pytest.mark.parametrize("name", ["table.arff", "table.txt"])
@pytest.mark.parametrize(
    "rows", ["1.5,a\n?,z\n0,?\n", "1.5,,a,\n?\tz % checked\n0 ?\n", "{0 1.5, 1 a}\n{0 ?}\n{1 ?}\n"]
)
def test_declared_types(read, rows, name):
    expected = pd.DataFrame(
        {"size": [1.5, np.nan, 0], "class": pd.Categorical(["a", "z", None], ["z", "a", "m"])}
    )
    pd.testing.assert_frame_equal(read(HEADER + rows, name), expected)


def test_quotes_tabs_strings_and_dates(read):
    frame = read(
        "@RELATION\tmy data\n\t@ATTRIBUTE\t'the kind' { 'a b' , 'c' } % a note\n"
        "@attribute note string\n@attribute at date 'dd/MM/yyyy HH:mm'\n@attribute iso date\n"
        "@DATA\n'a b','x, y','01/02/1631 03:04',2020-01-02T03:04:05\n"
    )
    assert frame.iloc[0].to_dict() == {
        "the kind": "a b",
        "note": "x, y",
        "at": pd.Timestamp("1631-02-01 03:04"),
        "iso": pd.Timestamp("2020-01-02 03:04:05"),
    }


def test_numeric_target_becomes_labels(read):
    assert read(HEADER + "1,a\n10,z\n", target="size")["size"].tolist() == ["1", "10"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "empty below @data"),
        (HEADER + "1,a\n5%\n", "line 7 does not hold 2 values"),
        (HEADER + "1,q\n", "line 6 holds 'q'"),
        (HEADER + "big,a\n", "line 6 holds a word in a numeric attribute"),
        (HEADER.replace("class", "size") + "1,a\n", "both named 'size'"),
        (HEADER.replace("integer [1,10]", "relational"), "'size' is relational"),
        (HEADER.replace("integer", "float"), "line 3.*unknown type"),
        (HEADER.replace("integer [1,10]", "date yyyy") + "May,a\n", "'May'.*date"),
        (HEADER + "1,a,{2}\n", "line 6 has a weight"),
        (HEADER + "{2 1}\n", "line 6 is no sparse row"),
        (HEADER.replace("m}", "v," * 60 + "two words") + "1,a\n", "line 4 is incomplete"),
        (HEADER.replace("@data", ""), "no @data line"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)


def test_public_files(data_dir):
    shapes, refused = {}, set()
    for path in data_dir.glob("*/*.arff"):
        try:
            shapes[path.stem] = read_table(path).shape
        except TableError:
            refused.add(path.stem)
    assert refused == {"nodata", "relational"}
    assert shapes["breast-w"] == (699, 10)
    assert shapes["mixed-types"] == (21, 7)
