"""The two ways to guide an SVM's ants: by the evidence, or by the SVM's own folds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from antlearn._scoring.metric import METHODS
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.evidence import KERNEL_LEVELS
from antlearn._selection.heuristics import joined
from antlearn._selection.proposer import (
    CrossValidationProposer,
    FoldData,
    Proposer,
    Source,
    Tried,
    scored,
)
from antlearn._selection.ranker import COLLINEAR, EvidenceRanker
from antlearn._svm.evaluator import WHITEN
from antlearn._types import Floats, Indices

#: Whitened columns are tried if the terms of least squares, each alone, have this many times the
#: variance of their sum. Their machine starts at these levels, where it is nearly linear.
_CANCELLING, _WHITENED_LEVELS = 30.0, {"C": 64.0, "gamma": 0.0625}


class EvidenceProposer(Proposer):
    """A proposer whose fitness is the evidence, which costs far less than a cross-validation."""

    def __init__(self, data: FoldData, ranker: EvidenceRanker, *, may_whiten: bool) -> None:
        self._ranker, self._may_whiten, problem = ranker, may_whiten, data.problem
        # The evidence has no epsilon, so that starts in the middle, and held-out rows move it.
        others = {k: v for k, v in problem.space.levels.items() if k not in KERNEL_LEVELS}
        self._fixed = {name: levels[len(levels) // 2] for name, levels in others.items()}
        space = Space(KERNEL_LEVELS | {name: [level] for name, level in self._fixed.items()})
        super().__init__(data, ranker.prior, space, ranker.evidence.evidence.n_values)

    def starts(self) -> list[Candidate]:
        starts = self._ranker.starts()
        return [Candidate(each.items, {**each.params, **self._fixed}) for each in starts]

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        metric = self.data.problem.metric
        probabilities = metric.method(METHODS) == "predict_proba"
        found = self._ranker.evidence.predict(candidates, probabilities=probabilities)
        return [scored(metric, loss, fold) for loss, fold in found]

    def visibility(self, partials: Sequence[Candidate]) -> list[Indices]:
        return self._ranker.visibility(partials)

    def sources(self, own: list[Candidate], offered: list[Candidate]) -> list[Source]:
        ranker, ranking, best = self._ranker, self.prior.ranking, [each.items for each in own]
        if offered:
            best = ranker.best_first(list({c.items: c for c in [*offered, *own]}.values()))
        ants = Source("ants", ranker.orders.get("gradient", ranking), best)
        found = [ants, Source("ranking", ranking)]
        return [*found, _whitened_source(ranker)] if self._may_whiten else found

    def model_levels(self, levels: Mapping[str, Any]) -> Mapping[str, Any]:
        # The evidence had more noise than its level of C says, and the SVM should have as much.
        # Class weights multiply C, which would else let a rare class be learned by heart.
        factors = self.data.problem.class_factors
        noise = self._ranker.evidence.noise(levels["C"]) * (1 if factors is None else factors.max())
        return {**levels, "C": min(KERNEL_LEVELS["C"], key=lambda C: abs(math.log(C * noise)))}


class FoldsProposer(CrossValidationProposer):
    """A proposer whose fitness is a cross-validation of the SVM, which respects groups and time."""

    def __init__(
        self, data: FoldData, ranker: EvidenceRanker, *, may_whiten: bool, has_users_heuristic: bool
    ) -> None:
        super().__init__(
            data, data.splits, ranker.prior, ranker, has_users_heuristic=has_users_heuristic
        )
        self._whitened_ranker = ranker if may_whiten else None

    def sources(self, own: list[Candidate], offered: list[Candidate]) -> list[Source]:
        ants, ranking, linear, kernel = self._usual_sources(own)
        found = [ants, ranking, linear, kernel._replace(tried=Tried.IF_IT_WINS_A_PROBE)]
        return [*found, _whitened_source(ranker)] if (ranker := self._whitened_ranker) else found


def _whitened_source(ranker: EvidenceRanker) -> Source:
    """Return subsets for a table, such as spectra, in which y follows small differences.

    The evidence cannot see such a difference, and a machine on the columns as they are would need
    a C that no solver can afford. So least squares finds the columns, and the machine gets them
    whitened. The source offers no size unless the slopes of least squares nearly cancel.
    """
    table, evidence, items = ranker.evidence.table, ranker.evidence.evidence, ranker.items
    columns = ranker.least_squares_columns(COLLINEAR)
    front = joined(table.partition.owners[columns])
    is_needed = _slopes_cancel(table.numbers[:, columns][evidence.rows], evidence.targets)
    return Source(
        "whitened",
        joined(front, ranker.prior.ranking),
        handicap=constants.CLEAR_GAIN,
        largest=max(items.size(tuple(front.tolist())), items.smallest) if is_needed else 0,
        levels=_WHITENED_LEVELS | {WHITEN: True},
    )


def _slopes_cancel(X: Floats, targets: Floats) -> bool:
    X = X - X.mean(axis=0)
    slopes = np.linalg.lstsq(X, targets)[0]
    each_alone = np.square(X).sum(axis=0) @ np.square(slopes).sum(axis=1)
    return bool(each_alone > _CANCELLING * np.square(X @ slopes).sum())
