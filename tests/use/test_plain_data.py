"""A saved panel, and the rows that a panel takes."""

import json
import subprocess
import sys
import zipfile
from datetime import time
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.model_selection import KFold

from antlearn import AntPanelRegressor, load_model, save_model
from problems import untidy

FIXTURES = Path(__file__).parents[1] / "fixtures" / "panels-v3"
QUICK = {"n_ants": 1, "max_iter": 1, "cv": 2, "random_state": 0}


def test_it_comes_back_whole(panel, task, rows, tmp_path):
    save_model(model := panel(task, "auto"), tmp_path)
    loaded = load_model(tmp_path)
    assert_array_equal(loaded.predict(rows), model.predict(rows))
    assert_equal(loaded.get_params(), model.get_params())
    for name in set(vars(model)) - {"history_", "trails_"}:
        if not name.startswith("_"):
            assert_equal(getattr(loaded, name), getattr(model, name))
    archive = zipfile.ZipFile(tmp_path / "model.skops")
    assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
    assert not any(b"sklearn" in archive.read(name) for name in archive.namelist())


def test_the_files_of_version_3_still_give_their_answers(task, rows):
    answers = json.loads((FIXTURES / "answers.json").read_text())[task]
    model = load_model(FIXTURES / f"{task.replace(' ', '-')}.skops")
    assert_allclose(getattr(model, "predict_proba", model.predict)(rows[:9]), answers, rtol=1e-6)


def stored_arrays(archive, field):
    """The arrays of the first record in panel.json that has this field, or this name."""
    records = []
    json.loads(archive.read("panel.json"), object_hook=lambda each: records.append(each) or each)
    record = next(each for each in records if field in each)
    record = record[field] if len(record) == 1 else record
    return {
        name: np.load(BytesIO(archive.read(value["array"])))
        for name, value in record.items()
        if isinstance(value, dict) and "array" in value
    }


def test_it_holds_no_row_and_nothing_that_only_the_search_needed(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.standard_t(3, size=(2100, 5))).add_prefix("x")
    y, X["who"] = np.sin(X).sum(axis=1), [f"patient {at % 900}" for at in range(2100)]
    own = {"cv": KFold(2), "scoring": lambda model, X, y: model.score(X, y), "max_samples": 300}
    model = AntPanelRegressor(model="kernel", keep=X.columns[:5], max_features=5, **QUICK | own)
    save_model(model.fit(X, y), tmp_path)
    archive = zipfile.ZipFile(tmp_path / "model.skops")
    assert not any(b"patient" in archive.read(name) for name in archive.namelist())
    loaded = load_model(tmp_path)
    assert (loaded.cv, loaded.scoring, loaded.keep) == (5, None, list(X.columns[:5]))
    terms, kernel = stored_arrays(archive, "scales"), stored_arrays(archive, "gamma")
    standardised = (X.iloc[:, :5].to_numpy() - terms["centres"]) / terms["scales"]
    points = standardised.clip(*stored_arrays(archive, "Clip")["limits"])
    assert np.abs(points[:, None] - kernel["centres"]).max(axis=2).min() > 1e-6


def test_odd_categories_survive_and_a_loaded_panel_narrows(tmp_path):
    at = np.arange(60)
    X = pd.DataFrame({"binned": pd.cut(at, 3), "day": pd.Categorical(pd.to_datetime(at % 2))})
    X["truth"], y = pd.Categorical(at % 3 == 0), at + 9.0 * (at % 2) + 9 * (at % 3 == 0)
    save_model(model := AntPanelRegressor(model="linear", **QUICK).fit(X, y), tmp_path)
    assert_array_equal((loaded := load_model(tmp_path)).predict(X), model.predict(X))
    assert (
        loaded.narrow(X, y, max_features=1).formula()
        == model.narrow(X, y, max_features=1).formula()
    )


def test_predict_imports_only_what_it_needs(panel, rows, tmp_path):
    save_model(model := panel("prices", "auto"), tmp_path)
    rows.to_parquet(tmp_path / "rows.parquet")
    code = (
        "import sys; from antlearn.cli import main; "
        "main(['predict', '.', 'rows.parquet', '--json', '--interval', '0.8']); "
        "assert not {'sklearn', 'skops', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True
    )
    found = json.loads(done.stdout)
    rows["kind = a"] = rows["kind = a"].str.strip()
    assert_allclose(np.c_[found["low"], found["high"]], model.predict_interval(rows, 0.8))


@pytest.mark.filterwarnings("ignore:Column .* holds only categories")
def test_any_frame_with_its_columns_will_do(panel, rows):
    model = panel("numbers", "auto")
    said, other = model.predict(rows), rows.iloc[:, ::-1].assign(note=[[1]] * 300)
    assert_array_equal(model.predict(other), said)
    assert_allclose([model.predict(other[at : at + 1])[0] for at in range(40)], said[:40])
    assert_array_equal(model.predict(pl.from_pandas(other.astype({"grade": float}))), said)
    assert list(model.transform(other)) == list(rows)
    with pytest.raises(ValueError, match="- town"):
        model.predict(rows.drop(columns="town"))


@pytest.mark.parametrize("n_rows", [1, 20])
@pytest.mark.parametrize(
    ("name", "value"),
    [("t0", "12"), ("t0", pd.Timestamp("2020")), ("seen", 20200101), ("town", 3), ("t0", np.inf)],
)
def test_a_column_of_another_kind_is_named(panel, name, value, n_rows):
    with pytest.raises(ValueError, match=f"olumn '{name}'"):
        panel("numbers", "auto").predict(untidy("numbers")[0][-n_rows:].assign(**{name: value}))


def test_a_column_of_unseen_categories_is_named(panel, rows):
    with pytest.warns(UserWarning, match="'town' holds only categories that training never saw"):
        panel("numbers", "auto").predict(rows.assign(town=rows["town"].str.upper()))


SUMMER = pd.date_range("2024-01-01", periods=60, freq="5D", tz="Europe/Berlin")


@pytest.mark.parametrize(
    "values",
    [
        pd.cut(SUMMER, 3),
        SUMMER[::20].repeat(20),
        pd.cut(SUMMER - SUMMER[0], 3),
        SUMMER.tz_localize(None).to_period("Q"),
        [time(8), time(20)] * 30,
    ],
)
def test_categories_of_any_kind_and_the_kind_of_output_come_back(values, tmp_path):
    X = pd.DataFrame({"when": pd.Categorical(values)})
    model = AntPanelRegressor(model="linear", **QUICK).set_output(transform="pandas")
    save_model(model.fit(X, X["when"].cat.codes + np.linspace(0, 0.1, 60)), tmp_path)
    assert_array_equal(load_model(tmp_path).predict(X), model.predict(X))
    save_model(model.fit(codes := np.c_[X["when"].cat.codes], codes[:, 0]), tmp_path)
    assert isinstance(load_model(tmp_path).transform(codes), pd.DataFrame)
