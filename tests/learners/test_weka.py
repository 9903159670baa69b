"""The learners against the answers that benches/weka_agreement.py took from WEKA 3.6.14."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from antlearn import _native
from antlearn.learners import classic_pool

ANSWERS = Path(__file__).parent / "answers"
PROBLEMS = ["numeric", "nominal", "mixed", "gaps"]
#: WEKA prints three decimals.
PRINTED = 0.00051
#: Both sides stop within 0.01 rows of the right width, but not at the same place.
WIDTHS = 0.002


def both_answers(problem, learner):
    X, test = (pd.read_csv(ANSWERS / f"{problem}-{part}.csv") for part in ("train", "test"))
    y = X.pop("y")
    ours = dict(classic_pool())[learner].fit(X, y).predict_proba(test[X.columns])
    return ours, test.filter(like=f"{learner}:").to_numpy()


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("learner", ["one_r", "c45", "part", "naive_bayes"])
def test_probabilities_are_wekas(problem, learner):
    assert_allclose(*both_answers(problem, learner), atol=PRINTED)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("path", _native.vector_paths())
def test_kstar_is_wekas_on_every_vector_path(problem, path, monkeypatch):
    monkeypatch.setenv("ANTLEARN_SIMD", path)
    assert_allclose(*both_answers(problem, "kstar"), atol=WIDTHS)
