"""The estimators share one search, so a test of it runs on each path through it, and no more."""

import pytest

from searches import EVERY, HOOKS, PATHS, TASKS, WRAPPERS, Maker


@pytest.fixture(params=EVERY, ids="-".join)
def every(request):
    """Each estimator, under each of its strategies."""
    return Maker(*request.param)


@pytest.fixture(params=PATHS, ids="-".join)
def make(request):
    """One estimator for each path through the search."""
    return Maker(*request.param)


@pytest.fixture(params=[each for each in PATHS if each[0] in WRAPPERS], ids="-".join)
def wrap(request):
    """Those of them that fit the user's own estimator."""
    return Maker(*request.param)


@pytest.fixture(params=TASKS, ids="-".join)
def by_task(request):
    """One estimator for each kind of y, in a selector and in a stack."""
    return Maker(*request.param)


@pytest.fixture
def hooks():
    yield HOOKS
    HOOKS.clear()
