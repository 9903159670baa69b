"""The tuning constants of robust stacking. benches/stacking.py measures the method with them."""

from antlearn._search.settings import ColonySize

# The search (robust.py).

#: The defaults of `n_ants` and `max_iter`. On the benchmark's small tables, they are enough for the
#: ants to try every member of the default pool.
COLONY_SIZE = ColonySize(n_ants=16, max_iter=15)
#: The default of `max_estimators`. In the benchmark the ants keep about three members.
DEFAULT_MAX_ESTIMATORS = 6
#: Each member raises a stack's loss by this fraction, so that of two equally good stacks the
#: smaller one wins.
MEMBER_PENALTY = 0.001
#: A member's visibility says how strongly ants are drawn to it, apart from its pheromone trail.
#: Trained members are ranked by how well they would complement the best stack. The first has
#: visibility 1, and visibility falls by a factor of e over this many ranks.
VISIBILITY_DECAY = 3
#: The visibility of a member that is not trained yet, and so has no rank. It is above 0 so that
#: ants keep trying new members, and below 1 so that the most promising trained ones come first.
UNTRAINED_VISIBILITY = 0.3

# The calibration of the members' predictions (calibration.py).

#: Added to a probability before taking its log. It keeps the log finite, and stops the 0 of a
#: tree's leaf from counting as certainty. Saved models use it when they predict, so changing it
#: changes their predictions.
PROBABILITY_FLOOR = 0.01
#: The range of the factor on a member's standardised logits. At 0 the member is ignored, and a
#: negative factor would reverse its predictions.
SHARPNESS_BOUNDS = (0, 100)
#: The range of the factor on the log class frequencies. 1 adds them to a member that ignores them,
#: and -1 removes them from a member that includes them.
PRIOR_FACTOR_BOUNDS = (-1, 1)

# The default pool (pool.py, which also has each member's own parameters and cost estimate).

#: A member is left out if one fit would take more than about this many arithmetic operations,
#: which is a few seconds.
MAX_OPERATIONS_PER_FIT = 2e10
#: The `max_iter` of the support vector machines. One that needs more iterations has a C that is too
#: large for the data.
SVM_MAX_ITER = 100_000
#: The (C, gamma) of each RBF support vector machine. Gamma is divided by the total variance of the
#: columns, so that one list suits tables of any width.
SVM_C_AND_GAMMA = [(1, 0.25), (1, 1), (4, 3), (10, 0.1), (10, 1), (100, 0.3), (1000, 0.1)]
