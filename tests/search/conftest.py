import pytest

from searches import HOOKS, KINDS, PANELS, WRAPPERS, Maker


@pytest.fixture(
    params=[(kind, strategy) for kind in KINDS for strategy in ("robust", "classic")]
    + [(kind, "robust") for kind in PANELS],
    ids="-".join,
)
def make(request):
    """Each estimator, under each of its strategies."""
    return Maker(*request.param)


@pytest.fixture(
    params=[(kind, strategy) for kind in WRAPPERS for strategy in ("robust", "classic")],
    ids="-".join,
)
def wrap(request):
    """Those that fit the user's own estimator."""
    return Maker(*request.param)


@pytest.fixture
def hooks():
    yield HOOKS
    HOOKS.clear()
