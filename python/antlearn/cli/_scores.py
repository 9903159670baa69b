"""The metrics that the commands report, each beside that of a model that knows nothing."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer_names

from antlearn._data.task import Task
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification.validation import calibration
from antlearn._targets.kinds import TASKS
from antlearn._text import number


def check_scoring(name: str | None, task: Task, positive: Any) -> str:
    """Return the name of the scorer to report, and refuse one that does not suit the target."""
    if name is None:
        return task.default_scoring
    scorer = task.named_scorer(name)
    if scorer is None and not task.takes_sklearn_scorers:
        own = ", ".join(each.name for each in task.scorers)
        raise ValueError(f"--scoring {name} cannot score {task.name}; use {own}")
    if scorer is None and any(kind.named_scorer(name) for kind in TASKS):
        raise ValueError(
            f"--scoring {name} cannot score {task.describe()}, which is what the target holds"
        )
    if scorer is None and name not in get_scorer_names():
        raise ValueError(
            f"--scoring {name!r} is not one of scikit-learn's scorers, "
            "such as balanced_accuracy, f1, roc_auc or neg_mean_absolute_error"
        )
    if positive is not None or not (scorer and scorer.is_binary):
        return name
    classes = np.asarray(task.classes).tolist()
    if len(classes) > 2:
        raise ValueError(
            f"--scoring {name} needs two classes, and the target has {len(classes)}; pass "
            f"--positive, or use {'roc_auc_ovr' if name == 'roc_auc' else 'f1_macro'}"
        )
    return name


@dataclass(frozen=True)
class Scores:
    rows: HeldOut
    scoring: str
    estimate: Estimate
    #: By the name of scikit-learn's scorer: the model's value, and a trivial model's.
    metrics: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, rows: HeldOut, scoring: str, estimate: Estimate | None = None) -> Self:
        estimate = estimate or Estimate.of(rows, rows.metric(scoring))
        names = dict.fromkeys([scoring, *rows.target.task.reported_scorers(rows.positive)])
        metrics = {name: rows.metric(name) for name in names}
        values = {n: estimate.score if n == scoring else rows.score(m) for n, m in metrics.items()}
        known = {n: (v, rows.trivial(metrics[n])) for n, v in values.items() if math.isfinite(v)}
        return cls(rows, scoring, estimate, known)

    def headline(self) -> str:
        score, low, high = map(number, self.estimate)
        n_rows = len(self.rows.rows)
        return f"{score} {self.scoring} on {n_rows} unseen rows (95% interval {low} to {high})"

    def table(self) -> list[tuple[str, ...]]:
        """Return the metrics as rows of text. A negated error is shown as the error itself."""
        table: list[tuple[str, ...]] = [
            ("Metric", "Model", f"Always {self.rows.target.task.trivial_name}")
        ]
        for name, pair in self.metrics.items():
            scorer = self.rows.target.task.named_scorer(name)
            is_of_one_class = scorer and scorer.is_binary and self.rows.positive is not None
            label = f"{name} of {self.rows.pos_label}" if is_of_one_class else name
            sign = -1 if name.startswith("neg_") else 1
            table.append((label.removeprefix("neg_"), *(number(sign * each) for each in pair)))
        return table

    def as_json(self) -> dict[str, Any]:
        score, low, high = map(finite, self.estimate)
        line = {name: finite(each.score) for name, each in (calibration(self.rows) or {}).items()}
        return {
            **({"calibration": line} if line else {}),
            "task": self.rows.target.task.name,
            "scoring": self.scoring,
            "score": score,
            "interval": None if low is None else [low, high],
            "positive": self.rows.pos_label,
            "metrics": {name: finite(value) for name, (value, _) in self.metrics.items()},
            "trivial_metrics": {name: finite(value) for name, (_, value) in self.metrics.items()},
        }


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
