"""The result of a search, as JSON and as text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antlearn._data.target import Target
from antlearn._pages.scores import Scores, finite
from antlearn._pages.study import Study
from antlearn._pages.verdict import verdict
from antlearn._text import aligned
from antlearn.cli._parser import as_flag
from antlearn.cli._saved import class_list
from antlearn.cli._search import Run


@dataclass(frozen=True)
class Summary:
    result: Run
    #: The entries of the JSON that only this command has.
    extra: Mapping[str, object]
    warnings: Sequence[str]

    @cached_property
    def study(self) -> Study:
        result, data = self.result, self.result.data
        return Study(
            result.model,
            data.X,
            Target(data.y, data.task, data.groups),
            data.settings,
            result.scores,
            (result.baseline or "", result.baseline_score),
            self.warnings,
            data.source,
            as_flag,
            result.interrupted,
            data.n_file_rows,
            result.n_file_features,
        )

    def as_json(self) -> str:
        result, data, model, study = self.result, self.result.data, self.result.model, self.study
        unmeasured: dict[str, object] = {
            "task": data.task.name,
            "scoring": result.scoring,
            **dict.fromkeys(["score", "interval", "positive"]),
            "metrics": {},
            "trivial_metrics": {},
        }
        report = {
            "selected": study.selected,
            **({} if study.fit.members else {"cost": study.cost}),
            **self.extra,
            "threshold": study.threshold,
            **(result.scores.as_json() if result.scores else unmeasured),
            "baseline": result.baseline,
            "baseline_score": finite(result.baseline_score),
            "n_held_out": len(result.scores.rows.rows) if result.scores else 0,
            "search_score": finite(model.best_score_),
            "target": data.target,
            "classes": class_list(data.task.classes),
            "n_rows": len(data.y),
            "n_features": result.n_file_features or data.X.shape[1],
            "n_evaluations": model.n_evaluations_,
            "stop_reason": study.stop_reason,
            "seed": result.seed,
            "warnings": self.warnings,
        }
        return json.dumps(report, default=_to_json_value)

    def as_text(self) -> str:
        study = self.study
        lines = [*verdict(study), "", f"{study.heading}:", *(f"  {n}" for n in study.selected), ""]
        if study.fit.has_formula:
            lines += [study.model.formula(), ""]
        facts = study.data_facts() | study.model_facts() | study.score_facts()
        lines += aligned((facts | study.search_facts()).items())
        return "\n".join(lines + (score_lines(study.scores) if study.scores else []))


def score_lines(scores: Scores) -> list[str]:
    subgroups = aligned(scores.subgroup_table())
    return ["", *aligned(scores.table()), *[""] * bool(subgroups), *subgroups]


def _to_json_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
