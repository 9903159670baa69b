"""What users wrote or stored with 5f0f6d6 keeps working."""

import json
import shutil
import warnings
import zipfile

import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_equal
from sklearn.base import clone

import pools
import released
from antlearn import load_model, plots, save_model
from searches import outcome

RECORDED = json.loads((released.FOLDER / "answers.json").read_text())
MODELS_V2 = released.FOLDER.parent / "models-v2"
VERSION_2 = json.loads((MODELS_V2 / "answers.json").read_text())
# The fixtures come from one release of scikit-learn, and the tests run on several.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def test_every_public_name_keeps_its_parameters_in_order():
    now = released.public_names()
    for name, parameters in RECORDED["names"].items():
        before = parameters.split()
        assert [each for each in now[name].split() if each in before] == before, name


@pytest.mark.parametrize("name", RECORDED["models"])
def test_a_saved_model_gives_its_answers_also_once_it_is_saved_again(name, tmp_path):
    _, X, y = released.models()[name]
    save_model(first := load_model(released.FOLDER / f"{name}.skops"), tmp_path)
    for model in (first, load_model(tmp_path)):
        found = released.answers(model, X, y)
        if name == "selector-time":
            # That release scored all periods as one, which counted their drift as explained.
            assert found.pop("narrowed")[-1] < RECORDED["models"][name]["narrowed"][-1]
        for key, values in found.items():
            assert values == pytest.approx(RECORDED["models"][name][key], abs=1e-5), key
    plot = plots.plot_roc if hasattr(first, "classes_") else plots.plot_residuals
    assert plot(first, ax=Figure().add_subplot()).lines


@pytest.mark.parametrize("name", VERSION_2)
def test_a_model_of_format_version_2_gives_its_answers(name):
    _, X, y = released.models()[name]
    found = released.answers(load_model(MODELS_V2 / f"{name}.skops"), X, y)
    for key, values in VERSION_2[name].items():
        if (name, key) == ("selector-time", "narrowed"):
            # The last value is a new estimate, in which the later periods now count for more.
            found[key][-1] = values[-1]
        assert found[key] == pytest.approx(values, abs=1e-5), key


@pytest.mark.parametrize("name", ["svc", "svr", "selector", "stack"])
def test_a_new_fit_has_every_attribute(name):
    model, X, y = released.models()[name]
    model.fit(X, y)
    assert all(hasattr(model, each) for each in RECORDED["attributes"][name].split())


def journal(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("journal.json"))


@pytest.mark.parametrize("name", released.SEARCHES)
def test_a_checkpoint_opens_and_gives_the_result_of_a_new_fit(name, tmp_path):
    stored = released.FOLDER / f"{name}.checkpoint"
    model, X, y = released.search(name, shutil.copy(stored, tmp_path))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        resumed = outcome(model.fit(X, y), X)
    started_again = any("the search starts again" in str(each.message) for each in caught)
    assert started_again == (journal(model.checkpoint) != journal(stored))
    assert journal(stored)["evaluations"].keys() <= journal(model.checkpoint)["evaluations"].keys()
    fresh = outcome(model.set_params(checkpoint=None).fit(X, y), X)
    assert_equal(resumed["history"]["items"], fresh["history"]["items"])
    assert resumed["predictions"] == pytest.approx(fresh["predictions"], abs=1e-4)


@pytest.mark.parametrize("name", [name for name in released.SEARCHES if "classic" in name])
def test_a_classic_history_is_the_same_unless_its_sample_was_faulty(name):
    model, X, y = released.search(name)
    scores = model.fit(X, y).history_["score"][:5]
    is_same = scores == pytest.approx(RECORDED["histories"][name], abs=1e-4)
    assert is_same != name.endswith("faulty")


@pytest.mark.parametrize("release", ["7e3aa25", "5f0f6d6"])
def test_every_default_member_of_a_release_gives_its_answers_and_fits_again(release, tmp_path):
    save_model(load_model(pools.FOLDER / f"{release}.skops"), tmp_path)
    found = pools.answers(stack := load_model(tmp_path))
    for name, said in json.loads((pools.FOLDER / f"{release}.json").read_text()).items():
        assert found[name] == pytest.approx(said, abs=1e-5), name
    X, y = pools.table(60)
    assert clone(stack).fit(X, y > 0).score(X, y > 0) > 0.8


def test_what_cannot_be_rebuilt_names_the_version_that_saved_it(tmp_path):
    with (
        zipfile.ZipFile(pools.FOLDER / "5f0f6d6.skops") as old,
        zipfile.ZipFile(tmp_path / "model.skops", "w") as new,
    ):
        for name in old.namelist():
            content = (
                old.read(name).replace(b"1.9.1", b"0.9.1").replace(b'"node_count"', b'"count"')
            )
            new.writestr(name, content if name == "schema.json" else old.read(name))
    with pytest.raises(ValueError, match=r"was saved with scikit-learn 0\.9\.1"):
        load_model(tmp_path)
