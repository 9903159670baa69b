"""The result of a search, as JSON and as text."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from antlearn.cli._search import Result


@dataclass(frozen=True)
class Summary:
    result: Result
    heading: str
    selected: list[str]
    #: The entries that only this command has, for the JSON and for the text.
    extra_json: Mapping[str, object]
    extra_text: Mapping[str, str]

    def as_json(self) -> str:
        result, data, model = self.result, self.result.data, self.result.model
        report = {
            "selected": self.selected,
            **self.extra_json,
            "scoring": result.scoring,
            "score": _finite(result.score),
            "baseline": result.baseline,
            "baseline_score": _finite(result.baseline_score),
            "n_held_out": result.n_held_out,
            "search_score": _finite(model.best_score_),
            "target": data.target,
            "classes": sorted(set(data.y)),
            "n_rows": len(data.y),
            "n_features": data.X.shape[1],
            "n_evaluations": model.n_evaluations_,
            "stop_reason": self._stop_reason(),
            "seed": result.seed,
        }
        return json.dumps(report, default=_to_json_value)

    def facts(self) -> dict[str, str]:
        result, data, model = self.result, self.result.data, self.result.model
        facts = {
            "Data": f"{data.source}: {len(data.y)} rows, {data.X.shape[1]} features",
            "Target": f"{data.target} ({len(set(data.y))} classes)",
            **self.extra_text,
            "Score": "not measured, because the search was cut short",
        }
        if math.isfinite(result.score):
            how = "held out in turn" if result.cross_fitted else "kept from a second search"
            facts["Score"] = (
                f"{result.score:.3f} {result.scoring} on {result.n_held_out} unseen rows, {how}"
            )
        if math.isfinite(result.baseline_score):
            facts["Baseline"] = (
                f"{result.baseline_score:.3f} on the same rows, with {result.baseline}"
            )
        stop = f"stop reason: {self._stop_reason()}"
        return facts | {"Search": f"{model.n_evaluations_} evaluations, seed {result.seed}, {stop}"}

    def as_text(self) -> str:
        """The selected names, then the scores, so that a long list cannot scroll those away."""
        facts = self.facts()
        width = max(map(len, facts))
        lines = [f"{label:<{width}}  {text}" for label, text in facts.items()]
        return "\n".join([f"{self.heading}:", *(f"  {name}" for name in self.selected), "", *lines])

    def _stop_reason(self) -> str:
        return "interrupted" if self.result.interrupted else str(self.result.model.stop_reason_)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _to_json_value(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
