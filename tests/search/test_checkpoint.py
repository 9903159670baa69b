import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from searches import Maker, outcome

FIXTURES = Path(__file__).parents[1] / "fixtures"


def count_fits(hooks, interrupt_at=None):
    fits = []

    def hook(*_):
        fits.append(None)
        if len(fits) == interrupt_at:
            raise KeyboardInterrupt

    hooks[:] = [hook]
    return fits


def test_after_ctrl_c_a_fit_resumes_to_the_same_result_and_repeats_nothing(wrap, hooks, tmp_path):
    X, y = wrap.data()
    all_fits = count_fits(hooks)
    expected = outcome(wrap(checkpoint=tmp_path / "unbroken").fit(X, y), X)
    for share in (0.2, 0.6, 0.99):
        model = wrap(checkpoint=tmp_path / f"broken at {share}")
        before = count_fits(hooks, interrupt_at=int(share * len(all_fits)))
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
        after = count_fits(hooks)
        assert_equal(outcome(model.fit(X, y), X), expected)
        # Only the folds of the interrupted evaluation are fitted twice.
        assert len(before) + len(after) <= len(all_fits) + 3


def test_a_finished_search_can_be_extended(make, tmp_path):
    X, y = make.data()
    make(checkpoint=tmp_path / "run", max_iter=1).fit(X, y)
    extended = make(checkpoint=tmp_path / "run").fit(X, y)
    assert_equal(outcome(extended, X), make.usual_outcome())


def test_an_unseeded_search_resumes_with_its_own_seed_even_with_no_time(make, tmp_path):
    X, y = make.data()
    options = {"checkpoint": tmp_path / "run", "random_state": None}
    first = make(**options).fit(X, y)
    assert_equal(outcome(make(**options, max_time=0).fit(X, y), X), outcome(first, X))


def test_the_best_model_so_far_needs_no_more_evaluations(make, tmp_path):
    def interrupt(progress):
        if progress.iteration == 2:
            raise KeyboardInterrupt

    X, y = make.data()
    with pytest.raises(KeyboardInterrupt):
        make(checkpoint=tmp_path / "run", n_ants=10, callback=interrupt).fit(X, y)
    stored = (tmp_path / "run").read_bytes()
    model = make(checkpoint=tmp_path / "run", n_ants=10, max_time=0).fit(X, y)
    assert model.score(X, y) > 0.7
    assert (tmp_path / "run").read_bytes() == stored


def test_failures_are_remembered(wrap, hooks, tmp_path):
    def fail(model, X, *_):
        if (model.width or X.shape[1]) in (1, 3, 8):
            raise ArithmeticError("unlucky")

    hooks.append(fail)
    X, y = wrap.data()
    with pytest.warns(FitFailedWarning):
        first, second = (wrap(checkpoint=tmp_path / "run", n_ants=10).fit(X, y) for _ in range(2))
    assert_equal(outcome(second, X), outcome(first, X))


def test_another_search_is_refused_and_overwrites_nothing(make, tmp_path):
    X, y = make.data()
    model = make(checkpoint=tmp_path / "run", max_iter=1).fit(X, y)
    stored = (tmp_path / "run").read_bytes()
    for cause, options, changed in [
        ("X changed", {}, {"X": X + np.eye(*X.shape)}),
        ("y(, cv)? changed", {}, {"y": y[::-1]}),
        ("sample_weight", {}, {"sample_weight": np.full(90, 2)}),
        ("n_ants changed", {"n_ants": 6}, {}),
        ("evaporation changed", {"evaporation": 0.5}, {}),
        ("cv changed", {"cv": 4}, {}),
        ("random_state", {"random_state": 1}, {}),
    ]:
        with pytest.raises(ValueError, match=cause):
            clone(model).set_params(**options).fit(**{"X": X, "y": y} | changed)
    assert (tmp_path / "run").read_bytes() == stored


def test_another_inner_estimator_is_refused(wrap, tmp_path):
    wrap(checkpoint=tmp_path / "run", max_iter=1).fit(*wrap.data())
    with pytest.raises(ValueError, match=r"estimators? changed"):
        wrap(checkpoint=tmp_path / "run", delay=1e-9).fit(*wrap.data())


def stored_search(kind, path, strategy="robust"):
    """The search of a fixture. Its numbers are rounded, so that every machine has the same."""
    make = Maker(kind, strategy)
    X, y = make.data(30)
    return make(checkpoint=path, max_iter=1, cv=[(range(20), range(20, 30))]), X.round(2), y


def journal(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("journal.json"))


@pytest.mark.parametrize("kind", ["svc", "selector", "stack"])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_version_1_opens_keeps_its_entries_and_lets_the_fit_finish(kind, strategy, tmp_path):
    stored = FIXTURES / f"{kind}{'-classic' if strategy == 'classic' else ''}-v1.checkpoint"
    model, X, y = stored_search(kind, shutil.copy(stored, tmp_path), strategy)
    resumed = model.set_params(max_iter=2).fit(X, y).best_score_
    before, after = journal(stored), journal(model.checkpoint)
    assert before["evaluations"].items() < after["evaluations"].items()
    assert before["members"].keys() <= after["members"].keys()
    assert resumed == pytest.approx(model.set_params(checkpoint=None).fit(X, y).best_score_)


@pytest.mark.parametrize("kind", ["selector", "stack"])
def test_a_classic_search_repeats_no_fit_of_version_1(kind, tmp_path, hooks):
    path = shutil.copy(FIXTURES / f"{kind}-classic-v1.checkpoint", tmp_path)
    model, X, y = stored_search(kind, path, "classic")
    fits = count_fits(hooks)
    model.fit(X, y)
    assert len(fits) == len(getattr(model, "selected_", [1]))


def test_a_later_version_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "run", "w") as archive:
        archive.writestr(
            "journal.json", json.dumps({"format": "antlearn checkpoint", "version": 2})
        )
    model, X, y = stored_search("stack", tmp_path / "run")
    with pytest.raises(ValueError, match=r"has version 2.*upgrade antlearn"):
        model.fit(X, y)


def test_a_missing_folder_is_named_before_the_search(tmp_path):
    model, X, y = stored_search("stack", tmp_path / "absent" / "run")
    with pytest.raises(ValueError, match="folder that does not exist"):
        model.fit(X, y)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(where=st.floats(0, 1, exclude_max=True), flip=st.integers(0, 255))
def test_damage_gives_a_clear_error_or_the_right_result(tmp_path_factory, where, flip):
    content = bytearray((FIXTURES / "stack-v1.checkpoint").read_bytes())
    at = int(where * len(content))
    content[at:] = bytes([content[at] ^ flip]) + content[at + 1 :] if flip % 2 else b""
    path = tmp_path_factory.mktemp("damaged") / "run"
    path.write_bytes(content)
    model, X, y = stored_search("stack", path)
    try:
        score = model.fit(X, y).best_score_
    except ValueError as error:
        score, message = None, str(error)
    if score is None:
        assert "truncated, damaged or no checkpoint" in message
        assert path.read_bytes() == content
    else:
        assert score == pytest.approx(model.set_params(checkpoint=None).fit(X, y).best_score_)
