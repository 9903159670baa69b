import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.preprocessing import FunctionTransformer

from antlearn import AntStackingClassifier, AntSVC, load_model
from antlearn._data.inputs import check_target
from antlearn._saving import dump_model
from antlearn._stacking.pool import default_members
from antlearn.learners import classic_pool

FIXTURES = Path(__file__).parent / "fixtures"
# The fixtures come from one release of scikit-learn, and the tests run on several.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def model():
    return AntSVC(max_iter=1, random_state=0).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("name", ["select-v1", "stack-v1"])
def test_version_1_still_loads(name):
    rows = pd.DataFrame({"noise": 0.0, "signal": [0.5, 9.5], "colour": ["red", "blue"]})
    assert load_model(FIXTURES / f"{name}.skops").predict(rows).tolist() == ["01", "02"]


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
