"""What else a selector could have delivered, scored by the metric that a page leads with.

The search scored these with rougher fits. Each is moved by as much as the chosen model was when it
was fitted in full, so that all can be compared with the headline.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from antlearn._estimators.result import ColumnChoice, estimated_scoring, result_of
from antlearn._pages.scores import Scores
from antlearn._scoring.estimate import Estimate, paired_gain
from antlearn._scoring.held_out import HeldOut
from antlearn._selection.size_curve import FoldPoint
from antlearn._types import Estimator, Floats


@dataclass(frozen=True)
class Alternatives:
    model: Estimator
    choice: ColumnChoice
    scores: Scores

    @property
    def key(self) -> str:
        """What `curve` is ordered by."""
        return "cost" if self.choice.by_cost else "n_features"

    @cached_property
    def chosen(self) -> int:
        """The position of the delivered model in `curve`."""
        names = self.model.get_feature_names_out().tolist()
        return int((self.choice.by_cost or self.choice.by_size)["features"].index(names))

    @cached_property
    def curve(self) -> dict[str, Any]:
        """`cost_curve_` if there is one, and else `size_curve_`."""
        stored, curve = self.choice.by_cost or self.choice.by_size, self.choice.curve
        found = np.array([stored[key] for key in ("score", "low", "high")]).T
        shift = self.scores.lead.score - found[self.chosen, 0]
        if not self._is_stored:
            points = curve.by_cost() if self.choice.by_cost else curve.by_size()
            estimates = (Estimate.of(self._rows(p["folds"]), self.scores.metric) for p in points)
            found, shift = np.array([*estimates]), self._shift
        found = self._moved(found, shift)
        found[self.chosen] = self.scores.lead
        return stored | dict(zip(("score", "low", "high"), found.T, strict=True))

    @cached_property
    def all_columns(self) -> float:
        if self.model.support_.all():
            return self.scores.lead.score
        if self._is_stored:
            return result_of(self.model).baseline_score
        found = self.choice.curve.leading_baseline if self._leads_with_auc else math.nan
        return float(self._moved(np.array(found), self._shift))

    @cached_property
    def families(self) -> dict[str, float]:
        """The score of each family of a panel by itself, or NaN if it was dropped early."""
        stored: dict[str, float] = getattr(self.model, "model_scores_", {})
        if self._is_stored:
            return stored
        gains = (
            self.choice.curve.chosen().get("leading_variants", {}) if self._leads_with_auc else {}
        )
        lead, perfect = self.scores.lead.score, self.scores.metric.perfect
        return {name: min(lead + gains.get(name, math.nan), perfect) for name in stored}

    @cached_property
    def added(self) -> Estimate | None:
        """With `keep`, the gain over a model of those columns alone."""
        added, kept = self.choice.added, self.choice.curve.kept
        if not (added and kept and math.isfinite(added.score)):
            return None
        if self._is_stored or added == (0, 0, 0):
            return added
        folds = self.choice.curve.chosen_without_each_fold()
        rivals = self._rows([*folds.values()]), self._rows([kept[at] for at in folds])
        return paired_gain(*rivals, self.scores.metric)

    @property
    def _is_stored(self) -> bool:
        """Whether the fitted attributes are in the leading metric already."""
        return self.scores.leading == estimated_scoring(self.model)

    @property
    def _leads_with_auc(self) -> bool:
        """Whether a rare class has put the AUC first, for which the search keeps a few scores."""
        return self.scores.leading != self.scores.scoring

    @cached_property
    def _shift(self) -> float:
        in_search = self._rows([*self.choice.curve.chosen_without_each_fold().values()])
        return self.scores.lead.score - in_search.score(self.scores.metric)

    def _moved(self, scores: Floats, shift: float) -> Floats:
        perfect = self.scores.metric.perfect
        # No move takes a score past a flawless one.
        moved = np.where(scores + shift > perfect, np.maximum(scores, perfect), scores + shift)
        if not self.choice.curve.whole:
            return np.asarray(moved)
        # Another model need not gain as much from all rows, so none is moved past the estimate.
        return np.asarray(np.minimum(moved, np.maximum(scores, self.scores.lead.score)))

    def _rows(self, folds: list[FoldPoint]) -> HeldOut:
        return self.choice.curve.held_out(folds, self.scores.rows.target)
