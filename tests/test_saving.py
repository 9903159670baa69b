import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.preprocessing import FunctionTransformer
from skops.io import get_untrusted_types

from antlearn import AntStackingClassifier, AntSVC, load_model
from antlearn._data.inputs import check_target
from antlearn._saving import _TRUSTED, dump_model
from antlearn._stacking.pool import default_members
from antlearn.learners import classic_pool
from problems import raw_frame

FIXTURES = Path(__file__).parent / "fixtures"
ANSWERS = json.loads((FIXTURES / "models-v1" / "answers.json").read_text())
# The fixtures come from one release of scikit-learn, and the tests run on several.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def model():
    return AntSVC(max_iter=1, random_state=0).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("name", ["select-v1", "stack-v1"])
def test_version_1_still_loads(name):
    rows = pd.DataFrame({"noise": 0.0, "signal": [0.5, 9.5], "colour": ["red", "blue"]})
    assert load_model(FIXTURES / f"{name}.skops").predict(rows).tolist() == ["01", "02"]


@pytest.mark.parametrize("name", ANSWERS)
def test_each_class_that_version_1_can_name_still_gives_its_answers(name):
    model, X = load_model(FIXTURES / "models-v1" / f"{name}.skops"), raw_frame(6, seed=1)[0]
    found = model.decision_function(X) if name.startswith("svc") else model.predict_proba(X)[:, 1]
    assert found.tolist() == pytest.approx(ANSWERS[name], abs=1e-6)
    assert repr(clone(model)) == repr(model)


def test_the_fixtures_name_every_class_of_ours_that_a_model_may_hold():
    named = {name for path in FIXTURES.rglob("*.skops") for name in get_untrusted_types(file=path)}
    assert {name for name in _TRUSTED if name.startswith("antlearn")} <= named


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_member_of_both_pools_can_be_saved(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["shade"] = np.array(["dark", "light", None])[np.arange(150) % 3]
    pool = [*default_members(X, check_target(150, y, classify=True)), *classic_pool()]
    stack = AntStackingClassifier(pool[:1], max_iter=1).fit(X, y)
    stack.everything_ = [member.fit(X, y) for _, member in pool]
    (tmp_path / "model.skops").write_bytes(dump_model(stack, {}))
    for loaded, member in zip(load_model(tmp_path).everything_, stack.everything_, strict=True):
        assert_array_equal(loaded.predict(X), member.predict(X))


def test_a_model_that_names_a_foreign_function_is_refused(model, tmp_path):
    model.preprocessor_ = FunctionTransformer(os.path.basename)
    (tmp_path / "model.skops").write_bytes(dump_model(model, {}))
    with pytest.raises(ValueError, match=r"holds \w+\.basename, which antlearn never saves"):
        load_model(tmp_path)


def test_a_later_version_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.skops", "w") as archive:
        archive.writestr("antlearn.json", json.dumps({"version": 2}))
    with pytest.raises(ValueError, match="upgrade antlearn"):
        load_model(tmp_path)


def test_a_truncated_model_is_refused(model, tmp_path):
    (tmp_path / "model.skops").write_bytes(dump_model(model, {})[:-100])
    with pytest.raises(ValueError, match="is damaged"):
        load_model(tmp_path)
