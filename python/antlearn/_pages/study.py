"""A fitted model with its training rows: what its summary and its report are about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from antlearn._data.schema import FileSettings
from antlearn._data.target import Target
from antlearn._errors import Spell, as_in_python
from antlearn._estimators.result import FitResult, column_names, positive_label, result_of
from antlearn._estimators.svms import AntSVC
from antlearn._pages.alternatives import Alternatives
from antlearn._pages.scores import Scores
from antlearn._panel.changes import changes
from antlearn._selection.items import ColumnLookup, column_costs
from antlearn._targets.kinds import task_of
from antlearn._targets.survival.parsing import describe_event
from antlearn._text import counted, number, span
from antlearn._types import Array, Estimator, Table


@dataclass(frozen=True)
class Study:
    model: Estimator
    X: Table
    target: Target
    settings: FileSettings
    #: None if the fit made no estimate.
    scores: Scores | None
    #: What the model is compared with, and the score of that by `Scores.scoring`.
    baseline: tuple[str, float]
    #: The list may grow until the page is done.
    warnings: Sequence[str]
    source: str | None = None
    spell: Spell = as_in_python
    is_interrupted: bool = False
    #: The rows and the features of a file that is too large, where X has fewer.
    n_file_rows: int | None = None
    n_file_features: int | None = None

    @property
    def fit(self) -> FitResult:
        return result_of(self.model)

    @property
    def selected(self) -> list[str]:
        return self.fit.members.selected if self.fit.members else self.fit.schema.names

    @property
    def names(self) -> Array:
        """The names of all columns."""
        return column_names(self.model)

    @property
    def outcome(self) -> str:
        return outcome_name(self.settings)

    @property
    def heading(self) -> str:
        if members := self.fit.members:
            kind = self.target.task.estimator_type
            return f"Selected {len(members.selected)} of {len(members.pool)} {kind}s"
        n_features = self.n_file_features or self.model.n_features_in_
        return f"Selected {len(self.selected)} of {n_features} features"

    @property
    def threshold(self) -> float | None:
        return self.fit.threshold(task_of(self.model))

    @property
    def stop_reason(self) -> str:
        return "interrupted" if self.is_interrupted else self.fit.search.stop_reason

    @cached_property
    def alternatives(self) -> Alternatives | None:
        choice, scores = self.fit.columns, self.scores
        is_scored = scores and math.isfinite(scores.lead.score)
        return Alternatives(self.model, choice, scores) if choice and scores and is_scored else None

    @property
    def cost(self) -> float:
        """What the chosen columns cost. One that has no cost of its own counts 1."""
        model = self.model
        lookup = ColumnLookup(model.n_features_in_, getattr(model, "feature_names_in_", None))
        return float(column_costs(model.feature_costs, lookup)[model.support_].sum())

    @property
    def has_costs(self) -> bool:
        return any(getattr(self.model, n, None) is not None for n in ("feature_costs", "max_cost"))

    def data_facts(self) -> dict[str, str]:
        task, y = self.target.task, self.target.y
        size = f"{len(y)} rows, {self.model.n_features_in_} features"
        if self.n_file_rows:
            size += f"; the rows are a sample of {self.n_file_rows:,}"
        if self.n_file_features:
            size += f"; a first search on a sample took the features from {self.n_file_features}"
        event, name = self.settings.event, self.settings.target if self.source else self.outcome
        return {
            "Data": f"{self.source}: {size}" if self.source else size,
            "Target": f"{name} ({task.describe()})",
            **({"Event": describe_event(event)} if event and event["coding"] else {}),
            "Outcomes": task.counts(y),
        }

    def model_facts(self) -> dict[str, str]:
        model, params, facts = self.model, self.model.best_params_, {}
        if panel := self.fit.panel:
            blend = ", ".join(f"{weight:.0%} {name}" for name, weight in panel.weights.items())
            facts["Model"] = blend + ", on the log of the target" * bool(params.get("log_target"))
            alone = self.alternatives.families if self.alternatives else {}
            known = [f"{name} {number(s)}" for name, s in alone.items() if math.isfinite(s)]
            if known and len(alone) > 1:
                facts["Each alone"] = ", ".join(known)
            if sentences := " ".join(changes(panel)):
                facts["Changes with time"] = sentences
        elif self.fit.members:
            facts["Meta-learner"] = params["final_estimator"]
        elif params:
            texts = (
                f"{n}={v:.4g}" if isinstance(v, float) else f"{n}={v}" for n, v in params.items()
            )
            facts["Parameters"] = ", ".join(texts)
        if self.has_costs:
            facts["Cost"] = f"{self.cost:g}" + (
                "" if model.max_cost is None else f" of {model.max_cost:g}"
            )
        if self.threshold not in (None, 0.5):
            facts["Threshold"] = describe_threshold(positive_label(model), self.threshold)
        return facts

    def score_facts(self) -> dict[str, str]:
        if not (scores := self.scores):
            return {}
        facts = {"Score": f"{scores.headline(scores.scoring)}. {self._how_it_was_scored(scores)}."}
        if self.alternatives and (added := self.alternatives.added):
            facts["Added"] = (
                f"{number(added.score)} {scores.leading} over the kept columns alone, on the same "
                f"rows (95% interval {span(added.low, added.high)})"
            )
        scorer = self.target.task.named_scorer(scores.scoring)
        if scorer and scorer.balance and isinstance(self.model, AntSVC) and self.fit.held_out:
            facts["Note"] = (
                f"for {scores.scoring} the rare classes were given more weight, so their "
                "probabilities are higher than their true frequency"
            )
        return facts

    def _how_it_was_scored(self, scores: Scores) -> str:
        rows, choice = scores.rows, self.fit.columns
        if not self.fit.held_out:
            return "A second search never saw them"
        how = f"From {len(rows.folds)}-fold cross-validation"
        if choice and choice.curve.whole:
            how = f"From {counted(len(rows.folds), 'split')} of the whole table"
        if self.target.groups is not None:
            how += ", with each group kept whole"
        if rows.are_periods:
            how += ", with each period predicted from earlier rows and scored by itself"
        elif len(rows.folds) > 1 and rows.is_by_fold(scores.metric):
            how += f". The {scores.leading} is the mean over the folds"
        return how

    def search_facts(self) -> dict[str, str]:
        count, seed = self.fit.search.n_evaluations, self.model.random_state
        seeded = f", seed {seed}" * isinstance(seed, int)
        return {"Search": f"{count} evaluations{seeded}, stop reason: {self.stop_reason}"}


def describe_threshold(positive: object, threshold: float | None) -> str:
    return f"it predicts {positive!r} from a probability of {threshold:.4g} on"


def outcome_name(settings: FileSettings) -> str:
    """Return what a sentence calls the target. From Python, it may have had no name."""
    name = settings.event["column"] if settings.event else settings.target
    return {"prediction": "the target", "event": "the event"}.get(name, name)
