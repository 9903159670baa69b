"""The metrics that the commands report, each beside that of a model that knows nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer_names

from antlearn._evaluation.named_scorers import RULES
from antlearn._search.estimate import Estimate
from antlearn._search.scored_rows import ScoredRows

_OF_AMOUNTS = [
    *("r2", "neg_mean_absolute_error"),
    *("neg_root_mean_squared_error", "neg_median_absolute_error"),
]
_OF_CLASSES = ["accuracy", "balanced_accuracy", "f1_macro", "matthews_corrcoef"]
_OF_ONE_CLASS = ["recall", "precision", "f1", "roc_auc", "average_precision"]


def check_scoring(name: str | None, classes: Sequence[Any] | None, positive: Any) -> str:
    """The scorer to report. A regression has None for `classes`."""
    if name is None:
        return "r2" if classes is None else "accuracy"
    if name not in get_scorer_names():
        raise ValueError(
            f"--scoring {name!r} is not one of scikit-learn's scorers, "
            "such as balanced_accuracy, f1, roc_auc or neg_mean_absolute_error"
        )
    if (rule := RULES.get(name)) is None:
        return name
    if (rule.needs == "amounts") != (classes is None):
        task = "amounts" if classes is None else "classes"
        raise ValueError(f"--scoring {name} cannot score {task}, which is what the target holds")
    if classes is None or positive is not None or not rule.is_binary:
        return name
    if name == "roc_auc" and len(classes) > 2:
        raise ValueError(
            f"--scoring roc_auc needs two classes, and the target has {len(classes)}; "
            "pass --positive, or use roc_auc_ovr"
        )
    if name != "roc_auc" and not (len(classes) == 2 and classes[1] == 1):
        raise ValueError(
            f"--scoring {name} needs to know which label is the positive one; "
            "pass --positive, or use f1_macro"
        )
    return name


@dataclass(frozen=True)
class Scores:
    rows: ScoredRows
    scoring: str
    estimate: Estimate
    #: By the name of scikit-learn's scorer: the model's value, and a trivial model's.
    metrics: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, rows: ScoredRows, scoring: str, estimate: Estimate | None = None) -> Self:
        estimate = estimate or Estimate(rows.score(scoring), *rows.interval(scoring))
        names = _OF_AMOUNTS
        if rows.target.classes is not None:
            ranking = ["roc_auc_ovr"] if rows.positive is None else _OF_ONE_CLASS
            names = [*_OF_CLASSES, *ranking, "neg_log_loss"]
        values = {scoring: estimate.score} | {n: rows.score(n) for n in names if n != scoring}
        metrics = {n: (v, rows.trivial(n)) for n, v in values.items() if math.isfinite(v)}
        return cls(rows, scoring, estimate, metrics)

    @property
    def trivial_name(self) -> str:
        return "the mean" if self.rows.target.classes is None else "the commonest class"

    def headline(self) -> str:
        score, low, high = map(number, self.estimate)
        n_rows = len(self.rows.fold.rows)
        return f"{score} {self.scoring} on {n_rows} unseen rows (95% interval {low} to {high})"

    def table(self) -> list[tuple[str, ...]]:
        """A negated error is shown as the error itself."""
        table: list[tuple[str, ...]] = [("Metric", "Model", f"Always {self.trivial_name}")]
        for name, pair in self.metrics.items():
            label = f"{name} of {self.rows.pos_label}" if name in _OF_ONE_CLASS else name
            sign = -1 if name.startswith("neg_") else 1
            table.append((label.removeprefix("neg_"), *(number(sign * each) for each in pair)))
        return table

    def as_json(self) -> dict[str, Any]:
        score, low, high = map(finite, self.estimate)
        return {
            "task": "regression" if self.rows.target.classes is None else "classification",
            "scoring": self.scoring,
            "score": score,
            "interval": None if low is None else [low, high],
            "positive": self.rows.pos_label,
            "metrics": {name: finite(value) for name, (value, _) in self.metrics.items()},
            "trivial_metrics": {name: finite(value) for name, (_, value) in self.metrics.items()},
        }


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def number(value: float) -> str:
    """Three decimals, or for an amount in a large or a small unit, about as many digits."""
    if not math.isfinite(value):
        return "-"
    if 1e-10 < abs(value) < 0.001:
        return np.format_float_positional(value, 3, fractional=False)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 3) + 0:.3f}"
