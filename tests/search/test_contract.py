"""What every estimator promises, under each of its strategies."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.base import clone

from searches import outcome


def chosen_items(model):
    if hasattr(model, "selected_"):
        return tuple(model.pool_.index(name) for name in model.selected_)
    return tuple(model.get_support(indices=True))


def test_the_contract(every, tmp_path):
    """These share one test, so that they share its two fits."""
    X, y = every.data()
    seen = []
    model = every(n_ants=10, checkpoint=tmp_path / "run", callback=seen.append).fit(X, y)
    expected, history = outcome(model, X), model.history_

    # It learns, and reports each iteration.
    assert model.score(*every.data(500, seed=1)) > 0.75
    assert [progress.iteration for progress in seen] == [1, 2, 3]
    assert (model.stop_reason_, model.n_iter_) == ("max_iter", 3)

    # What is returned is what was scored.
    rows = [at for at, items in enumerate(history["items"]) if items == chosen_items(model)]
    assert model.best_score_ in history["score"][rows]
    if every.strategy == "classic":
        assert model.best_score_ == history["score"].max()
    else:
        low, high = model.estimated_interval_
        assert low <= model.estimated_score_ <= high

    # A pickle gives the same, and so does a resume with no time to search.
    assert_equal(outcome(pickle.loads(pickle.dumps(model)), X), expected)
    assert_equal(outcome(clone(model).set_params(max_time=0).fit(X, y), X), expected)

    # Its checkpoint serves no other y.
    with pytest.raises(ValueError, match=r"y(, cv)? changed"):
        clone(model).fit(X, np.flip(y))
