"""The command with the real estimators."""

import json
import subprocess
import sys

import pytest

import antlearn
from antlearn._files import read_table


def test_select_reports_the_library_s_model(run, save, frame):
    path = save(frame)
    report = json.loads(run("select", path, "--json", "--seed", 1).out)
    table = read_table(path, target="kind")
    model = antlearn.AntSVC(random_state=1).fit(table.drop(columns="kind"), table["kind"])
    assert report["selected"] == list(model.get_feature_names_out())
    assert report["params"] == model.best_params_
    assert "signal" in report["selected"]
    assert report["score"] >= 0.9


def test_stack(run, save, frame):
    report = json.loads(run("stack", save(frame), "--json").out)
    assert report["selected"]
    assert report["n_rows"] == 40
    assert report["score"] >= 0.9


@pytest.mark.parametrize(("option", "start"), [("--help", "usage:"), ("--version", "antlearn ")])
def test_help_and_version_do_not_import_scikit_learn(option, start):
    command = [sys.executable, "-X", "importtime", "-m", "antlearn.cli", option]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith(start)
    assert "sklearn" not in result.stderr
