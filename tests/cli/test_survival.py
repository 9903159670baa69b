"""``panel --event``, ``predict --horizon`` and ``evaluate``."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from antlearn import load_model
from problems import times_to_event

X, Y = times_to_event()
TABLE = pd.DataFrame(X[:, 1:5], columns=list("abcd")).assign(days=Y["time"], died=Y["event"] + 1)
FIT = "--target", "days", "--event", "died", "--model", "linear", "--max-features", 2


def test_the_whole_job(run, save, tmp_path):
    path, out = save(TABLE), tmp_path / "out"
    result = json.loads(run("panel", path, *FIT, "--positive", 2, "--out", out, "--json").out)
    assert (result["task"], result["selected"]) == ("survival", ["a", "d"])
    assert len(result["metrics"]) == 3
    assert "Kaplan-Meier" in (out / "report.html").read_text()
    assert pd.read_csv(out / "held-out.csv")["died"].tolist() == Y["event"].tolist()

    model, said = load_model(out), run("predict", out, path, "--horizon", "5.0", "--horizon", 9)
    table = pd.read_csv(io.StringIO(said.out))
    assert list(table) == ["risk", "risk_by_5.0", "risk_by_9"]
    assert np.allclose(table.iloc[:, 1:], 1 - model.predict_survival(TABLE[["a", "d"]], [5, 9]))
    assert "past the follow-up" in run("predict", out, path, "--horizon", 99).err

    score = model.score(TABLE[["a", "d"]], Y)
    assert json.loads(run("evaluate", out, path, "--json").out)["score"] == pytest.approx(score)
    recoded = save(TABLE.assign(died=TABLE["died"] - 1))
    assert "pass --positive" in run("evaluate", out, recoded).err
    assert f"{score:.3f} harrell_c" in run("evaluate", out, recoded, "--positive", 1).out


@pytest.mark.parametrize(
    ("labels", "positive"),
    [("0 1", None), ("0.0 1", None), ("FALSE True", None), ("No yes", None), ("1 0", "0")],
)
@pytest.mark.usefixtures("no_plots")
def test_the_ways_to_write_an_event(run, save, tmp_path, labels, positive):
    no, yes = labels.split()
    path = save(TABLE.assign(died=np.where(Y["event"], yes, no)))
    run("panel", path, *FIT, "--out", tmp_path, *["--positive", positive] * bool(positive))
    assert pd.read_csv(tmp_path / "held-out.csv")["died"].tolist() == Y["event"].tolist()


@pytest.mark.usefixtures("no_plots")
def test_a_column_of_censoring_is_not_read_as_one_of_events_in_another_spelling(
    run, save, tmp_path
):
    run("panel", save(TABLE.assign(died=1 - Y["event"])), *FIT, "--positive", 0, "--out", tmp_path)
    assert "pass --positive" in run("evaluate", tmp_path, save(TABLE.assign(died=Y["event"]))).err


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, [], "in R's coding that is --positive 2"),
        ({}, ["--positive", "dead"], "not among them"),
        (
            {"died": np.arange(200) % 3},
            [],
            "'0', '1', '2', which is more than an event and its absence",
        ),
        ({"died": np.arange(200) < 3}, [], "too few events"),
        ({"days": Y["time"] - 1}, ["--positive", 2], "holds '-1.0'"),
        ({}, ["--positive", 2, "--competing", 7], "--competing '7' is not among them"),
        ({}, ["--positive", 2, "--competing", 2], "cannot be both"),
        ({"days": 2}, ["--positive", 2, "--scoring", "uno_c"], "use harrell_c"),
        ({}, ["--regression"], "cannot be combined"),
    ],
)
def test_refusals(run, save, change, options, message):
    done = run("panel", save(TABLE.assign(**change)), *FIT, *options)
    assert done.status == 1
    assert message in done.err
