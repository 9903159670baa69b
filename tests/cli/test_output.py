"""The folder of ``--out``."""

import base64
import csv
import json
import os
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.usefixtures("fits")

SCRIPT = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [
            value for name, value in attrs if name in ("src", "href") and value[0] != "#"
        ]

    def handle_data(self, data):
        self.texts.append(data)


def test_users_text_stays_text(run, save, frame, tmp_path):
    frame = frame.assign(kind=["=1+1", "-1"] * 20)
    path = save(frame.rename(columns={"signal": SCRIPT, "noise": "$a^$", "kind": "@kind"}))
    result = run("select", path, "--json", "--out", tmp_path)
    assert (tmp_path / "result.json").read_text() == result.out

    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert SCRIPT in page.texts
    pictures = [re.fullmatch(r"data:image/svg\+xml;base64,(.*)", link)[1] for link in page.links]
    drawn = {t for each in pictures for t in ElementTree.XML(base64.b64decode(each)).itertext()}
    assert len(pictures) == 10
    assert {SCRIPT, "$a^$"} <= drawn

    with (tmp_path / "history.csv").open(encoding="utf-8-sig") as file:
        history = list(csv.DictReader(file))
    assert len(history) == json.loads(result.out)["n_evaluations"]
    assert json.loads(history[-1]["items"]) == [SCRIPT]

    predicted = run("predict", tmp_path, path)
    assert predicted.out.split()[:3] == ["'@kind", "'=1+1", "-1"]
    assert "apostrophe was put before '=1+1'" in predicted.err
    exact = json.loads(run("predict", tmp_path, path, "--json").out)
    assert exact == {"target": "@kind", "predictions": frame["kind"].tolist()}


def test_earlier_results_are_kept_unless_the_user_says_otherwise(run, save, frame, tmp_path, fits):
    (tmp_path / "result.json").write_text("mine")
    refused = run("stack", save(frame), "--out", tmp_path)
    assert (refused.status, fits) == (1, [])
    assert "already holds result.json" in refused.err
    assert (tmp_path / "result.json").read_text() == "mine"
    assert run("stack", save(frame), "--out", tmp_path, "--overwrite").status == 0
    assert json.loads((tmp_path / "result.json").read_text())["target"] == "kind"


def test_the_report_leads_with_the_answer_and_holds_every_warning(run, save, frame, tmp_path):
    result = run("select", save(frame), "--out", tmp_path)
    text = "".join(Page(tmp_path / "report.html").texts)
    order = ["measure 1 of", "95% interval", "would lose", "being real", "Sensitivity", "trails"]
    assert sorted(order, key=text.index) == order
    assert result.err.removeprefix("antlearn: warning: ").strip() in text


def test_a_failing_plot_costs_only_itself(run, save, frame, tmp_path, monkeypatch):
    monkeypatch.setattr("antlearn.plots.plot_trails", lambda *_, **__: 1 / 0)
    assert run("select", save(frame), "--out", tmp_path).status == 0
    assert "lacks a plot" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("n_written", [0, 1])
@pytest.mark.usefixtures("no_plots")
def test_a_full_disk_damages_nothing(run, save, frame, tmp_path, monkeypatch, n_written):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir()}

    command = "select", save(frame), "--out", tmp_path / "run", "--overwrite"
    run(*command)
    before, room = contents(), iter([True] * n_written)
    monkeypatch.setattr(os, "fsync", lambda _: next(room, None) or os.write(-1, b""))
    result = run(*command, "--keep", "noise")
    assert (result.status, "was not written" in result.err, "noise" in result.out) == (
        1,
        True,
        True,
    )
    assert [name for name, now in contents().items() if now != before[name]] == ["model.skops"][
        :n_written
    ]


def test_a_file_is_no_folder(run, save, frame):
    assert "is a file" in run("select", save(frame), "--out", save(frame)).err
