"""The result of a search, as JSON and as text."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from antlearn import AntSVC
from antlearn._estimators.result import positive_label
from antlearn._scoring.estimate import Estimate
from antlearn._targets.survival.parsing import describe_event
from antlearn._text import aligned, number
from antlearn.cli._saved import class_list
from antlearn.cli._scores import Scores, finite
from antlearn.cli._search import Run


@dataclass(frozen=True)
class Summary:
    result: Run
    heading: str
    selected: list[str]
    #: The entries that only this command has, for the JSON and for the text.
    extra_json: Mapping[str, object]
    extra_text: Mapping[str, str]
    warnings: Sequence[str]

    def as_json(self) -> str:
        result, data, model = self.result, self.result.data, self.result.model
        unmeasured: dict[str, object] = {
            "task": data.task.name,
            "scoring": result.scoring,
            **dict.fromkeys(["score", "interval", "positive"]),
            "metrics": {},
            "trivial_metrics": {},
        }
        report = {
            "selected": self.selected,
            **self.extra_json,
            "threshold": result.threshold,
            **(result.scores.as_json() if result.scores else unmeasured),
            "baseline": result.baseline,
            "baseline_score": finite(result.baseline_score),
            "n_held_out": len(result.scores.rows.rows) if result.scores else 0,
            "search_score": finite(model.best_score_),
            "target": data.target,
            "classes": class_list(data.task.classes),
            "n_rows": len(data.y),
            "n_features": data.X.shape[1],
            "n_evaluations": model.n_evaluations_,
            "stop_reason": self._stop_reason(),
            "seed": result.seed,
            "warnings": self.warnings,
        }
        return json.dumps(report, default=_to_json_value)

    def facts(self) -> dict[str, str]:
        result, data, model = self.result, self.result.data, self.result.model
        stop, cut = f"stop reason: {self._stop_reason()}", result.threshold
        positive = positive_label(model)
        return {
            "Data": f"{data.source}: {len(data.y)} rows, {data.X.shape[1]} features",
            "Target": f"{data.target} ({data.task.describe()})",
            **({"Event": describe_event(data.event)} if data.event else {}),
            **self.extra_text,
            **({} if cut in (None, 0.5) else {"Threshold": describe_threshold(positive, cut)}),
            "Search": f"{model.n_evaluations_} evaluations, seed {result.seed}, {stop}",
        }

    def verdict(self) -> dict[str, str]:
        """Return the lines, by heading, that say how well the model does, and against what."""
        result = self.result
        if result.scores is None:
            return {"Score": "not measured, because the search was cut short"}
        how = "A second search never saw them"
        if result.is_robust:
            how = f"From {len(result.scores.rows.folds)}-fold cross-validation"
        if result.data.groups is not None:
            how += ", with each group kept whole"
        if result.data.times is not None:
            how += ", with each period predicted from earlier rows and scored by itself"
        verdict, rows = {}, result.scores.rows
        is_default_panel = result.fit.panel and not result.model.scoring
        if is_default_panel and (name := rows.target.task.scorer_for_rare(rows.truth)):
            ranking = Scores(rows, name, Estimate.of(rows, rows.metric(name)), {})
            verdict["Ranking"] = f"{ranking.headline()}. Guessing gives 0.5."
        verdict["Score"] = f"{result.scores.headline()}. {how}."
        if math.isfinite(result.baseline_score):
            verdict["Baseline"] = f"{number(result.baseline_score)} with {result.baseline}"
        added = result.fit.columns.added if result.fit.columns else None
        if added and math.isfinite(added.score):
            gain, low, high = map(number, added)
            verdict["Added"] = (
                f"{gain} {result.scoring} over the kept columns alone, on the same rows "
                f"(95% interval {low} to {high})"
            )
        scorer = rows.target.task.named_scorer(result.scoring)
        if scorer and scorer.balance and isinstance(result.model, AntSVC) and result.is_robust:
            verdict["Note"] = (
                f"for {result.scoring} the rare classes were given more weight, so their "
                "probabilities are higher than their true frequency"
            )
        return verdict

    def as_text(self) -> str:
        """Return the summary as text. The scores come last, so that no list scrolls them away."""
        lines = [f"{self.heading}:", *(f"  {name}" for name in self.selected), ""]
        if self.result.fit.has_formula:
            lines += [self.result.model.formula(), ""]
        lines += aligned((self.facts() | self.verdict()).items())
        if self.result.scores:
            lines += ["", *aligned(self.result.scores.table())]
        return "\n".join(lines)

    def _stop_reason(self) -> str:
        return "interrupted" if self.result.interrupted else str(self.result.model.stop_reason_)


def describe_threshold(positive: object, threshold: float | None) -> str:
    return f"it predicts {positive!r} from a probability of {threshold:.4g} on"


def _to_json_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
