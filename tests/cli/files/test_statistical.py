"""Stata, SAS and SPSS files."""

import gzip
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from antlearn.cli._files import ReadOptions, TableError, read_table

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


@pytest.fixture
def write(tmp_path):
    def write(suffix, columns, **options):
        WRITERS[suffix](pd.DataFrame(columns), path := tmp_path / f"table.{suffix}", **options)
        return path

    return write


@pytest.mark.parametrize("suffix", WRITERS)
def test_numbers_text_and_dates(write, suffix):
    columns = {"dose": [0, np.nan], "town": ["Köln", ""], "born": [date(1950, 1, 2), None]}
    path = write(suffix, columns | {"seen": [datetime(2020, 1, 2, 3, 4, 5), None]})
    (zipped := path.with_suffix(f".{suffix}.gz")).write_bytes(gzip.compress(path.read_bytes()))
    for found in map(read_table, (path, zipped)):
        first = [0, "Köln", datetime(1950, 1, 2), datetime(2020, 1, 2, 3, 4, 5)]
        assert found.iloc[0].tolist() == first
        assert found.iloc[1].isna().all()


@pytest.mark.parametrize(
    ("suffix", "form", "stored", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", -1, datetime(1959, 12, 31)),
        ("dta", "%-tcHH:MM", 1500, datetime(1960, 1, 1, 0, 0, 1, 500_000)),
        ("dta", "%tw", 54, datetime(1961, 1, 15)),
        ("dta", "%tm", -1, datetime(1959, 12, 1)),
        ("dta", "%tq", 5, datetime(1961, 4, 1)),
        ("dta", "%th", 3, datetime(1961, 7, 1)),
        ("dta", "%ty", 1999, datetime(1999, 1, 1)),
        ("dta", "%9.2f", 3, 3),
        ("xpt", "MONYY7.", 31, datetime(1960, 2, 1)),
        ("xpt", "E8601DA10.", 31, datetime(1960, 2, 1)),
        ("xpt", "TIME8.", 36 * 3600, 1.5),
        ("xpt", "DOLLAR8.2", 3, 3),
        ("sav", "MOYR8", 86_400, datetime(1582, 10, 15)),
        ("sav", "DTIME11", 36 * 3600, 1.5),
    ],
)
def test_the_display_format_says_what_a_number_is(write, suffix, form, stored, expected):
    path = write(suffix, {"x": [float(stored), np.nan, -9.0]}, variable_format={"x": form})
    found = read_table(path, ReadOptions(missing=["-9"]))["x"]
    assert found[0] == expected
    assert found[1:].isna().all()


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_column_is_categorical_only_if_its_labels_cover_its_values(write, suffix):
    columns = {"smokes": [1, 2, 8, 9], "pay": [20, 35, 999, 50], "pain": [1, 2, 3, 4]}
    labels = {
        "smokes": {1: "yes", 2: "no", 8: "unknown", 9: "unknown"},
        "pay": {999: "not stated"},
        "pain": {1: "none", 4: "worst"},
    }
    path = write(suffix, columns, variable_value_labels=labels)
    with pytest.warns(UserWarning, match=r"999 \('not stated'\).*--missing-in pay 999") as warned:
        found = read_table(path).to_dict("list")
    assert len(warned) == 1
    assert found == columns | {"smokes": ["yes", "no", "unknown", "unknown"]}
    for missing in (["not stated", "unknown"], ["999", "8", "9.0"]):
        found = read_table(path, ReadOptions(missing=missing))
        assert found.count().tolist() == [2, 3, 4]
        assert found["pay"].dtype == float


def test_the_files_own_missing_codes_are_missing(write):
    labels = {"arm": {1: "drug", 2: "placebo"}}
    ranges = {"arm": [9], "age": [{"lo": 900, "hi": 999}]}
    columns = {"arm": [1, 2, 9], "age": [40, 50, 998]}
    spss = write("sav", columns, missing_ranges=ranges, variable_value_labels=labels)
    columns, own = {"arm": [1, 2, "a"], "age": [40, 50, "b"]}, {"arm": ["a"], "age": ["b"]}
    stata = write("dta", columns, missing_user_values=own, variable_value_labels=labels)
    for found in map(read_table, (spss, stata)):
        assert found.dropna(how="all").to_numpy().tolist() == [["drug", 40], ["placebo", 50]]


def test_a_code_matches_a_number_of_single_precision(tmp_path):
    pd.DataFrame({"x": np.float32([-9.9, 1])}).to_stata(path := tmp_path / "a.dta")
    assert read_table(path, ReadOptions(missing=["-9.9"]))["x"].isna().tolist() == [True, False]


def test_an_old_stata_file_is_in_its_writers_code_page(tmp_path):
    towns = pd.DataFrame({"town": ["Плевен".encode("cp1251").decode("latin-1")]})
    towns.to_stata(path := tmp_path / "a.dta", version=114)
    assert read_table(path, ReadOptions(encoding="cp1251"))["town"][0] == "Плевен"
    with pytest.raises(TableError, match="name its encoding"):
        read_table(path, ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_of_two_tables_needs_a_choice(write, version):
    columns = {"dose": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], "arm": ["placebo or none", "a"] * 3}
    first = write("xpt", columns, table_name="TRIAL", file_format_version=version).read_bytes()
    path = write("xpt", {"other": [7.0]}, table_name="MORE", file_format_version=version)
    path.write_bytes(first + path.read_bytes()[240:])
    with pytest.raises(TableError, match=r"\['TRIAL', 'MORE'\]; choose one with --sheet"):
        read_table(path)
    assert read_table(path, ReadOptions(sheet="TRIAL")).to_dict("list") == columns
    assert read_table(path, ReadOptions(sheet="MORE")).to_dict("list") == {"other": [7]}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_is_cut_short_is_refused(write, suffix):
    path = write(suffix, {"x": np.linspace(0, 1, 500)})
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(TableError, match=r"damaged|cut short"):
        read_table(path)
