"""What the race knows of a member before it is fitted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from antlearn._types import Estimator
from antlearn._wrapped.fitting import last_step


@dataclass(frozen=True)
class Traits:
    #: Members that share a tag are related, and what one scores says something of the others.
    #: The first tag is the group of the learner, such as "forest".
    tags: tuple[str, ...]
    #: The work of one fold, and of the final fit, in fits of a default random forest.
    cost: float = 0.0
    refit_cost: float = 0.0
    #: The work for one fold of preprocessing that members share, by its name.
    shared_costs: Mapping[str, float] = field(default_factory=dict)
    #: Whether it is tried before anything is known of the table.
    is_first: bool = False
    #: Whether it is finished at the start. One fold often hides that it is the best.
    is_anchor: bool = False
    #: Whether it is of the robust default pool. There, steps of equal name are equal, and an RBF
    #: machine runs on the native engine.
    is_ours: bool = False
    #: Whether to hide its warnings. A user cannot act on those of any default pool.
    is_quiet: bool = False
    #: Its final fit takes a sample if the table has more rows than this.
    most_rows: float = math.inf
    #: Whether its folds may learn from more rows than the sample's, since its cost is linear.
    takes_more_rows: bool = False
    #: Whether the mean of its folds' fits may take the place of a final fit.
    is_averaged: bool = False


def unknown_traits(member: Estimator, *, is_extra: bool = False) -> Traits:
    """For the user's own. Nothing says what it costs, and one that was added is always finished."""
    return Traits((type(last_step(member)).__name__,), is_first=is_extra, is_anchor=is_extra)
