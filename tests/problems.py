"""Small tables with a planted signal."""

import numpy as np
import pandas as pd


def survival_array(events, times):
    return np.array([*zip(events, times, strict=True)], dtype=[("event", bool), ("time", float)])


def additive(n_rows=120, n_columns=10, seed=0):
    """The label is the sign of the sum of columns 1 and 4."""
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return X, (X[:, 1] + X[:, 4] > 0).astype(int)


def parity(n_rows=300, n_columns=20, order=2, seed=0):
    """The label is the product of the signs of the last `order` columns."""
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return X, (X[:, -order:].prod(axis=1) > 0).astype(int)


def raw_frame(n_rows=90, seed=0):
    """Missing values, text and wild scales. Only `colour` and `size` bear on the label."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "noise": random.normal(1e6, 1e4, n_rows),
            "colour": pd.Categorical(random.choice(["red", "green", "blue"], n_rows)),
            "size": random.normal(0, 1e-3, n_rows),
            "town": random.choice(["north", "south"], n_rows),
        }
    )
    y = np.where((X["colour"] == "red") | (X["size"] > 3e-4), "yes", "no")
    X.loc[::11, "noise"] = np.nan
    X.loc[::13, "town"] = None
    return X, y


def times_to_event(n_rows=200, seed=0, digits=0):
    """Columns 1 and 4 set the hazard. The times are rounded, so that many are tied or 0."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 8))
    times, ends = 5 * random.exponential(np.exp(X[:, 4] - X[:, 1])), random.uniform(0, 20, n_rows)
    return X, survival_array(times < ends, np.minimum(times, ends).round(digits))


def untidy(task, n_rows=400, seed=0):
    """Every kind of column, each with missing values and a bearing on y. Its names are awkward."""
    random = np.random.default_rng(seed)
    dose, level, days = random.lognormal(size=n_rows), *random.normal(size=(2, n_rows))
    kind, town = random.integers(3, size=n_rows), random.integers(25, size=n_rows)
    X = pd.DataFrame(
        {
            'dose "mg"; <b>': np.where(random.random(n_rows) < 0.2, np.nan, dose),
            "t0": 1e4 + 50 * level,
            "kind = a": np.array(["a", "=b]", "ü\n"])[kind],
            "town": [f"town {each}" for each in town],
            "grade": pd.Categorical(random.integers(1, 4, n_rows)),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta((200 * days).round(), "D"),
            "ticked": random.random(n_rows) < 0.3,
        }
    )
    signal = np.log(dose) + level + kind + town % 2 + days / 2 + X["ticked"].to_numpy() - 2
    signal += random.normal(size=n_rows) / 2
    for at, name in enumerate(X.columns[1:-1]):
        X.loc[at :: 150 if name == "t0" else 17, name] = None
    times = random.exponential(np.exp(-signal))
    return X, {
        "two classes": np.where(signal > 0, "yes", "no"),
        "three classes": np.digitize(signal, [-1, 1]),
        "numbers": 100 * signal,
        "prices": np.exp(signal / 2),
        "survival": survival_array(times < 3, times.clip(max=3)),
    }[task]


def spectra(n_rows, seed=0):
    """Three broad shapes of random height, and a narrow peak of a fiftieth that follows y."""
    random, axis = np.random.default_rng(seed), np.linspace(-1, 1, 40)
    y = random.normal(size=n_rows)
    X = random.normal(size=(n_rows, 3)) @ [axis**0, axis, np.cos(2 * axis)]
    X += np.outer(y, np.exp(-np.square(axis / 0.15))) / 50
    return X + random.normal(size=X.shape) / 2000, y
