"""The result of a search, for programs and for people."""

import json
import math
from collections.abc import Mapping, Sequence

import numpy as np

from antlearn.cli._search import Search


def as_json(search: Search, selected: Sequence[str], **details: object) -> str:
    """One JSON object. ``details`` are the keys that belong to one command."""
    data, model = search.data, search.model
    best_score = float(model.best_score_)
    report = {
        "selected": list(selected),
        **details,
        "score": search.score,
        "n_held_out": search.n_held_out,
        "search_score": best_score if math.isfinite(best_score) else None,
        "target": data.target,
        "classes": sorted(set(data.y)),
        "n_rows": len(data.y),
        "n_features": data.X.shape[1],
        "n_evaluations": model.n_evaluations_,
        "stop_reason": model.stop_reason_,
        "seed": search.seed,
    }
    return json.dumps(report, default=_plain)


def as_text(
    search: Search, selected: Sequence[str], heading: str, details: Mapping[str, str]
) -> str:
    """The selected names under ``heading``, and then a summary, which stays on the screen."""
    data, model = search.data, search.model
    summary = {
        "Data": f"{data.source}: {len(data.y)} rows, {data.X.shape[1]} features",
        "Target": f"{data.target} ({len(set(data.y))} classes)",
        **details,
        "Accuracy": f"{search.score:.3f} on {search.n_held_out} rows kept from a second search",
        "Search score": f"{model.best_score_:.3f} (the search's own score, which is optimistic)",
        "Search": f"{model.n_evaluations_} evaluations, seed {search.seed}, "
        f"stop reason: {model.stop_reason_}",
    }
    width = max(map(len, summary))
    return "\n".join(
        [
            f"{heading}:",
            *(f"  {name}" for name in selected),
            "",
            *(f"{label:<{width}}  {text}" for label, text in summary.items()),
        ]
    )


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
