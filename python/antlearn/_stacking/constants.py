"""The tuning constants of robust stacking. benches/stacking.py measures the method with them."""

from antlearn._search.settings import ColonySize

#: Marks this method's scores and predictions in a checkpoint. Change it whenever a stored one comes
#: to mean something else, as it does when a member of the default pool changes.
METHOD = "race-4"

# The search (robust.py).

#: The defaults of `n_ants` and `max_iter`. Each iteration tries half as many members as it has
#: ants, so these reach all of a pool of a hundred.
COLONY_SIZE = ColonySize(n_ants=16, max_iter=12)
#: The defaults of `max_estimators` and `max_samples`.
DEFAULT_MAX_ESTIMATORS, DEFAULT_MAX_SAMPLES = 6, 4000
#: Each member must lower a stack's loss by this share, plus the loss of this many rows.
MEMBER_PRICE, MEMBER_PRICE_IN_ROWS = 0.0005, 0.15
#: The share of `max_time` by which the first round of the race must end.
FIRST_ROUND_TIME = 0.7
#: For the estimate, each fold's choice also scores this many single members by the user's metric.
SINGLES_TO_RESCORE = 5
#: With at most so many rows and folds, the estimate of a classifier fits each finished member again
#: without each pair of folds. benches/truth.py measures the optimism, in its case of noise.
NESTED_ROWS, NESTED_FOLDS = 100, 10
#: If the table is more than this many doublings of the sample, the estimate fits the members again.
DOUBLINGS_TO_REFIT = 3

# The weights (shortlist.py and blends.py).

#: Putting all weight on one member costs the loss of `HEAPING_PENALTIES` rows, interpolated between
#: tables of `HEAPING_ROWS` rows. Where one member really is far ahead, more rows can show it.
HEAPING_ROWS, HEAPING_PENALTIES = (500, 2000), (64, 24)
#: That penalty in regression, where a poor member blurs the average and no power sharpens it again.
REGRESSION_HEAPING_PENALTY = 16
#: Two members count as one in that penalty if their predictions differ by less than about this
#: share of the best member's loss.
ALIKE = 0.03
#: Added to a probability that sets how much an error counts, so that no single row decides.
LEAST_PROBABILITY = 0.01
#: How firmly the power that sharpens an average of probabilities is held to 1, in rows.
POWER_PULL = 20

# The race (race.py). Costs are in fits of a default random forest on one fold.

#: In a pool of at most this many members, all are finished.
FEW_MEMBERS = 12
#: The default pool may spend `BUDGETS` on each fold, interpolated between tables of `BUDGET_ROWS`
#: rows. With few rows, every fit is quick, and one fold says little. The user's members are free.
BUDGET_ROWS, BUDGETS = (700, 1500), (7.0, 2.7)
#: The budget grows by this share each time the rows double beyond the sample, as final fits do.
BUDGET_FOR_A_DOUBLING = 0.5
#: How often in a round the best of the running members gets more folds.
STEPS_A_ROUND = 4
#: The standard errors that are added to a member's gain, when that is judged from a few folds.
OPTIMISM = 1.0
#: To go on, a member must be able to remove this share of the loss, and this much more for each
#: unit that it would cost.
LEAST_GAIN, GAIN_FOR_A_FOREST = 0.002, 0.0007
#: A member that costs more than this for a fold gets a second fold before it gets the rest.
COSTLY = 0.15
#: A member is never tried if its tags' best merits, multiplied, are below this. A merit is the loss
#: of the best average over that of a member.
HOPELESS = 0.2

# The calibration of the members' predictions (out_of_fold.py).

#: Added to a probability before taking its log. It keeps the log finite, and stops the 0 of a
#: tree's leaf from counting as certainty.
PROBABILITY_FLOOR = 0.002

# The default pool (pool.py, and pool_learners.py, which has each learner's own parameters).

#: A member is left out if one fold would cost more than this many fits of a random forest.
MOST_COST = 4.0
#: With more columns, ranks and whitening cost too much, and whitening has too few rows to go by.
MOST_RESHAPED_COLUMNS = 300
#: Members on chosen columns are offered from this many columns, and tried first from `WIDE`. Their
#: costs assume that `CHOSEN_COLUMNS` are chosen.
FEWEST_COLUMNS_TO_CHOOSE, WIDE, CHOSEN_COLUMNS = 15, 100, 12
#: The (C, gamma) of the RBF machines, on columns of total variance 1, and the pair that goes first.
SVM_C_AND_GAMMA = [(1, 0.25), (1, 1), (4, 1), (4, 3), (10, 0.1), (20, 1), (100, 0.3), (1000, 0.1)]
FIRST_SVM = (4, 1)
#: The `max_iter` of the machines. One that needs more has a C that is too large for the data.
SVM_MAX_ITER = 300_000
#: The name, depth and learning rate of the native trees, and the name and gamma of the kernels.
TREES = [("trees", 4, 0.05), ("trees_shallow", 2, 0.1), ("trees_deep", 6, 0.1)]
KERNELS = [("kernel_wide", 0.25), ("kernel", 1.0)]
#: Boosted trees average this many models. With fewer, the folds would underrate the final fit.
TREE_MODELS = 5
#: On a large table, the linear and tree families get about this many times the sample's rows.
MORE_ROWS = 3
#: With more terms than this, a few trees first pick this many for the rest to use.
MOST_TREE_TERMS = 200
#: With fewer rows, the deep network learns less than the small one, at ten times the cost.
FEWEST_NETWORK_ROWS = 1000
#: The most rows of the final fit, for the learners whose time grows much faster than the rows.
MOST_SVM_ROWS, MOST_NEIGHBOUR_ROWS, MOST_NETWORK_ROWS = 10_000, 50_000, 15_000
#: A forest's final fit gets as many rows as it can grow from in about this much memory.
FOREST_BYTES = 300_000_000

# The work that the default pool's members share (member_fits.py).

#: The steps of preprocessing that are fitted once for each fold, and the memory for their output.
SHARED_STEPS = {"encoded", "clipped", "ranks", "whitened", "stretched", "chosen", "unit"}
SHARED_BYTES = 200_000_000
#: The fewest and the most folds at which the mean of a member's fold fits replaces its final fit.
AVERAGED_FOLDS = 3, 10
#: The megabytes of kernel cache for one support vector machine.
SVM_CACHE_SIZE = 200
