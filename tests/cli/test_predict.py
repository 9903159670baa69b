"""``antlearn predict``, with a model that version 1 of the format saved."""

from contextlib import redirect_stdout
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest

from antlearn import load_model

#: Saved by ``antlearn select --keep colour`` from the table of the `frame` fixture.
MODEL = Path(__file__).parents[1] / "fixtures" / "select-v1.skops"

pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame[["colour", "signal"]],
        lambda frame: frame.assign(noise="not even a number", notes="two\nlines"),
        lambda frame: frame.assign(colour=["green", "7", None, "red"] * 10),
        lambda frame: frame.assign(colour=7),
        lambda frame: frame[:1],
    ],
    ids=["same", "reordered", "unused", "unseen", "numeric category", "one row"],
)
def test_columns_are_matched_by_name_and_labels_stay_as_typed(run, save, frame, change):
    rows = change(frame)
    result = run("predict", MODEL, save(rows))
    assert (result.out.split(), result.err) == (["kind", *frame["kind"][: len(rows)]], "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="signal"), "needs the columns 'signal'"),
        (lambda frame: frame.assign(signal="high"), "held numbers in training"),
        (lambda frame: frame.assign(signal="2024-01-31"), "held numbers in training"),
        (lambda frame: frame.assign(signal=["oops", *range(39)]), "line 2, column 'signal'"),
    ],
)
def test_a_file_that_does_not_suit_the_model(run, save, frame, change, message):
    result = run("predict", MODEL, save(change(frame)))
    assert (result.status, result.out) == (1, "")
    assert message in result.err


@pytest.mark.usefixtures("fits")
def test_dates_stay_dates(run, save, frame, tmp_path):
    frame["signal"] = ["2024-01-31", "2025-01-31"] * 20
    run("select", save(frame), "--out", tmp_path)
    assert run("predict", tmp_path, save(frame)).out.split()[1:] == frame["kind"].tolist()
    assert "held dates" in run("predict", tmp_path, save(frame.assign(signal=45322))).err
    y = frame.pop("kind")
    assert load_model(tmp_path).score(frame.assign(signal=pd.to_datetime(frame["signal"])), y) == 1


@pytest.mark.usefixtures("fits")
def test_labels_reach_a_file_as_utf_8_in_any_locale(run, save, frame, tmp_path):
    path = save(frame.assign(kind=["süß", "苦"] * 20))
    run("select", path, "--out", tmp_path)
    with (tmp_path / "labels.csv").open("w", encoding="ascii") as file, redirect_stdout(file):
        run("predict", tmp_path, path)
    assert (tmp_path / "labels.csv").read_text("utf-8").split()[1:3] == ["süß", "苦"]


@pytest.mark.usefixtures("fits")
@pytest.mark.parametrize(("trained", "new"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_stored(run, save, tmp_path, trained, new):
    def table(form):
        name, *cities = (normalize(form, text) for text in ("città", "Köln", "São Paulo"))
        return pd.DataFrame({name: cities * 20, "kind": ["süß", "sauer"] * 20})

    mixed = table(trained)
    mixed.loc[2, "kind"] = normalize("NFD", "süß")
    run("select", save(mixed), "--out", tmp_path)
    assert load_model(tmp_path).classes_.tolist() == ["sauer", "süß"]
    result = run("predict", tmp_path, save(table(new)))
    assert result.out.split()[1:] == ["süß", "sauer"] * 20
    assert "never saw" not in result.err


def test_a_name_in_another_case_is_matched_unless_two_could_be_meant(run, save, frame):
    shouting = frame.rename(columns=str.upper)
    result = run("predict", MODEL, save(shouting))
    assert result.out.split()[1:] == frame["kind"].tolist()
    assert "'SIGNAL' is taken for the model's 'signal'" in result.err
    assert (
        "needs the columns 'signal'" in run("predict", MODEL, save(shouting.assign(Signal=0))).err
    )


def test_it_says_why_it_has_no_probabilities(run, save, frame):
    assert (
        "comes from an earlier release" in run("predict", MODEL, save(frame), "--probabilities").err
    )


def test_swapped_arguments(run, save, frame):
    assert "not a model that --out saved" in run("predict", save(frame), MODEL).err


@pytest.mark.parametrize(("at", "line"), [(0, 2), (3, 5)])
def test_an_empty_row_that_shifts_the_labels_is_pointed_out(run, save, frame, at, line):
    frame = frame[["colour", "signal"]].copy()
    frame.loc[at] = None
    result = run("predict", MODEL, save(frame))
    assert len(result.out.split()) == 1 + 39
    assert f"line {line} holds no row" in result.err


@pytest.mark.usefixtures("fits")
def test_thousands_are_never_taken_for_decimals(run, tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("pay\theight\tkind\n" + "1.050\t0,5\tlow\n9.100\t0,5\thigh\n" * 20)
    run("select", path, "--max-features", 1, "--out", tmp_path)
    assert run("predict", tmp_path, path).out.split()[1:] == ["low", "high"] * 20
    assert "pass --decimal" in run("select", path, "--drop", "height").err
    path.write_text("pay\tname\n9.100\tx\n")
    assert "pass --decimal" in run("predict", tmp_path, path).err
    assert run("predict", tmp_path, path, "--decimal", ",").out.split() == ["kind", "high"]


@pytest.mark.usefixtures("fits")
@pytest.mark.parametrize("command", ["select", "stack"])
def test_truth_values_match_in_any_spelling(run, save, frame, tmp_path, command):
    frame = frame.assign(signal=frame["kind"] == "02")[["signal", "kind"]]
    run(command, save(frame), "--out", tmp_path)
    result = run("predict", tmp_path, save(frame.assign(signal=["FALSE", "TRUE"] * 20)))
    assert (result.out.split()[1:], result.err) == (frame["kind"].tolist(), "")
    assert load_model(tmp_path).score(frame[["signal"]], frame["kind"]) == 1


@pytest.mark.usefixtures("fits")
def test_unseen_categories_are_pointed_out(run, save, frame, tmp_path):
    run("select", save(frame), "--keep", "colour", "--out", tmp_path)
    result = run("predict", tmp_path, save(frame.assign(colour=["RED", "NA", None, "red"] * 10)))
    assert "10 of 40 rows have categories that training never saw, such as 'RED'" in result.err
