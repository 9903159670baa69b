"""Subsets for tables, such as spectra, in which y follows small differences between columns.

The evidence cannot see such a difference, and a machine on the columns as they are would need a C
that no solver can afford. Least squares finds the columns, and the machine gets them whitened.
"""

import numpy as np

from antlearn._selection import constants
from antlearn._selection.item_evidence import ItemEvidence
from antlearn._selection.items import Items
from antlearn._selection.least_squares import COLLINEAR, first_columns
from antlearn._selection.prior import Prior, joined
from antlearn._selection.proposer import Source
from antlearn._svm.whitening import WHITEN
from antlearn._types import Floats


def whitened_source(evidence: ItemEvidence, items: Items, prior: Prior) -> Source:
    """It offers no size unless the slopes of least squares nearly cancel."""
    table, rows = evidence.table, evidence.evidence.rows
    columns = first_columns(evidence, items, prior, least_left=COLLINEAR)
    front = joined(table.partition.owners[columns])
    is_needed = _slopes_cancel(table.numbers[:, columns][rows], evidence.evidence.targets)
    return Source(
        "whitened",
        joined(front, prior.ranking),
        handicap=constants.CLEAR_GAIN,
        largest=max(items.size(tuple(front.tolist())), items.smallest) if is_needed else 0,
        levels=constants.WHITENED_LEVELS | {WHITEN: True},
    )


def _slopes_cancel(X: Floats, targets: Floats) -> bool:
    X = X - X.mean(axis=0)
    slopes = np.linalg.lstsq(X, targets)[0]
    each_alone = np.square(X).sum(axis=0) @ np.square(slopes).sum(axis=1)
    return bool(each_alone > constants.CANCELLING * np.square(X @ slopes).sum())
