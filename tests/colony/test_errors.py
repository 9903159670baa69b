"""Bad input gets an error that names the cause."""

from types import SimpleNamespace

import numpy as np
import pytest

from antlearn import Candidate, ClassifierColony, FeatureColony


@pytest.mark.parametrize("colony", [FeatureColony, ClassifierColony])
@pytest.mark.parametrize(
    ("n_items", "options", "kind", "message"),
    [
        (0, {}, ValueError, "=0 must be at least 1"),
        (10**12, {}, ValueError, "must be at most"),
        (2.5, {}, TypeError, "=2.5 must be an integer"),
        (3, {"heuristic": [1, np.nan, 1]}, ValueError, r"heuristic\[1\]=NaN must be finite"),
        (3, {"heuristic": [1, 1, np.inf]}, ValueError, r"heuristic\[2\]=inf must be finite"),
        (3, {"heuristic": [-1, 1, 1]}, ValueError, r"heuristic\[0\]=-1 .* not negative"),
        (3, {"heuristic": [1, 1]}, ValueError, "needs 3 values"),
        (3, {"n_ants": 0}, ValueError, "n_ants=0"),
        (3, {"n_ants": 10**12}, ValueError, "n_ants=1000000000000"),
        (3, {"evaporation": 1.5}, ValueError, "evaporation=1.5 must be from 0 to 1"),
        (3, {"evaporation": np.nan}, ValueError, "evaporation=nan"),
        (3, {"seed": -1}, ValueError, "seed=-1"),
    ],
)
def test_shared_options(colony, n_items, options, kind, message):
    with pytest.raises(kind, match=message):
        colony(n_items, **options)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"min_features": 4}, ValueError, "min_features=4 is above the 3 columns"),
        ({"min_features": 3, "max_features": 2}, ValueError, "above max_features=2"),
        ({"keep": [0, 1], "max_features": 1}, ValueError, "below the 2 columns in keep"),
        ({"keep": [3]}, ValueError, "keep holds 3"),
        ({"widths": [1, 1]}, ValueError, "widths has 2 values for 3 features"),
        ({"widths": [1, 0, 1]}, ValueError, "widths must be at least 1"),
        ({"widths": [2, 2, 2], "min_features": 3, "max_features": 3}, ValueError, "no choice of"),
        ({"alpha": np.inf}, ValueError, "alpha=inf must be finite"),
        ({"beta": -1}, ValueError, "beta=-1"),
        ({"rule": "best"}, ValueError, "rule='best' must be one of"),
        ({"param_space": {"C": []}}, ValueError, "has no levels"),
        ({"param_space": {"C": 1.0}}, TypeError, "must be a list of levels"),
        ({"start": [Candidate((5,))]}, ValueError, r"items \[5\] is outside the bounds"),
        ({"start": [Candidate((0,))], "param_space": {"C": [1]}}, ValueError, "one of the levels"),
    ],
)
def test_feature_options(options, kind, message):
    with pytest.raises(kind, match=message):
        FeatureColony(3, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_estimators": 0}, "max_estimators=0"),
        ({"reward": np.inf}, "reward=inf must be finite"),
        ({"final_estimators": []}, "final_estimator.* has no levels"),
    ],
)
def test_classifier_options(options, message):
    with pytest.raises(ValueError, match=message):
        ClassifierColony(3, **options)


@pytest.mark.parametrize(
    ("evaluate", "options", "kind", "message"),
    [
        (None, {}, TypeError, r"needs a method evaluate\(candidates\)"),
        (lambda batch: None, {}, TypeError, "one Evaluation for each candidate, got None"),
        (lambda batch: [0.5], {}, ValueError, r"got 1 evaluations for \d+ candidates"),
        (list, {"max_iter": 0}, ValueError, "max_iter=0"),
        (list, {"n_iter_no_change": 0}, ValueError, "n_iter_no_change=0"),
    ],
)
def test_run(evaluate, options, kind, message):
    with pytest.raises(kind, match=message):
        FeatureColony(30, seed=0).run(SimpleNamespace(evaluate=evaluate), **options)


def test_probabilities_after_an_unknown_item():
    with pytest.raises(ValueError, match="item 3 is out of range for 3 items"):
        FeatureColony(3).probabilities([3])
