from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from antlearn import AntPanelRegressor, AntSVC
from searches import KINDS, Maker, outcome

makers = st.builds(Maker, st.sampled_from(KINDS), st.sampled_from(["robust", "classic"]))


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def test_columns_in_another_order_are_named_or_found(make):
    X, y = make.data()
    X = pd.DataFrame(X, columns=list("abcdefgh"))
    model = make(max_iter=1).fit(X, y)
    reordered = X[list("bacdefgh")]
    if make.kind.startswith("panel"):
        np.testing.assert_array_equal(model.predict(reordered), model.predict(X))
    else:
        with pytest.raises(ValueError, match="'b' stands where 'a' was"):
            model.predict(reordered)


def without_a_value(y):
    y = pd.DataFrame(y) if y.dtype.names else pd.Series(y)
    return y.mask(y.shift().isna())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X[:0], y[:0]), "0 sample"),
        (lambda X, y: (X, y[1:]), "X has 90 rows"),
        (lambda X, y: (X, without_a_value(y)), "(y|'event') is missing"),
    ],
)
def test_bad_data_is_named(every, spoil, message):
    with pytest.raises(ValueError, match=message):
        every().fit(*spoil(*every.data()))


def test_infinity_is_refused_for_a_model_that_cannot_take_it(every):
    X, y = every.data()
    model = (
        every().set_params(estimator=LogisticRegression()) if every.kind == "selector" else every()
    )
    with pytest.raises(ValueError, match="infinity"):
        model.fit(np.where(X > 2, np.inf, X), y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.broadcast_to(0.0, (10**5, 10**4)), np.arange(10**5) % 2, "at most 100,000,000 cells"),
        (np.broadcast_to(0.0, (4, 2 * 10**6)), np.arange(4) % 2, "at most 1,000,000 columns"),
        (np.zeros((3000, 1)), np.arange(3000) % 300, "y has 300 classes"),
    ],
    ids=["cells", "columns", "classes"],
)
def test_input_past_the_limits_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        AntSVC().fit(X, y)


def whole_numbers(make):
    X, y = make.data(40)
    return (4 * X).round(), y


@cache
def outcome_of_whole_numbers(make):
    X, y = whole_numbers(make)
    return outcome(make(max_iter=1).fit(X, y), X)


@examples(25)
@given(
    makers, st.sampled_from(["f4", "f8", ">f8", "i2", "O"]), st.sampled_from("CF"), st.booleans()
)
def test_the_layout_of_x_changes_nothing(make, dtype, order, strided):
    X, y = whole_numbers(make)
    laid = np.array(X.repeat(1 + strided, axis=0), dtype=dtype, order=order)[:: 1 + strided]
    laid.flags.writeable = y.flags.writeable = False
    found, expected = outcome(make(max_iter=1).fit(laid, y), X), outcome_of_whole_numbers(make)
    assert_equal(found["history"]["items"], expected["history"]["items"])
    np.testing.assert_allclose(found["predictions"], expected["predictions"], atol=1e-6)


@examples(120)
@given(
    makers,
    st.tuples(st.integers(1, 12), st.integers(1, 3), st.integers(1, 4)),
    st.sampled_from([0.0, 1e-300, 1.0, 1e150]),
    st.fixed_dictionaries(
        {},
        optional={
            "n_ants": st.integers(0, 3),
            "cv": st.sampled_from([1, 2, 50]),
            "evaporation": st.sampled_from([0.0, 1.0, np.nan]),
            "max_time": st.sampled_from([-1, 0]),
        },
    ),
)
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_odd_shapes_and_options_give_a_model_or_a_clear_error(make, shape, scale, options):
    n_rows, n_columns, n_classes = shape
    X = scale * np.random.default_rng(0).normal(size=(n_rows, n_columns))
    y = np.arange(n_rows) % n_classes
    try:
        predicted, message = make(max_iter=2, **options).fit(X, y).predict(X), None
    except ValueError as error:
        message = str(error)
    if message is None:
        assert np.isfinite(predicted).all()
        assert make.kind in ("regressor", "svr") or set(predicted) <= set(y)
    else:
        causes = ("must be", "one class", "cv has no split", "too few", "not finite", "was nan")
        assert any(cause in message for cause in (*causes, "Singular"))


def test_a_date_is_its_days_since_1970_however_far_off():
    dates = np.array(["1969-12-31T12", "NaT", "9999-12-31"], dtype="datetime64[s]")
    frames = [pd.DataFrame({"ends": np.tile(v, 10)}) for v in (dates, [-0.5, np.nan, 2_932_896])]
    model = AntPanelRegressor(model="linear", max_iter=1, cv=2, random_state=0)
    of_dates, of_days = (clone(model).fit(X, np.arange(30.0) % 3) for X in frames)
    assert (of_dates.intercept_, of_dates.coefficients_) == (
        of_days.intercept_,
        of_days.coefficients_,
    )
    assert of_dates.coefficients_["ends"] > 0


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_target_whose_square_is_out_of_range_is_refused(scale):
    make = Maker("regressor", "robust")
    X, y = make.data()
    with pytest.raises(ValueError, match="rescale it"):
        make().fit(X, y * scale)
