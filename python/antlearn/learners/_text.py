"""Trees and rules as text, with the names of columns, categories and classes."""

from collections.abc import Callable

import numpy as np

from antlearn._types import Array, Floats
from antlearn.learners._base import Learner


def column_name(model: Learner, column: int) -> str:
    names = getattr(model, "feature_names_in_", None)
    return f"x{column}" if names is None else str(names[column])


def condition(model: Learner, column: int, threshold: float, branch: int) -> str:
    """Return the condition for taking one branch of a split, such as "wind <= 3"."""
    name = column_name(model, column)
    if np.isnan(threshold):
        return f"{name} = {model.categories_[column][branch]}"
    return f"{name} {'>' if branch else '<='} {threshold:.10g}"


def leaf_summary(model: Learner, counts: Floats, otherwise: Floats | None = None) -> str:
    """Return a leaf as text: its class, its weight and the weight that it gets wrong.

    An empty leaf takes its class from `otherwise`.
    """
    label = model.classes_[np.argmax(counts if otherwise is None or counts.any() else otherwise)]
    weight, wrong = round(counts.sum(), 2), round(counts.sum() - counts.max(), 2)
    return f"{label} ({weight:.10g}/{wrong:.10g})" if wrong else f"{label} ({weight:.10g})"


def tree_lines(
    tree: dict[str, Array],
    branch_text: Callable[[int, float, int], str],
    leaf_text: Callable[[int, int], str],
) -> list[str]:
    """Return a tree as text, with one line for each branch, indented by depth.

    `branch_text` takes a column, a threshold and a branch. `leaf_text` takes a leaf and its parent.
    """
    starts = tree["starts"].tolist()

    def branches(parent: int, depth: int) -> list[tuple[int, int, int]]:
        return [(node, parent, depth) for node in range(starts[parent], starts[parent + 1])][::-1]

    lines, pending = [], branches(0, 0)
    while pending:
        node, parent, depth = pending.pop()
        column, threshold = int(tree["columns"][parent]), float(tree["thresholds"][parent])
        line = "|   " * depth + branch_text(column, threshold, node - starts[parent])
        below = branches(node, depth + 1)
        lines.append(line if below else f"{line}: {leaf_text(node, parent)}")
        pending += below
    return lines or [leaf_text(0, 0)]
