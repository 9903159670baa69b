import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import make_scorer


def fail_on_some(model, X, y, sample_weight):
    if (model.width or X.shape[1]) in (1, 3, 8):
        raise ArithmeticError("an unlucky width")


@pytest.mark.parametrize("error_score", [np.nan, 99.0])
def test_a_failure_is_recorded_ranked_last_and_warned_of_once(wrap, hooks, error_score):
    hooks.append(fail_on_some)
    X, y = wrap.data()
    with pytest.warns(FitFailedWarning, match="ArithmeticError: an unlucky width") as caught:
        model = wrap(error_score=error_score, n_ants=10).fit(X, y)
    assert len(caught) == 1
    failed = np.array([error is not None for error in model.history_["error"]])
    np.testing.assert_array_equal(model.history_["score"][failed], error_score)
    assert model.best_score_ <= 1
    assert model.score(X, y) > 0.8


def test_a_nan_score_never_wins(make):
    calls = iter(range(10**6))

    def flaky(y, predicted):
        return np.nan if next(calls) % 10 == 0 else -np.mean(np.abs(y - predicted))

    with pytest.warns(FitFailedWarning, match="the score was nan"):
        model = make(scoring=make_scorer(flaky)).fit(*make.data())
    assert np.isfinite(model.best_score_)


@pytest.mark.parametrize("options", [{}, {"max_time": 0}])
def test_if_all_fail_the_first_error_is_raised_and_no_stale_model_is_left(wrap, hooks, options):
    X, y = wrap.data()
    model = wrap(max_iter=1, **options).fit(X, y)
    calls = iter(range(10**6))

    def fail(*_):
        raise ArithmeticError(f"failure {next(calls)}")

    hooks.append(fail)
    with pytest.raises(ArithmeticError, match="failure") as caught:
        model.fit(X, y)
    assert "candidates failed" in caught.value.__notes__[0]
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_error_score_raise_raises_at_once(wrap, hooks):
    hooks.append(fail_on_some)
    with pytest.raises(ArithmeticError, match="unlucky"):
        wrap(error_score="raise", n_ants=10, callback=pytest.fail).fit(*wrap.data())
