"""The check of --scoring, in the command line's words."""

from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from antlearn._data.task import Task
from antlearn._targets.kinds import TASKS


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
