"""The native booster, against the same method in plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from antlearn import _native

N_BINS, DEPTH, RATE, PENALTY = 8, 3, 0.3, 2.0
TRAIN, VALID = np.arange(150), np.arange(150, 220)


def table(loss, n_outputs, seed=0):
    random = np.random.default_rng(seed)
    bins = np.asfortranarray(random.integers(0, N_BINS, (220, 5)), dtype=np.uint8)
    signal = (bins[:, 0] > 2) * bins[:, 3] + random.normal(size=220)
    classes = np.searchsorted(np.quantile(signal, np.arange(1, n_outputs) / n_outputs), signal)
    targets = {"squared": signal[:, None], "logistic": signal[:, None] > 2}
    targets = targets.get(loss, np.eye(n_outputs)[classes])
    return bins, np.asfortranarray(targets, dtype=float), random.uniform(0.5, 2, 220)


def native(loss, bins, targets, weights, valid=VALID[:0], rounds=6, share=1.0, n_threads=1):
    jobs = [(list(range(bins.shape[1])), TRAIN, valid, seed) for seed in range(n_threads)]
    rows = loss, targets, np.zeros_like(targets), weights
    settings = DEPTH, RATE, rounds, 3, share, PENALTY
    return _native.boost(
        (bins, N_BINS, np.zeros(bins.shape[1], np.int8)), rows, settings, jobs, n_threads
    )[0]


def slopes(loss, margins, targets):
    if loss == "squared":
        return margins - targets, np.ones_like(margins)
    said = expit(margins) if loss == "logistic" else softmax(margins, axis=1)
    return said - targets, said * (1 - said)


def sums(leaves, values):
    return np.array([np.bincount(leaves[TRAIN], each[TRAIN], 2**DEPTH) for each in values.T])


def reference(loss, bins, targets, weights, rounds=6):
    margins = np.zeros_like(targets)
    for _ in range(rounds):
        gradients, curvatures = (each * weights[:, None] for each in slopes(loss, margins, targets))
        leaves = np.zeros(len(bins), dtype=int)
        for depth in range(DEPTH):
            # The last bin sends no row to the right.
            splits = [(0, N_BINS - 1), *np.ndindex(bins.shape[1], N_BINS)]
            options = [leaves + 2**depth * (bins[:, column] > at) for column, at in splits]
            merits = [
                (sums(o, gradients) ** 2 / (sums(o, curvatures).mean(axis=0) + PENALTY)).sum()
                for o in options
            ]
            leaves = options[np.argmax(merits)]
        steps = RATE * sums(leaves, gradients) / (sums(leaves, curvatures) + PENALTY)
        margins -= steps.clip(-2, 2).T[leaves]
    return margins


def predicted(bins, found, n_outputs):
    columns, thresholds = found[0].reshape(-1, 2).T
    X, shape = np.asfortranarray(bins, dtype=float), (DEPTH, n_outputs)
    flat = _native.predict_trees(X, columns.astype(np.intp), 1.0 * thresholds, found[1], shape)
    return flat.reshape(n_outputs, -1).T


CASES = [("squared", 1), ("logistic", 1), ("softmax", 3), ("softmax", 5), ("softmax", 12)]


@pytest.mark.parametrize(("loss", "n_outputs"), CASES)
def test_it_gives_the_margins_of_the_reference(loss, n_outputs):
    rows = table(loss, n_outputs)
    found = predicted(rows[0], native(loss, *rows), n_outputs)
    assert_allclose(found[TRAIN], reference(loss, *rows)[TRAIN], atol=1e-4)


@pytest.mark.parametrize(("loss", "n_outputs"), [*CASES, ("softmax", 20)])
def test_it_keeps_the_trees_up_to_the_least_validation_loss(loss, n_outputs):
    bins, targets, weights = table(loss, n_outputs)
    found = native(loss, bins, targets, weights, VALID, rounds=500)
    margins, truth = predicted(bins, found, n_outputs)[VALID], targets[VALID]
    losses = {
        "squared": np.square(margins - truth) / 2,
        "logistic": np.logaddexp(0, margins) - truth * margins,
        "softmax": -truth * np.log(softmax(margins, axis=1)),
    }
    assert 0 < len(found[0]) / 2 / DEPTH < 500
    assert_allclose(found[4].reshape(n_outputs, -1).T, margins, atol=1e-4)
    assert found[5] == pytest.approx(weights[VALID] @ losses[loss].sum(axis=1), rel=1e-4)
    assert set(np.argsort(found[2])[-2:]) == {0, 3}


@pytest.mark.parametrize("path", _native.vector_paths())
def test_every_vector_path_and_any_threads_give_the_same_bits(path, monkeypatch):
    rows = table("softmax", 5)
    usual = native("softmax", *rows, VALID, share=0.7)
    monkeypatch.setenv("ANTLEARN_SIMD", path)
    assert_array_equal(native("softmax", *rows, VALID, share=0.7, n_threads=2)[1], usual[1])


def test_drawn_rows_find_the_same_columns_with_other_splits():
    bins, targets, weights = table("squared", 1)
    whole, drawn = (native("squared", bins, targets, weights, share=s) for s in (1.0, 0.5))
    assert set(np.argsort(drawn[2])[-2:]) == {0, 3}
    assert not np.array_equal(whole[0], drawn[0])
    assert drawn[5] == pytest.approx(whole[5], rel=0.25)


def test_bad_input_is_an_error_and_no_panic():
    bins, targets, weights = table("squared", 1)
    with pytest.raises(ValueError, match="a bin is out of range"):
        native("squared", bins + 1, targets, weights)
    with pytest.raises(ValueError, match="a row is out of range"):
        native("squared", bins, targets, weights, np.array([-1]))
    with pytest.raises(ValueError, match="do not match"):
        _native.predict_trees(targets, np.array([0]), np.zeros(1), np.zeros(3, "f4"), (1, 1))
