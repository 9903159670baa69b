"""The models that e2749b5 saved open, and their stored answers never change."""

import copy

import pytest

from antlearn import load_model, save_model
from antlearn._estimators.result import result_of
from releases import answers
from releases.records import FOLDER, assert_same, recorded, run_json

MODELS, REFITS = recorded("models"), recorded("refits")
#: Saved again, these also go through the commands and the export, which take the most time.
ASKED_AGAIN = [name for name in MODELS if name.startswith("command") or name.endswith("blend")]
pytestmark = [
    # The fixtures come from one release of scikit-learn, and the tests run on several.
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_gives_its_answers_also_once_it_is_saved_again(name, tmp_path):
    stored, again = FOLDER / f"{name}.skops", tmp_path / "again.skops"
    expected, model = copy.deepcopy(MODELS[name]), load_model(stored)
    # The interval of new rows is not stored, and comes from today's method.
    expected.get("commands", {}).get("evaluate", {}).pop("interval", None)
    # A formula's layout is today's. Its numbers are those of `coefficients_`, which are compared.
    assert bool(expected.pop("formula", None)) <= hasattr(model, "formula")
    assert_same(answers.of_file(name, model, stored, tmp_path), expected, 1e-5)
    save_model(model, again)
    if name not in ASKED_AGAIN:
        expected = {key: each for key, each in expected.items() if key not in ("commands", "onnx")}
        assert_same(answers.of_model(name, load_model(again)), expected, 1e-5, "again")
    else:
        found = answers.of_file(name, load_model(again), again, tmp_path)
        assert_same(found, expected, 1e-5, "again")


@pytest.mark.filterwarnings("ignore:There is no estimate")
@pytest.mark.parametrize("name", REFITS)
def test_a_saved_selector_narrows_and_weighs_its_columns_about_as_it_did(name, tmp_path):
    """These answers come from new fits, which a release that improves robust fits moves."""
    save_model(load_model(FOLDER / f"{name}.skops"), tmp_path)
    found, before = answers.of_refits(name, load_model(tmp_path)), REFITS[name]
    assert found["narrowed"]["columns"] == before["narrowed"]["columns"]
    assert found["importances"] == pytest.approx(before["importances"], abs=0.1)
    # A model whose training rows the test cannot rebuild exactly has no estimate.
    if estimate := before["narrowed"].get("estimate"):
        assert estimate[1] <= found["narrowed"]["estimate"][0] <= estimate[2]


def test_the_saved_stacks_hold_a_member_of_each_family_of_a_panel():
    chosen = {
        each for model in MODELS.values() for each in model["attributes"].get("selected_", ())
    }
    assert {"line", "line_log", "trees", "kernel_wide"} <= chosen


@pytest.mark.parametrize(("name", "expected"), recorded("files").items())
def test_a_model_reads_its_file_as_the_release_that_saved_it_did(name, expected, tmp_path):
    save_model(load_model(stored := FOLDER / "files" / f"{name}.skops"), tmp_path)
    for model in (stored, tmp_path):
        found = run_json("predict", model, stored.with_name(name))["predictions"]
        assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", REFITS)
def test_a_saved_selector_gets_the_size_rule_of_its_kind(name):
    model = load_model(FOLDER / f"{name}.skops")
    assert result_of(model).columns.curve.rule.is_panel == ("Panel" in type(model).__name__)
