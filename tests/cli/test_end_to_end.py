"""The command with the real estimators."""

import json
import subprocess
import sys

import pytest

import antlearn
from antlearn.cli._files import read_table


def test_select_and_then_predict_in_a_new_process_match_the_library(run, save, frame, tmp_path):
    frame["signal"] += 6 * frame["noise"].to_numpy()[::-1]
    path = save(frame)
    report = json.loads(run("select", path, "--json", "--seed", 1, "--out", tmp_path / "out").out)
    table = read_table(path, target="kind")
    model = antlearn.AntSVC(random_state=1).fit(table.drop(columns="kind"), table["kind"])
    assert report["selected"] == list(model.get_feature_names_out())
    assert report["params"] == model.best_params_
    assert "signal" in report["selected"]
    command = [sys.executable, "-m", "antlearn.cli", "predict", tmp_path / "out", path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["kind", *model.predict(table.drop(columns="kind"))]
    assert printed.split()[1:] != frame["kind"].tolist()


def test_stack_and_then_predict(run, save, frame, tmp_path):
    report = json.loads(run("stack", save(frame), "--json", "--out", tmp_path / "out").out)
    assert report["n_rows"] == 40
    assert report["score"] >= 0.9
    assert run("predict", tmp_path / "out", save(frame)).out.split() == ["kind", *frame["kind"]]


@pytest.mark.parametrize(("option", "start"), [("--help", "usage:"), ("--version", "antlearn ")])
def test_help_and_version_do_not_import_scikit_learn(option, start):
    command = [sys.executable, "-X", "importtime", "-m", "antlearn.cli", option]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith(start)
    assert "sklearn" not in result.stderr
