"""No command writes over a file that it reads."""

import shutil
import sys

import pytest

from antlearn import AntPanelClassifier, save_model


@pytest.fixture
def folder(tmp_path, frame, monkeypatch):
    """The working folder, with a saved model in ``run`` and its data in ``data.csv``."""
    monkeypatch.chdir(tmp_path)
    frame.to_csv("data.csv", index=False)
    (tmp_path / "run").mkdir()
    model = AntPanelClassifier(model="linear", max_iter=1, cv=2, random_state=0)
    save_model(model.fit(frame[["noise", "signal"]], frame["kind"]), "run")
    return tmp_path


def link(source, name):
    if sys.platform == "win32":
        pytest.skip("making a link needs a privilege on Windows")
    name.symlink_to(source)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["data.csv", "data.xls", "panel"])
def test_export_takes_only_the_ending_of_its_format(run, folder, name):
    before = contents(folder)
    result = run("export", "run", name)
    assert (result.status, "must end in .onnx" in result.err) == (1, True)
    assert contents(folder) == before


@pytest.mark.parametrize("make", [shutil.copy, link])
@pytest.mark.parametrize(
    ("source", "name", "command"),
    [
        ("data.csv", "run/held-out.csv", "panel {} --out run --overwrite"),
        ("data.csv", "run/history.csv", "stack {} --out run --overwrite"),
        ("data.csv", "run/history.csv", "select data.csv --costs {} --out run --overwrite"),
        ("data.csv", "search.tmp", "panel {} --checkpoint search"),
        ("data.csv", "search.score.tmp", "select {} --checkpoint search --strategy classic"),
        ("data.csv", "rows.csv", "predict run {} --out rows.csv"),
        ("data.csv", "run/result.json", "evaluate run {} --out run --overwrite"),
        ("run/model.skops", "report.html", "evaluate {} data.csv --out . --overwrite"),
        ("run/model.skops", "panel.onnx", "export {} panel.onnx"),
    ],
)
def test_an_output_that_is_an_input_is_refused(run, folder, make, source, name, command):
    make(folder / source, folder / name)
    before = contents(folder)
    result = run(*command.format((folder / name).resolve()).split())
    assert (result.status, "would overwrite the input" in result.err) == (1, True)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "panel held-out.csv --out new/.. --overwrite",
        "predict run held-out.csv --out link.csv",
        "evaluate run data.csv --out new/..",
    ],
)
def test_a_path_through_a_missing_folder_is_followed(run, folder, command):
    shutil.copy("data.csv", "held-out.csv")
    (folder / "result.json").write_text("{}")
    if "link.csv" in command:
        link("new/../held-out.csv", folder / "link.csv")
    before = contents(folder)
    assert (run(*command.split()).status, contents(folder)) == (1, before)
