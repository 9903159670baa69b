"""A query and a workbook give what the panel gives.

PostgreSQL is tested if ANTLEARN_POSTGRES holds a connection string and psycopg2 is installed, and
the workbook's formulas if LibreOffice is.
"""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from antlearn import AntPanelClassifier, AntPanelRegressor, export_excel, export_sql, save_model
from antlearn.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")
READABLE, TABLE = ["linear", "additive", "points"], 'my "rows"'
QUOTED = '"my ""rows"""'


def in_sqlite(query, rows):
    with closing(sqlite3.connect(":memory:")) as connection:
        rows.to_sql(TABLE, connection, index=False)
        return pd.read_sql(query, connection)


def in_duckdb(query, rows):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register(TABLE, rows)
        return connection.sql(query).df()


def in_postgres(query, rows):
    if "ANTLEARN_POSTGRES" not in os.environ:
        pytest.skip("ANTLEARN_POSTGRES is not set")
    kinds = {"f": "double precision", "i": "bigint", "b": "boolean", "M": "timestamp", "O": "text"}
    columns = [
        f'"{n.replace(chr(34), 2 * chr(34))}" {kinds[c.dtype.kind]}' for n, c in rows.items()
    ]
    with closing(pytest.importorskip("psycopg2").connect(os.environ["ANTLEARN_POSTGRES"])) as own:
        (cursor := own.cursor()).execute(f"CREATE TEMPORARY TABLE {QUOTED} ({', '.join(columns)})")
        values = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        cursor.executemany(
            f"INSERT INTO {QUOTED} VALUES ({', '.join(['%s'] * len(columns))})", values
        )
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each.name for each in cursor.description])


def assert_as_the_model(found, model, rows):
    said = model.predict(rows)
    if not hasattr(model, "classes_"):
        assert_allclose(found["prediction"].astype(float), said, rtol=1e-7, atol=1e-7)
        return
    assert_array_equal(found["prediction"], said)
    chances = found[[f"probability_{label}" for label in model.classes_]].astype(float)
    assert_allclose(chances, model.predict_proba(rows), atol=1e-7)


@pytest.mark.parametrize("family", READABLE)
@pytest.mark.parametrize("database", [in_sqlite, in_duckdb, in_postgres])
def test_a_query(panel, task, family, database, rows, tmp_path):
    export_sql(model := panel(task, family), path := tmp_path / "panel.sql", TABLE)
    rows = rows.assign(seen=rows["seen"] + pd.Timedelta("7h 5min") * (rows.index % 2))
    stored = rows.astype({"grade": float})
    assert_as_the_model(database(path.read_text("utf-8"), stored), model, rows)


def stepped(values, family, tmp_path):
    """Return a model of a step at the median of one column, and its query."""
    y = (values >= values.median()) + np.random.default_rng(0).normal(size=len(values)) / 50
    model = AntPanelRegressor(model=family, max_iter=1, random_state=0).fit(values.to_frame("x"), y)
    export_sql(model, tmp_path / "panel.sql", TABLE, id_column="who")
    return model, (tmp_path / "panel.sql").read_text("utf-8")


@pytest.mark.parametrize("family", READABLE[1:])
@pytest.mark.parametrize("kind", ["differences", "huge"])
def test_a_query_agrees_where_rounding_decides_a_cut(family, kind, tmp_path):
    steps, bases = np.random.default_rng(2).integers(0, [[3], [900]], (2, 400))
    x = (steps + bases) / 10 - bases / 10 if kind == "differences" else 1e12 + bases / 277
    model, query = stepped(pd.Series(x), family, tmp_path)
    rows = pd.DataFrame({"x": x, "who": np.arange(400)[::-1]})
    assert_as_the_model(found := in_sqlite(query, rows), model, rows[["x"]])
    assert_array_equal(found["who"], rows["who"])


def test_sqlite_takes_no_text_for_zero(tmp_path):
    model, query = stepped(pd.Series(np.arange(100.0)), "linear", tmp_path)
    rows = pd.DataFrame({"x": ["7", "N/A", "?", None, "<0.26", "1,200"], "who": 0})
    expected = model.predict(pd.DataFrame({"x": [7, np.nan, np.nan, np.nan]}))
    assert_allclose(in_sqlite(query, rows)["prediction"], [*expected, np.nan, np.nan])


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb, in_postgres])
def test_a_query_reads_a_time_zone(database, tmp_path):
    hours = pd.Series(pd.date_range("2024-01-01", periods=100, freq="h"))
    model, query = stepped(hours, "linear", tmp_path)
    texts = ["2024-01-03 21:00+09:00", "2024-01-03T06:30:00.0-0530", "2024-01-03 12:00:00Z"]
    found = database(query, pd.DataFrame({"x": texts, "who": 0}))["prediction"]
    assert_allclose(found, model.predict(hours.to_frame("x"))[60])


def test_a_card_gives_the_time_of_a_cut_within_a_day(tmp_path):
    hours = pd.Series(pd.date_range("2024-01-01", periods=200, freq="5min"))
    assert "below 2024-01-01 08:" in stepped(hours, "points", tmp_path)[0].formula()


@pytest.fixture(scope="module")
def awkward():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "=1+1": random.choice(["=A1", "o'clock", 'é"', "a*", "A*"], 300),
            "âge; --": random.integers(20, 90, 300),
            "smokes": random.random(300) < 0.5,
        }
    )
    signal = X["=1+1"].map(lambda text: ord(text[0]) % 3) + X["âge; --"] / 20 + X["smokes"]
    y = np.where(signal + random.normal(size=300) > 4.5, "=ill", "l'autre")
    options = {"model": "points", "min_features": 3, "threshold": 0.3, "max_iter": 1}
    return AntPanelClassifier(**options, random_state=0).fit(X, y), X


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb, in_postgres])
def test_names_and_categories_stay_text_in_a_query(awkward, database, tmp_path):
    model, X = awkward
    export_sql(model, path := tmp_path / "panel.sql", TABLE)
    assert_as_the_model(database(path.read_text("utf-8"), X), model, X)
    with pytest.raises(Exception, match="smokes"):
        database(path.read_text("utf-8"), X.drop(columns="smokes"))


def test_names_and_categories_stay_text_in_a_workbook(awkward, tmp_path):
    export_excel(awkward[0], path := tmp_path / "panel.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert {"=1+1", "=A1", "=ill"} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = "".join(cell.value for cell in cells if cell.data_type == "f")
    assert "EXP" in formulas
    assert not any(text in formulas for text in ("1+1", "clock", "ill", "âge"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_workbooks_once_they_are_recalculated(panel, awkward, rows, tmp_path):
    tasks = ["two classes", "three classes", "numbers", "prices", "survival"]
    cases = [
        (panel(t, f), rows.iloc[[0, 1, 2, 4, 5, 11]])
        for t, f in zip(tasks, READABLE * 2, strict=False)
    ]
    cases.append((awkward[0], awkward[1].drop_duplicates("=1+1")))
    for case, (model, X) in enumerate(cases):
        export_excel(model, path := tmp_path / "panel.xlsx")
        for at, values in enumerate(X.astype(object).where(X.notna(), None).to_numpy()):
            sheet = (book := openpyxl.load_workbook(path)).active
            for row, value in enumerate(values, 2):
                cell = sheet.cell(row, 2, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
            book.save(tmp_path / f"in {case} {at}.xlsx")
    profile, out = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", tmp_path / "out"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", out]
    subprocess.run([*command, *tmp_path.glob("in *")], check=True, capture_output=True)
    for case, (model, X) in enumerate(cases):
        books = (out / f"in {case} {at}.xlsx" for at in range(len(X)))
        sheets = (openpyxl.load_workbook(each, data_only=True).active for each in books)
        found = pd.DataFrame([{row[0]: row[1] for row in sheet.values} for sheet in sheets])
        assert_as_the_model(found, model, X)


def test_the_command_line_keeps_codes_and_replaces_no_file_unasked(tmp_path, capsys):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.where(np.arange(200) % 5, random.normal(size=200), -9)})
    X.assign(y=X["dose"].replace(-9, 4) + random.normal(size=200)).to_csv(
        file := tmp_path / "t.csv", index=False
    )
    main(["panel", str(file), "--missing=-9", "--model", "additive", "--out", str(tmp_path)])
    arguments = ["export", str(tmp_path), str(query := tmp_path / "panel.sql"), "--table", TABLE]
    assert [main(arguments), main(arguments), main([*arguments, "--overwrite"])] == [0, 1, 0]
    assert "pass --overwrite" in capsys.readouterr().err
    found = in_sqlite(query.read_text("utf-8"), X)["prediction"]
    assert found[0] == pytest.approx(4, abs=0.5)


@pytest.mark.parametrize("name", ["panel.sql", "panel.xlsx"])
def test_a_black_box_is_refused_with_the_reason(panel, name, tmp_path, capsys):
    save_model(panel("numbers", "trees"), tmp_path)
    assert main(["export", str(tmp_path), str(tmp_path / name)]) == 1
    assert (
        "trees, which no formula can show. Fit it with --model additive" in capsys.readouterr().err
    )
    assert not (tmp_path / name).exists()
