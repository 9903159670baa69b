"""Panels of every task and family, each fitted once, and new rows that are worse than theirs."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from antlearn import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
from problems import untidy

KINDS = {
    "two classes": (AntPanelClassifier, {"threshold": {"sensitivity": 0.95}, "pos_label": "no"}),
    "three classes": (AntPanelClassifier, {"class_weight": {0: 3}}),
    "numbers": (AntPanelRegressor, {}),
    "prices": (AntPanelRegressor, {"scoring": "neg_mean_poisson_deviance"}),
    "survival": (AntPanelSurvival, {}),
}


@cache
def _panel(task, family):
    kind, options = KINDS[task]
    if (task, family) == ("three classes", "points"):
        pytest.skip("a card is for two classes")
    quick = {"min_features": 7, "n_ants": 1, "max_iter": 1, "cv": 3, "random_state": 0}
    return kind(model=family, **quick, **options).fit(*untidy(task))


@pytest.fixture
def panel():
    return _panel


@pytest.fixture(params=KINDS)
def task(request):
    return request.param


@pytest.fixture
def rows():
    X = untidy("numbers", 300, seed=1)[0]
    X.loc[::7, "town"], X.loc[::9, "kind = a"], X.loc[::10, "t0"] = "new", "other", -1e9
    return X.assign(grade=pd.Categorical(np.where(X.index % 8, X["grade"].astype(float), 9)))
