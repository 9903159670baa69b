"""Files as particular programs write them, and new rows that are written otherwise."""

import pickle
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from antlearn import AntStackingClassifier, AntSVC
from antlearn.cli._files import ReadOptions, TableError, read_table
from searches import PlainClassifier


def test_sparks_dates_text_views_and_durations_in_parquet(tmp_path):
    columns = {"end": [datetime(9999, 1, 1)], "town": pa.array(["a"], pa.string_view())}
    table, path = pa.table(columns | {"stay": [timedelta(hours=36)]}), tmp_path / "a.parquet"
    pyarrow.parquet.write_table(table, path, use_deprecated_int96_timestamps=True)
    assert read_table(path).iloc[0].tolist() == [datetime(9999, 1, 1), "a", 1.5]


def test_escapes_durations_and_a_chart_in_a_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet, hours = book.add_worksheet("data"), book.add_format({"num_format": "[h]:mm"})
        sheet.write_row(0, 0, ["stay", "at", "y"])
        for row, label in enumerate(["ill\r", "ill", "well"], 1):
            sheet.write(row, 0, row / 2, hours)
            sheet.write(row, 1, time(6 * row), book.add_format({"num_format": "hh:mm"}))
            sheet.write(row, 2, label)
        (chart := book.add_chart({"type": "line"})).add_series({"values": "=data!$A$2:$A$4"})
        book.add_chartsheet("plot").set_chart(chart)
    expected = [[0.5, 0.25, "ill"], [1, 0.5, "ill"], [1.5, 0.75, "well"]]
    assert read_table(path).to_numpy().tolist() == expected
    with pytest.raises(TableError, match=r"not one of \['data'\]"):
        read_table(path, ReadOptions(sheet="plot"))


def test_a_long_cell_and_byte_order_marks(tmp_path):
    part = f"\ufeffn,note\n1,{'x' * 1_500_000}\n2,b\n"
    (path := tmp_path / "a.csv").write_text(2 * part, encoding="utf-8")
    assert read_table(path, ReadOptions(encoding="utf-8"))["n"].tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.sav", b"$FL2@(#)", "SPSS"),
        ("a.csv", pickle.dumps([1]), "pickle"),
        ("a.xpt", b"?", "SAS"),
        ("a.dat", bytes(range(256)), "unknown binary format"),
    ],
)
def test_another_binary_format_is_named(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TableError, match=kind) as caught:
        read_table(tmp_path / name)
    assert "encoding" not in str(caught.value)


def test_a_code_written_with_a_decimal_is_the_same_code(run, save, frame, fits, tmp_path):
    codes = frame.assign(signal=1 + (frame["signal"] > 5), kind=frame["kind"].astype(int))
    run(
        "select",
        save(codes),
        "--categorical",
        "signal",
        "--keep",
        "signal",
        "--out",
        tmp_path / "run",
    )
    done = run("evaluate", tmp_path / "run", save(codes.astype({"signal": float, "kind": float})))
    assert "1.000 accuracy" in done.out
    assert "never saw" not in done.err


def test_counts_get_a_hint(run, save, frame, fits):
    table = save(frame.assign(kind=np.repeat(range(6), [14, 10, 7, 3, 3, 3])))
    assert "pass --regression" in run("select", table).err
    assert "--regression" not in run("select", table, "--categorical", "kind").err


@pytest.mark.parametrize(
    "model", [AntSVC(min_features=2), AntStackingClassifier([("plain", PlainClassifier())])]
)
def test_dates_in_another_form_and_unseen_categories_are_named(model):
    X = pd.DataFrame({"seen": pd.date_range("2020", periods=40), "town": ["a", "b"] * 20})
    model.set_params(max_iter=1).fit(X, X["town"])
    for seen in (X["seen"].astype("int64"), X["seen"].astype(str)):
        with pytest.raises(ValueError, match="'seen' held dates"):
            model.predict(X.assign(seen=seen))
    with pytest.warns(UserWarning, match="'town' holds only categories"):
        model.predict(X.assign(town="A"))
