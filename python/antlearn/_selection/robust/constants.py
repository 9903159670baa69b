"""The tuning constants of robust selection, each with its reason.

They were set on the tasks of benches/panel.py and benches/selection.py, with other seeds than
those that the manual reports. The constants of the ants are in rust/core/src/graph/panel.rs.
"""

#: Marks this method's scores in a checkpoint. Change it whenever a stored score, loss or level
#: comes to mean something else.
METHOD = "evidence-2"

# Sizes

#: Every size is compared up to this one, or up to twice this if the bounds end there.
EVERY_SIZE = 10
#: With no bound, the user's own estimator is fitted at this many sizes, and then at every other.
EVERY_SLOW_SIZE = 4
#: Past `EVERY_SIZE`, each size is a multiple of the last: by these factors, from these sizes on.
SIZE_STEPS = {0: 1.25, 45: 2, 1000: 5}
#: Ants look at most this many columns above the fewest allowed: under a bound, and with none. A
#: larger subset comes from a ranking, since a search could not tell its members from noise.
REACH_UNDER_BOUND, REACH = 40, 20

# The evidence

#: The most rows that the evidence uses, and the most of one part for the colony on all rows and
#: for those of the folds. The folds only judge the method, so they can do with a cheaper measure.
EVIDENCE_ROWS, PART_SIZE, FOLD_PART_SIZE = 2000, 700, 260
#: This divided by the number of rows is added to the noise. With less, a few dozen rows can be
#: fitted exactly by lucky columns.
LEAST_NOISE = 30.0
#: An item costs this many nats times the log of its rank by the heuristic. Among thousands of
#: columns and few rows, that keeps a lucky column from replacing a well-supported one.
RANK_PRICE = 1.5
#: Under `max_cost`, the nats that spending all of it costs, so that of equals the cheaper wins.
BUDGET_PRICE = 1.0
#: The levels that the starting subsets are tuned from.
FIRST_LEVELS = {"C": 4.0, "gamma": 0.5}
#: A fine pattern in a few columns shows only to a narrow kernel, and tuning finds no slope that
#: leads there. So this many of the smallest subsets also start at these levels.
N_NARROW, NARROW_LEVELS = 3, {"C": 4.0, "gamma": 4.0}
#: The level of an SVR's epsilon, until the held-out rows move it.
FIRST_EPSILON = 0.2

# Starting subsets

#: Ants choose among the best items by the heuristic, and a few that suit a first subset.
POOL_SIZE, POOL_ADDITIONS = 256, 32
#: The most items that a method adds one by one. Its order goes on with those of elimination.
MOST_STEPS = 12
#: Forward selection evaluates this many of the items with the highest gains.
FORWARD_TRIES = 4
#: Elimination by the gradient: the step on the log of an item's weight, the share of items that
#: stay after each step, and the share of the weight that is spread evenly so that none dies early.
WEIGHT_STEP, WEIGHTS_KEPT, EVEN_SHARE = 0.7, 0.75, 0.2
#: Elimination by extra trees: the trees of a step, and the share of columns that stay after it.
N_TREES, TREES_KEPT = 32, 0.6

# Ants

#: How many of the items that would suit a partial subset an ant can see.
N_VISIBLE = 64
#: The colony on all rows is shown the folds' best subsets in every iteration that this divides.
SHARE_EVERY = 6
#: Where the model itself scores the ants, the evidence first runs a search of this many ants and
#: iterations. With no bound, the model's ants start from subsets of about this size.
PROPOSING_ANTS, PROPOSING_ITERATIONS, START_SIZE = 16, 5, 8
#: Elimination by the importances of the user's estimator: the share of items that stay after each
#: fit, and how few end it.
IMPORTANCES_KEPT, FEWEST_FOR_IMPORTANCES = 0.45, 6

# Held-out choice

#: The shares of `max_time` by which the ants, and then the held-out scores, must end.
ANT_TIME, HELD_OUT_TIME = 0.6, 0.9
#: This many sources of subsets are tried at every size. A later one must first be the best at the
#: winning size so far, at half of it, or at twice it.
N_FULL_SOURCES = 2
#: About how many trials that makes for each size. Only the forecast of a long fit uses it.
TRIALS_A_SIZE = 3
#: The most settings of the parameters to try: for each of the best subsets, and for all columns.
FINALIST_SETTINGS, BASELINE_SETTINGS = (18, 7), 7
#: The nats that a parameter must gain to move one level from where the evidence put it. The price
#: grows with the square of the distance. A few folds alone would often move it by luck.
LEVEL_PRICES = {"C": 0.2, "gamma": 2.0}
#: With no bound, the nats for each row that doubling the columns must gain.
DOUBLING_PRICE = 0.005
#: The next four are in units of `Loss.noise`. With no bound, what keeping all columns must gain.
#: The price falls with the fourth power of the share that is kept: a model of nearly all columns
#: saves the user nothing, and one of a small share has already saved nearly all that it can.
ALL_COLUMNS_PRICE = 0.8
#: Under a bound, what halving a panel must gain. One of fewer than `SMALL_PANEL` columns nearly
#: always gains from one more, which noisy held-out losses often fail to show.
PANEL_BONUS, SMALL_PANEL = 1.1, 10
#: A trial is dropped after one of its first `RACE_FOLDS` folds if it is this far behind the best of
#: its size, which is about two standard errors.
RACE_FOLDS, RACE_MARGIN = 2, 1.0
#: The sizes whose loss is this near to the winner's also try the winner's parameters.
NEAR = 4.0
#: For classes and for amounts: an error below this share of a trivial model's is hardly a gain.
LEAST_ERROR = (0.1, 0.002)
#: A scorer of unknown scale is taken to end this share of its observed range above its best score.
HEADROOM = 0.25

# Substitutes

#: The rows that substitutes are judged on, and the most substitutes of a column.
SUBSTITUTE_ROWS, MOST_SUBSTITUTES = 400, 5
#: A substitute may lose this share of what the column added, or else this many nats.
SUBSTITUTE_SHARE_LOST, SUBSTITUTE_NATS_LOST = 0.15, 2.0
#: Among more chosen columns than this, the loss of any one is too small to measure. A substitute
#: must then be a near copy, which is a column with at least this correlation.
MOST_JUDGED, NEAR_COPY = 20, 0.9
