"""What Windows does differently. Stand-ins let most of these tests run on every system."""

import errno
import io
import os
import stat
import subprocess
import sys
import threading
from contextlib import redirect_stdout, suppress

import numpy as np
import pandas as pd
import pytest

from antlearn import AntPanelRegressor, save_model
from antlearn._data import writing
from antlearn.cli import main

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    """The arguments of a command that predicts 40 rows."""
    folder = tmp_path_factory.mktemp("run")
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["dose", "age"])
    model = AntPanelRegressor(model="linear", max_iter=1, cv=2, random_state=0)
    save_model(model.fit(X, X.sum(axis=1)), folder)
    X.to_csv(folder / "rows.csv", index=False)
    return ["predict", str(folder), str(folder / "rows.csv")]


@pytest.fixture
def old_file(tmp_path):
    (path := tmp_path / "result.json").write_bytes(b"old")
    return path


def contents(folder):
    return [path.read_bytes() for path in folder.iterdir()]


def refuse_to_replace(monkeypatch, times):
    replace, refusals = os.replace, iter(range(times))

    def refuse(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(writing, "_PAUSES", [0, 0, 0])


def test_a_refused_replacement_is_tried_again(old_file, monkeypatch):
    refuse_to_replace(monkeypatch, 3)
    writing.write_whole(old_file, b"new")
    assert contents(old_file.parent) == [b"new"]


def test_a_file_that_stays_open_is_kept_and_named(old_file, monkeypatch):
    refuse_to_replace(monkeypatch, 4)
    with pytest.raises(PermissionError, match=r"close any program .*result\.json"):
        writing.write_whole(old_file, b"new")
    assert contents(old_file.parent) == [b"old"]


@on_windows
def test_a_file_that_is_open_for_a_moment_is_replaced(old_file):
    threading.Timer(0.2, old_file.open("rb").close).start()
    writing.write_whole(old_file, b"new")
    assert contents(old_file.parent) == [b"new"]


@on_windows
def test_a_read_only_file_leaves_no_draft(old_file, monkeypatch):
    monkeypatch.setattr(writing, "_PAUSES", [])
    old_file.chmod(stat.S_IREAD)
    # Windows refuses to replace it, and Wine does not.
    with suppress(PermissionError):
        writing.write_whole(old_file, b"new")
    assert list(old_file.parent.iterdir()) == [old_file]


def test_a_closed_pipe_gets_no_message(predict):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "antlearn.cli", *predict]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("platform", "name", "is_reported"),
    [("win32", None, False), ("win32", "what?.csv", True), ("linux", None, True)],
)
def test_an_invalid_argument_is_a_closed_pipe_only_on_windows_and_without_a_name(
    predict, platform, name, is_reported, tmp_path, monkeypatch, capsys
):
    def fail(_):
        raise OSError(errno.EINVAL, "Invalid argument", name)

    monkeypatch.setattr("antlearn.cli._commands.predict.run", fail)
    monkeypatch.setattr(sys, "platform", platform)
    with (tmp_path / "out").open("w") as file, redirect_stdout(file):
        assert main(predict) == 1
    assert ("Invalid argument" in capsys.readouterr().err) == is_reported


def test_printed_predictions_have_the_bytes_of_written_ones(predict, tmp_path):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")) as printed:
        main(predict)
    main([*predict, "--out", str(tmp_path / "said.csv")])
    assert printed.buffer.getvalue() == (tmp_path / "said.csv").read_bytes()
