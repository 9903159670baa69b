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
    "a closing comment": CLEAN + "# 3 rows\n",
    "repeated header": CLEAN + CLEAN.splitlines()[0],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_one_frame(read, spelling):
    pd.testing.assert_frame_equal(read(SPELLINGS[spelling], "class"), EXPECTED)


@pytest.mark.parametrize(
    "title",
    [
        "Parcels\n\n",
        "Parcels,,,\n,,,\n",
        "# a, b\n# c\n",
        "#Size,Weight,Colour,Class\n#NUMBER,NUMBER,TEXT,TEXT\n",
        "\n#1,1,1,1\n",
        "!Title\tx\n!begin\n",
    ],
)
def test_title_is_skipped_aloud(read, title):
    with pytest.warns(UserWarning, match="names were taken from line 3"):
        pd.testing.assert_frame_equal(read(title + CLEAN, "class"), EXPECTED)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", ["1,2,x\n2,5,y\n", "NA,NA,z\n2,5,y\n3,1,y\n", "#1,2,x\n#2,5,y\n", "#N/A,2,x\n2,5,y\n"]
)
def test_a_header_may_begin_like_a_comment(read, rows):
    frame = read("#,dose,arm\n" + rows)
    assert (list(frame), len(frame)) == (["#", "dose", "arm"], rows.count("\n"))


@pytest.mark.parametrize("units", ["cm,kg,,", "[m],(mg/dL),-,-", "%,,name,", "-,-,,"])
def test_a_row_of_units_is_named_and_left_out(read, units):
    with pytest.warns(UserWarning, match="line 2 holds units"):
        frame = read(CLEAN.replace("class\n", f"class\n{units}\n"), "class")
    pd.testing.assert_frame_equal(frame, EXPECTED)


def test_a_last_row_is_left_out_only_if_it_is_a_total(read):
    start = "surgery,cost\npartial,10\nnone,25\n"
    for end in ("Total,35\n", "Mean,17.5\nSD,10.6\n", "All (n=2),35\nSource: lab,\n"):
        with pytest.warns(UserWarning, match="line 4 is a total"):
            assert len(read(start + end)) == 2
    assert len(read("grade,year,cost\nlow,2020,1\nhigh,2020,9\nAverage,2020,3\n")) == 3
    assert len(read(start + "Total,50\n")) == 3


def test_a_first_row_of_missing_values_is_not_taken_for_units(read):
    assert len(read("a,c\n[Not Available],m\n1,f\n3,m\n", missing=["[Not Available]"])) == 3
    assert len(read("a,b,c\nN/A,n/a,m\n1,2,f\n3,4,m\n")) == 3


@pytest.mark.parametrize("as_r_does", [False, True])
def test_unnamed_row_labels_are_left_out(read, as_r_does):
    text = EXPECTED.set_axis(list("abc")).to_csv().removeprefix("," * as_r_does)
    with pytest.warns(UserWarning, match="row labels"):
        pd.testing.assert_frame_equal(read(text, "class"), EXPECTED)
    assert read(text, id="parcel")["parcel"].tolist() == list("abc")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"$1,200"', "-$3", "$-4", "($5)", "$ (6)", "$ -", "7"], [1200, -3, -4, -5, -6, 0, 7]),
        (['"1.200,5 €"', "3- €", '"(0,5 €)"'], [1200.5, -3, -0.5]),
        (["12.3%", "-7 %", "(1.1%)", "0"], [0.123, -0.07, -0.011, 0]),
        (["CHF 1'200.50", "CHF 3"], [1200.5, 3]),
        (["<65", ">=65"], ["<65", ">=65"]),
        (["<5", "5-10", "10%-20%"], ["<5", "5-10", "10%-20%"]),
    ],
)
def test_amounts(read, cells, expected):
    assert read("a,b\n" + "".join(f"{cell},x\n" for cell in cells))["a"].tolist() == expected


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("limit", [0.26, 0.26, 1.5, 90]),
        ("half", [0.13, 0.13, 1.5, 90]),
        ("missing", [0, 0, 1.5, 0]),
    ],
)
def test_a_value_below_a_limit_needs_a_choice(read, choice, expected):
    text = "a,b\n<0.26,<5\n≤ 0.26,>=5\n1.5,>=5\n>90,<5\n"
    with pytest.raises(TableError, match=r"line 2.*'<0.26' is a limit.*--below-limit"):
        read(text)
    frame = read(text, below_limit=choice)
    assert frame["a"].fillna(0).tolist() == expected
    assert frame["b"].tolist() == ["<5", ">=5", ">=5", "<5"]


@pytest.mark.parametrize("code", ["-9", "-9.0", "-9,0"])
@pytest.mark.parametrize("mark", [".", ","])
def test_a_code_matches_by_value(read, code, mark):
    text = "a;b;c;d\n-9.00;-9.0;-9;-9.0\n1.5;x;2024-01-13;$3\n".replace(".", mark)
    assert read(text, missing=[code]).isna().to_numpy().tolist() == [[True] * 4, [False] * 4]


def test_a_code_matches_no_neighbour(read):
    assert read("a,b\n100000000,x\n99999999,y\n", missing=["99999999"])["a"].count() == 1


def test_a_code_of_one_column_leaves_the_others(read):
    frame = read(
        "a,b,c\n99,99,1900-01-01\n1,2,2024-01-13\n", missing_in={"a": ["99"], "c": ["1900-01-01"]}
    )
    assert frame.iloc[0].isna().tolist() == [True, False, True]


@pytest.mark.parametrize(("platform", "shown"), [("linux", "'a <b'"), ("win32", '"a <b"')])
def test_advice_is_quoted_for_the_system(read, monkeypatch, platform, shown):
    monkeypatch.setattr("sys.platform", platform)
    with pytest.raises(TableError, match=f"--drop {shown}$"):
        read(STRAY.replace("a,", "a <b,"))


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
        ("a,b\n$1.50,x\n€2,y\n", r"line 3.*'€2' lacks the sign \$"),
        ("a,b\n12%,x\n0.5,y\n", "line 3.*'0.5' lacks the sign %"),
        ("a\tb\n1.234 €\tx\n99 €\ty\n", "--decimal"),
        ("id,b\n1,2,3\n2,5,6\n", "line 2 should have 2 cells but has 3"),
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
