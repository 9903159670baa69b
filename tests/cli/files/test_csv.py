"""Delimited text is read correctly, or refused with the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from antlearn.cli._files import ReadOptions, TableError, read_table

CLEAN = "size,weight,colour,class\n1.5,1200,red,01\n-2,,dark blue,1\n0.25,7,,01\n"
EXPECTED = pd.DataFrame(
    {
        "size": [1.5, -2, 0.25],
        "weight": [1200, np.nan, 7],
        "colour": pd.Categorical(["red", "dark blue", None]),
        "class": pd.Categorical(["01", "1", "01"]),
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, target=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, ReadOptions(**options), target=target)

    return read


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "european thousands": EUROPEAN.replace("1200", "1.200"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("red", ' "red" '),
    "question marks": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": CLEAN.replace("1\n", "1,\n"),
    "repeated header": CLEAN + CLEAN.splitlines()[0],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_one_frame(read, spelling):
    pd.testing.assert_frame_equal(read(SPELLINGS[spelling], "class"), EXPECTED)


@pytest.mark.parametrize("title", ["Parcels\n\n", "Parcels,,,\n,,,\n", "# a, b\n# c\n"])
def test_title_is_skipped_aloud(read, title):
    with pytest.warns(UserWarning, match="names were taken from line 3"):
        pd.testing.assert_frame_equal(read(title + CLEAN, "class"), EXPECTED)


def test_unnamed_row_labels_are_left_out(read):
    with pytest.warns(UserWarning, match="row labels"):
        frame = read(EXPECTED.to_csv(), "class")
    pd.testing.assert_frame_equal(frame, EXPECTED)


def test_gzip(tmp_path):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read_table(path, target="class"), EXPECTED)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(TableError, match="not a whole gzip file"):
        read_table(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "empty below the header"),
        ("a,b,a\n1,2,3\n", "columns 1 and 3 are both named 'a'"),
        ("a,,c\n1,2,3\n", "column 2 has no name"),
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", "line 4 should have 3 cells but has 2"),
        ("a,b,c\n1,2,3\n4,5,5,\n6,7,8\n", "line 3 should have 3 cells but has 4"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 should have 2 cells but has 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 cannot be split"),
        ("a,b\n1,x\n2,y\n1_0,x\n", "'1_0' is not a number"),
        ("a,b\n1,x\n2,y\ninf,x\n", "'inf' is not a number"),
        ("a,b\n$1.50,x\n$2,y\n", r"'\$1.50' is not a plain number"),
        ("a,b\n01/02/2024,x\n03/02/2024,y\n", "either its day or its month"),
        ("a,b\n13/02/2024,x\n14/02/2024,x\n02/15/2024,y\n", "line 4.*not a date of the same"),
        ("a,b\n13/02/65,x\n14/02/65,y\n", "a year of four digits"),
        ("a,b\n2024-01-01,x\nunknown,x\n2024-01-02,y\n", "line 3.*--missing=unknown"),
        ('a,b\n1,"x\ny"\n2,z\noops,z\n', "line 5, column 'a'"),
        ("gene,s1,s2,s3\ng1,1,2,3\ng2,4,5,6\nstate,ill,ill,well\n", "samples are in columns"),
        ('a,b\n1.234,"1,2"\n2.345,"3,4"\n', "'1,2' is not a plain number"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)


STRAY = "a,b\n1,x\noops,y\n3,x\n"


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        (STRAY, "line 3, column 'a': 'oops'.*--missing", {"missing": ["oops"]}, [1, np.nan, 3]),
        (STRAY, "--categorical a", {"categorical": ["a"]}, ["1", "oops", "3"]),
        ("a;b\n1.234;x\n2;y\n", "'1.234'.*--decimal", {"decimal": ","}, [1234, 2]),
        ("a;b\n1,234;x\n2;y\n", "'1,234'.*--decimal", {"decimal": ","}, [1.234, 2]),
        ('a,b\n"1,234",x\n2,y\n', "'1,234'.*--decimal", {"decimal": "."}, [1234, 2]),
        ("1,x\n2,y\n", "--header-line 0", {"header_line": 0}, [1, 2]),
        ("u,x\nu,y\nv,x\n", "--header-line 0", {"header_line": 0}, ["u", "u", "v"]),
        ("400,b\n1,x\n2,y\n", "--header-line 1", {"header_line": 1}, [1, 2]),
        ("x,y,z\na,b\n1,x\n2,y\n", "--header-line", {"header_line": 2}, [1, 2]),
        ("a:b\n1:x\n2:y\n", "--delimiter", {"delimiter": ":"}, [1, 2]),
        ("a,b\né,x\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, ["é"]),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(read, text, message, options, expected):
    with pytest.raises(TableError, match=message):
        read(text)
    np.testing.assert_equal(read(text, **options).iloc[:, 0].tolist(), expected)


def test_categories_may_resemble_numbers_and_missing_values(read):
    frame = read("age,grade,area\n10-19,A,NA\n20-29,None,EU\n20-29,1,EU\n", categorical=["area"])
    assert frame.to_dict("list") == {
        "age": ["10-19", "20-29", "20-29"],
        "grade": ["A", "None", "1"],
        "area": ["NA", "EU", "EU"],
    }


def test_iso_dates(read):
    dates = read("a,b\n2024-02-01,x\n,y\n")["a"]
    assert dates[0] == pd.Timestamp(2024, 2, 1)
    assert pd.isna(dates[1])


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%Y", "%B %d, %Y %I:%M:%S %p"],
)
def test_dates_that_can_be_read_in_one_way(read, form):
    frame = pd.DataFrame({"a": pd.date_range("2024-01-03", periods=4, freq="9D"), "b": "x"})
    assert read(frame.to_csv(index=False, date_format=form))["a"].tolist() == frame["a"].tolist()


def test_the_order_of_an_ambiguous_date_can_be_given(read):
    for order, month in [("day-first", 2), ("month-first", 1)]:
        assert read("a,b\n01/02/2024,x\n", date_order=order)["a"][0].month == month


def test_spreadsheet_errors_are_missing_values(read):
    with pytest.warns(UserWarning, match="the error #"):
        frame = read("a,b\n1,x\n#DIV/0!,#REF!\n3,y\n", target="b")
    assert frame.isna().to_numpy().tolist() == [[False] * 2, [True] * 2, [False] * 2]


def test_faults_far_below_the_first_rows_are_found(read):
    start = "a,b\n" + "1,x\n\n" * 300
    assert len(read(start + "a,b\n,,,\n2,y")) == 301
    for row, message in [("1,2,3", "should have 2"), ('1,"y', "cannot be split"), ("?!,x", "")]:
        with pytest.raises(TableError, match=f"line 602.*{message}"):
            read(f"{start}{row}\n4,z\n")


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(b'a,b\n"') + 102 * gzip.compress(b"," * 10**6))
    with pytest.raises(TableError, match="more than the 100,000,000 cells"):
        read_table(path)


@pytest.mark.parametrize("shape", [(3, 20_000), (20_000, 3)])
def test_wide_and_long_files(read, shape):
    values = np.random.default_rng(0).normal(size=shape)
    header = ",".join(f"f{column}" for column in range(shape[1]))
    text = "\n".join([header, *(",".join(map(repr, row)) for row in values.tolist())])
    np.testing.assert_array_equal(read(text), values)
