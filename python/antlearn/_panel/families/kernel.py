"""A penalised linear model of RBF features. Its cost is linear in the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from antlearn._data.samples import sample_rows
from antlearn._panel.family import Family, Measured, PanelProposer, RaceData
from antlearn._panel.ridge import fit_ridge
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.steps import Clip, Part, RadialBasis
from antlearn._search.candidate import Candidate
from antlearn._selection import constants as selection
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import KERNEL_LEVELS, SubsetEvidence
from antlearn._selection.heuristics import rank
from antlearn._selection.items import Subset
from antlearn._selection.ranker import EvidenceRanker
from antlearn._types import Floats, Indices

#: The number of a kernel's centres in the search, at a gamma of 1; the factor on that for the
#: delivered model; and the most cells that the delivered model's features may take.
_CENTRES, _FINAL_CENTRES, _MOST_FEATURE_CELLS = 112, 2.5, 30_000_000
#: A centre of a delivered kernel is the mean of at least this many rows, and so is no single one.
_FEWEST_SHARING = 3
#: The steps of k-means that move the centres there.
_MEANS_STEPS = 3
#: A kernel takes no term to be further from its mean than so many standard deviations.
_KERNEL_LIMIT = 4.0
#: The most rows that the evidence is measured on.
_EVIDENCE_ROWS = 520
#: A centre is left out if the others explain all but this share of its variance.
_SPANNED = 3e-4


def fit_kernel(
    training: Training, terms: Indices, outcome: Outcome, level: float, rows: Indices | None = None
) -> Part:
    """Fit a linear model of RBF features. `level` is gamma times the terms' total variance."""
    rows, limit = training.rows if rows is None else rows, _KERNEL_LIMIT
    limits = training.encoder.limits[:, terms].clip(-limit, limit)
    points = training.numbers[:, terms][rows].clip(*limits)
    gamma = level / (points.var(axis=0).sum() or 1.0)
    centres = _centres(training, points, rows, level)
    # Cholesky's method with pivots leaves out the centres that the others nearly span.
    factor, order, count, _ = dpstrf(RadialBasis(centres, gamma)(centres), tol=_SPANNED)
    features = RadialBasis(centres[order[:count] - 1], gamma)
    # In this basis, a plain penalty on the slopes is that of a Gaussian process.
    basis = dtrtri(np.triu(factor[:count, :count]))[0]
    line = fit_ridge(features(points), outcome.take(rows), training.weights[rows], basis)
    return Part([Clip(limits), features, line])


def _centres(training: Training, points: Floats, rows: Indices, level: float) -> Floats:
    """Return the centres: in the search a sample of the rows, with enough of a rare class."""
    # A narrow kernel needs more centres, and one of a few terms needs fewer.
    count = round(_CENTRES * np.clip(level, 0.5, 4) ** 0.5 * min(points.shape[1] / 5, 1))

    def sample(size: int) -> Floats:
        if size >= len(rows):
            return points
        draw = partial(sample_rows, rows, training.target, size, training.seed)
        drawn = training.shared(f"{size} rows", draw) if rows is training.rows else draw()
        return points[np.searchsorted(rows, drawn)]

    if not training.is_final:
        return sample(count)
    affordable = max(_MOST_FEATURE_CELLS // len(rows), _CENTRES // 2)
    count = min(round(_FINAL_CENTRES * count), affordable)
    return _shared_centres(sample(20 * count), sample(count))


def _shared_centres(points: Floats, starts: Floats) -> Floats:
    """Move some points by k-means, so that each becomes the mean of several.

    One that is left with too few becomes the mean of the points that are nearest to it.
    """
    centres, is_lonely = starts.copy(), np.ones(len(starts), dtype=bool)
    for _ in range(_MEANS_STEPS if len(starts) < len(points) else 0):
        owners = _shifted_distances(points, centres).argmin(axis=1)
        counts = np.bincount(owners, minlength=len(centres))
        sums = np.array([np.bincount(owners, each, len(centres)) for each in points.T]).T
        is_lonely = counts < _FEWEST_SHARING
        centres[~is_lonely] = sums[~is_lonely] / counts[~is_lonely, None]
    distances, count = (
        _shifted_distances(centres[is_lonely], points),
        min(_FEWEST_SHARING, len(points)),
    )
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    centres[is_lonely] = points[nearest].mean(axis=1)
    return np.unique(centres, axis=0)


def _shifted_distances(points: Floats, others: Floats) -> Floats:
    """Return the squared distances, less a constant for each of `points`."""
    squares = np.square(others).sum(axis=1)
    return np.asarray(np.c_[points, np.ones(len(points))] @ np.c_[-2 * others, squares].T)


class KernelProposer(PanelProposer):
    """Guides ants by the evidence of a Gaussian process, on a sample of the rows."""

    def __init__(self, race: RaceData) -> None:
        super().__init__(race)
        training, target = self._training, self._training.target.without_outliers()
        table = EncodedTable(training.numbers.clip(-_KERNEL_LIMIT, _KERNEL_LIMIT), race.partition)
        rows = target.without_copies(training.rows)
        rows = sample_rows(rows, target, _EVIDENCE_ROWS, training.seed)
        self._evidence = SubsetEvidence.of_sample(table, target, rows, training.seed)
        self.levels = dict(selection.FIRST_LEVELS)

    def orders(self) -> dict[str, Indices]:
        pool = self.race.pool[rank(self.prior.belief[self.race.pool])[: selection.POOL_SIZE]]
        pool = np.union1d(pool, np.array(self.items.keep, dtype=np.intp))
        is_late = self.data.search.budget.is_late
        ranker = EvidenceRanker(self._evidence, self.items, self.prior, is_late)
        return {"kernel": ranker.eliminate_by_gradient(pool)}

    def best_start(self, subsets: Sequence[Subset]) -> Subset:
        wide, evidence = selection.FIRST_LEVELS, self._evidence
        narrow = wide | {"gamma": selection.NARROW_GAMMA}
        tried = [Candidate(each, levels) for each in subsets for levels in (wide, narrow)]
        best = evidence.tuned(tried[evidence.losses(tried).argmin()])
        self.levels = dict(best.params)
        return best.items

    def margins(self, subset: Subset) -> Floats:
        return self._cross_validated(fit_kernel, subset, self.levels["gamma"])

    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        has_classes = self.race.outcome.likelihood.classes is not None
        asked, found = [Candidate(each, self.levels) for each in subsets], []
        for nats, fold in self._evidence.predict(asked, probabilities=has_classes):
            expected = fold.outputs.get("predict_proba", fold.outputs["predict"][:, None])
            found.append(Measured(nats, fold.rows, expected))
        return found

    def _gains(self, partial: Subset) -> Floats:
        gains, pool = np.zeros(len(self.items)), np.sort(self._order[: selection.POOL_SIZE])
        [gains[pool]] = self._evidence.gains([Candidate(partial, self.levels)], pool)
        return gains


FAMILY = Family(fit_kernel, KernelProposer, "gamma", KERNEL_LEVELS["gamma"], obeys_directions=False)
