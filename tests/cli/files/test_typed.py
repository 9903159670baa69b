"""Workbooks and Parquet files give what the same table gives as CSV."""

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from antlearn.cli._files import ReadOptions, TableError, read_table

ROWS = [
    ["size", "shade", "day", "label"],
    [1.5, "red", "2024-01-31", "01"],
    [None, "blue", "2024-02-01", "1"],
    [1e-7, None, None, "01"],
    [2000, "red", "2024-02-03", "1"],
]


@pytest.fixture
def frame():
    return pd.DataFrame(ROWS[1:], columns=ROWS[0])


@pytest.fixture
def assert_clean(frame, tmp_path):
    frame.to_csv(tmp_path / "clean.csv", index=False)

    def check(path, **options):
        found = read_table(path, ReadOptions(**options), target="label")
        expected = read_table(tmp_path / "clean.csv", target="label")
        assert [dtype.kind for dtype in found.dtypes] == list("fOMO")
        found["day"] = found["day"].dt.as_unit(expected["day"].dt.unit)
        assert_frame_equal(found, expected, check_dtype=False, check_categorical=False)

    return check


@pytest.fixture
def workbook(tmp_path):
    def save(change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in ROWS:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save


def put(**cells):
    def change(sheet):
        for where, value in cells.items():
            sheet[where] = value

    return change


def pad_with_zeros(sheet):
    sheet["D2"], sheet["D2"].number_format = 1, "00"


@pytest.mark.parametrize(
    "change",
    [
        put(),
        put(A2="1.5", B2=" red "),
        put(A2="1,5"),
        put(A3="#N/A", B4="?"),
        put(C2=pd.Timestamp("2024-01-31").to_pydatetime()),
        pad_with_zeros,
        lambda sheet: setattr(sheet["XFD1048576"], "font", openpyxl.styles.Font(bold=True)),
        lambda sheet: sheet.insert_rows(3),
        lambda sheet: sheet.insert_cols(1),
        lambda sheet: sheet.parent.create_sheet("blank"),
    ],
)
def test_ordinary_workbooks(workbook, assert_clean, change):
    assert_clean(workbook(change))


def test_a_title_is_skipped_with_a_warning(workbook, assert_clean):
    def add_title(sheet):
        sheet.insert_rows(1, 2)
        sheet["A1"] = "Export of May"

    with pytest.warns(UserWarning, match="taken from line 3"):
        assert_clean(workbook(add_title))


def add_sheet(*rows):
    def change(sheet):
        other = sheet.parent.create_sheet("other", 0)
        for row in rows:
            other.append(row)

    return change


def test_notes_are_passed_over_but_two_tables_need_a_choice(workbook, assert_clean):
    assert_clean(workbook(add_sheet(["hello"], ["by", "Ann"], ["read me"])))
    path = workbook(add_sheet(["a", "b"], [1, 2], [3, 4]))
    with pytest.raises(TableError, match="choose one with --sheet"):
        read_table(path)
    assert_clean(path, sheet="Sheet")


def test_an_error_cell_is_a_missing_value(workbook, assert_clean):
    with pytest.warns(UserWarning, match="#DIV/0! in 'size' counts as missing"):
        assert_clean(workbook(put(A3="#DIV/0!")))


def test_formulas_that_were_never_computed_are_not_zeros(frame, tmp_path):
    frame.assign(size="=1+1").to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    with pytest.raises(TableError, match="A2 holds a formula with no stored result"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (put(A2="=1+0.5"), "A2 holds a formula with no stored result"),
        (put(C3="unknown"), "line 3, column 'day'"),
        (put(B1="size"), "both named 'size'"),
    ],
)
def test_doubtful_workbooks(workbook, change, message):
    with pytest.raises(TableError, match=message):
        read_table(workbook(change))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.astype({"shade": "category", "size": "Float64"}),
        lambda frame: frame.astype({"size": "string"}),
        lambda frame: frame.assign(day=pd.to_datetime(frame["day"], utc=True)),
        lambda frame: frame.set_index("size"),
        lambda frame: frame.set_axis([7, 3, 9, 1]),
    ],
)
def test_ordinary_parquet_files(frame, tmp_path, assert_clean, change):
    change(frame).to_parquet(tmp_path / "table.parquet")
    assert_clean(tmp_path / "table.parquet")


def test_parquet_keeps_integer_categories_their_nulls_and_long_labels(tmp_path):
    labels = pd.array([2**53 + 1, None, 2**53], dtype="Int64")
    pd.DataFrame({"ward": pd.Categorical([7, None, 10]), "y": labels}).to_parquet(tmp_path / "a.pq")
    frame = read_table(tmp_path / "a.pq", target="y").astype(object).fillna("none")
    assert frame.to_dict("list") == {
        "ward": ["7", "none", "10"],
        "y": ["9007199254740993", "none", "9007199254740992"],
    }


def test_a_parquet_column_of_lists_is_named(frame, tmp_path):
    frame.assign(size=[[1], [2], [], [3]]).to_parquet(tmp_path / "table.parquet")
    with pytest.raises(TableError, match="column 'size' holds neither"):
        read_table(tmp_path / "table.parquet")


@pytest.mark.usefixtures("fits", "no_plots")
def test_a_dropped_parquet_column_still_puts_the_decimal_mark_in_doubt(run, tmp_path):
    path, trained = tmp_path / "table.parquet", tmp_path / "trained.tsv"
    pd.DataFrame({"pay": ["9.100"], "height": ["0,5"], "tags": [[1]], "kind": "a"}).to_parquet(path)
    assert "pass --decimal" in run("select", path, "--drop", "height", "tags").err
    trained.write_text("pay\theight\tkind\n" + "1.050\t0,5\tlow\n9.100\t0,5\thigh\n" * 20)
    run("select", trained, "--max-features", 1, "--out", tmp_path)
    assert run("predict", tmp_path, path).out.split() == ["kind", "high"]


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "whole xlsx"), ("a.parquet", "Parquet")])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name, message):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(TableError, match=message):
        read_table(tmp_path / name)
