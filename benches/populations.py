"""Populations whose traits are drawn at random, so that no default can have been made for them.

A population has a few real columns among many, and a known way to draw y from them. Its traits
combine freely. Each effect is given enough training rows to be learned from.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, softmax
from sklearn.model_selection import TimeSeriesSplit

FRESH_ROWS = 30_000
ROWS, WIDTHS = (200, 500, 1200, 3000, 12_000), (8, 20, 60, 200)
#: The fewest training rows of the rarest class, of a rare flag or tail, and of a category.
_FEWEST_ROWS = 25
#: The share of the populations that have each trait.
_CHANCES = {
    "copies": 0.12,
    "groups": 0.2,
    "weights": 0.15,
    "time": 0.12,
    "rarity": 0.3,
    "skew": 0.3,
    "gaps": 0.25,
    "coarse values": 0.2,
    "correlated columns": 0.4,
    "long tails": 0.25,
}
#: Each metric lies on a scale on which 1 is perfect, so that their points can be compared.
_METRICS = {
    "two classes": ["accuracy", "roc_auc", "balanced_accuracy", "f1", "average_precision"],
    "more classes": ["accuracy", "balanced_accuracy", "f1_macro"],
    "numbers": ["r2"],
}


class Rows(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    #: For `fit`: groups or weights.
    extras: dict[str, np.ndarray]


@dataclass(frozen=True)
class Population:
    kind: str
    #: The shapes of its effects, and its other traits, in words.
    traits: list[str]
    train: Rows
    fresh: Rows
    #: The estimator's options, with `scoring` among them.
    options: dict[str, Any]


def draw(seed, rows=ROWS, widths=WIDTHS):
    """Return the population of a seed, with one of these numbers of rows and of columns."""
    random = np.random.default_rng([seed, *b"population"])
    kind = str(random.choice(list(_METRICS), p=[0.45, 0.15, 0.4]))
    n_rows, width = int(random.choice(rows)), int(random.choice(widths))
    traits = [name for name, chance in _CHANCES.items() if random.random() < chance]
    if "groups" in traits and "time" in traits:
        traits.remove("time")
    hidden = _hidden_values(random, n_rows + FRESH_ROWS, width, traits)
    extras = {}
    if "groups" in traits:
        extras["groups"], of_group = _groups(random, hidden, n_rows, traits)
    X, parts, n_real = _effects(random, hidden, n_rows, traits)
    if "groups" in traits:
        parts.append(of_group)
    options = {"scoring": str(random.choice(_METRICS[kind]))}
    if "time" in traits:
        # The fresh rows are of the period that follows the training rows.
        X["time"] = np.r_[np.linspace(0, 1, n_rows), random.uniform(1, 7 / 6, FRESH_ROWS)]
        parts.append(random.uniform(0, 1) * (X["time"].to_numpy() - 0.5))
        options["cv"] = TimeSeriesSplit(5)
    if "weights" in traits:
        extras["sample_weight"] = np.exp(random.uniform(0.3, 0.9) * hidden[:, -1].clip(-3, 3))
    y = _target(random, kind, np.column_stack(parts), n_rows, traits)
    X = _as_measured(random, X, traits)
    options |= _options(random, X, n_real, kind, traits)
    train, fresh = np.arange(n_rows), np.arange(n_rows, len(y))
    if "copies" in traits:
        train = np.repeat(train, random.integers(1, 4, n_rows))
    X = X[random.permutation(X.columns)]
    train, fresh = (
        Rows(X.iloc[at], y[at], {name: values[at] for name, values in extras.items()})
        for at in (train, fresh)
    )
    return Population(kind, [f"{n_rows} rows", f"{width} columns", *traits], train, fresh, options)


def _hidden_values(random, n_rows, width, traits):
    """Return standard normal values, from which the columns are made."""
    values = random.normal(size=(n_rows, width))
    if "correlated columns" not in traits:
        return values
    share, n_factors = random.uniform(0.2, 0.7), max(2, width // 5)
    factors = random.normal(size=(n_rows, n_factors))[:, random.integers(n_factors, size=width)]
    return np.sqrt(1 - share) * values + np.sqrt(share) * factors


def _groups(random, hidden, n_rows, traits):
    """Return each row's group, and the group's part in y. Shift the group's `hidden` values too."""
    n_groups = int(random.choice([8, 15, n_rows // 10]))
    # Fresh rows are of new groups, and of so many that their score is that of the population.
    groups = np.r_[random.integers(n_groups, size=n_rows), n_groups + np.arange(FRESH_ROWS) // 5]
    share = random.choice([0, 0.1, 0.3])
    traits.append(f"{'few' if n_groups <= 15 else 'many'} {'unlike' if share else 'like'} groups")
    shifts = random.normal(size=(groups.max() + 1, hidden.shape[1] + 1))[groups]
    hidden[:] = np.sqrt(1 - share) * hidden + np.sqrt(share) * shifts[:, 1:]
    return groups, np.sqrt(share) * shifts[:, 0]


def _effects(random, hidden, n_rows, traits):
    """Return the table, the part that each effect has in y, and the number of real columns."""
    X, parts, used = pd.DataFrame(hidden).add_prefix("x"), [], 0
    shapes = ["straight", "straight", "curve", "bend", "step", "categories"]
    if n_rows >= 500:
        shapes += ["product", "hidden pair"]
    if n_rows >= 1200:
        shapes += ["rare flag", "decisive tail", "slope by category"]
    for shape in random.choice(shapes, random.integers(1, 3 if n_rows < 500 else 5)).tolist():
        first, second = hidden[:, used], hidden[:, used + 1]
        part, column = _effect(random, shape, first, second, n_rows)
        X[f"x{used}"] = column
        parts.append(random.uniform(0.5, 1) * (part - part.mean()) / part.std())
        used += 1 + (shape in ("product", "hidden pair", "slope by category"))
        traits.append(shape)
    return X, parts, used


def _effect(random, shape, first, second, n_rows):
    """Return an effect's part in y, on any scale, and its first column as the table shows it."""
    is_rare = ndtr(first) > 1 - max(0.007, _FEWEST_ROWS / n_rows)
    most = min(200, n_rows // (_FEWEST_ROWS * (3 if shape == "slope by category" else 1)))
    n_categories = int(random.integers(3, max(most, 3) + 1))
    codes = (ndtr(first) * n_categories).astype(int).clip(max=n_categories - 1)
    names = random.permutation(n_categories)[codes]
    categories = pd.Categorical.from_codes(names, [f"c{at}" for at in range(n_categories)])
    of_category = random.normal(size=n_categories)[codes]
    return {
        "straight": (first, first),
        "curve": (np.sin(1.5 * first), first),
        "bend": (np.abs(first), first),
        "step": (1.0 * (first > random.uniform(-1, 1)), first),
        "categories": (of_category, categories),
        "product": (first * second, first),
        "hidden pair": (np.sign(first * second), first),
        "rare flag": (1.0 * is_rare, 1.0 * is_rare),
        "decisive tail": (1.0 * is_rare, ndtr(first)),
        "slope by category": (of_category * second, categories),
    }[shape]


def _target(random, kind, parts, n_rows, traits):
    """Draw y from the parts. Remove from `traits` those that this kind of y cannot have."""
    for trait in {"rarity" if kind == "numbers" else "skew"}.intersection(traits):
        traits.remove(trait)
    strength, signal = random.uniform(1, 3), parts.sum(axis=1)
    signal /= signal.std()
    if kind == "numbers":
        y = strength * signal + random.normal(size=len(signal))
        # The tail is cut, since no sample could tell the R² of one that a few rows decide.
        return np.exp(0.7 * (y / y.std()).clip(max=3.5)) if "skew" in traits else y
    rarest = max(random.uniform(0.01, 0.1), 2 * _FEWEST_ROWS / n_rows)
    if kind == "two classes":
        share = rarest if "rarity" in traits else random.uniform(0.3, 0.6)
        values = 1.5 * strength * signal + random.logistic(size=len(signal))
        return (values > np.quantile(values, 1 - share)).astype(int)
    n_classes = int(random.integers(3, 4 if n_rows < 500 else 7))
    shares = np.r_[np.ones(n_classes - 1), rarest * n_classes if "rarity" in traits else 1]
    logits = parts @ random.normal(size=(parts.shape[1], n_classes))
    logits *= 1.5 * strength / logits.std()
    for _ in range(20):
        logits += np.log(shares / shares.sum() / softmax(logits, axis=1).mean(axis=0))
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def _as_measured(random, X, traits):
    """Return the table with the long tails, coarse values and gaps of real measurements."""
    columns = dict(X.items())
    for name in X.select_dtypes(float).columns.difference(["time"]):
        if "long tails" in traits and random.random() < 0.5:
            columns[name] = np.exp(columns[name])
        if "coarse values" in traits and X[name].min() < 0 and random.random() < 0.7:
            columns[name] = columns[name].round()
        if "gaps" in traits and random.random() < 0.5:
            # High values go missing more often than low ones.
            columns[name] = columns[name].mask(random.random(len(X)) < expit(X[name] / 2 - 2))
    return pd.DataFrame(columns)


def _options(random, X, n_real, kind, traits):
    """Return options that leave room for every real column, and add their names to `traits`."""
    options = {}
    if random.random() < 0.3:
        options["keep"] = [f"x{random.integers(8)}"]
    if random.random() < 0.5:
        options["max_features"] = min(n_real + int(random.integers(2, 6)), X.shape[1])
    if kind != "numbers" and random.random() < 0.1:
        options["class_weight"] = "balanced"
    traits += options
    return options
