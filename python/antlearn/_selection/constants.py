"""The tuning constants of robust selection, each with its reason.

They were set on the tasks of benches/svm_columns.py, with other seeds than those that the manual
reports. ``benches/ants.py --part svm`` measures what they are worth. The constants of the ants are
in rust/core/src/graph/subsets.rs.
"""

#: Marks this method's scores in a checkpoint. Change it whenever a stored score, loss or level
#: comes to mean something else.
METHOD = "evidence-2"

# Sizes

#: A subset of up to this many columns counts as small. Each such size is compared, forward
#: selection goes that far, and with no bound the ants of a slow model start there.
SMALL_SUBSET = 10
#: Each larger size is the previous one to this power, so that sizes thin out ever faster.
SIZE_POWER = 1.1
#: Ants look at most this many columns above the fewest allowed, and substitutes are judged among as
#: many. In a larger subset, what one column adds cannot be told from noise.
REACH = 24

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
#: The levels of C and gamma that the starting subsets are tuned from.
FIRST_LEVELS = {"C": 4.0, "gamma": 0.5}
#: A fine pattern in a few columns shows only to a narrow kernel, and tuning finds no slope that
#: leads there. So small subsets also start at this level of gamma.
NARROW_GAMMA = 4.0

# Starting subsets

#: Ants choose among this many of the best items by the heuristic, and those of least squares.
POOL_SIZE = 256
#: Forward selection evaluates this many of the items with the highest gains.
FORWARD_TRIES = 4
#: Elimination by the gradient: the step on the log of an item's weight, the share of items that
#: stay after each step, and the share of the weight that is spread evenly so that none dies early.
WEIGHT_STEP, WEIGHTS_KEPT, EVEN_SHARE = 0.7, 0.75, 0.2

# Held-out choice

#: The shares of `max_time` by which the ants, and then the held-out scores, must end.
ANT_TIME, HELD_OUT_TIME = 0.6, 0.9
#: The most settings of the parameters to try: for the best subset, and for all columns.
WINNER_SETTINGS, BASELINE_SETTINGS = 18, 7
#: A gain of fewer nats may well be chance. Tuned parameters must gain this much over the ants' own.
CLEAR_GAIN = 2.0
#: Beyond this many rows, the estimate allows ever less for the optimism that folds share.
FEW_ROWS = 100
#: The nats, divided by the root of the rows, that a smaller subset may lose against the best one.
#: For a panel with no bound that is about half a standard error of the loss. Breiman's whole one
#: loses over two points. Within any bound the columns are paid for, and only noise must stay out.
PANEL_TOLERANCE, BOUNDED_TOLERANCE = 0.35, 0.02
#: The same with no bound for an SVM or a wrapped estimator, whose score matters more than its size.
#: A panel's rule, with its smoothing, costs an SVM a point of accuracy, and a ridge two of R^2.
TOLERANCE = 0.1
#: A panel's size curve is smoothed over about so many sizes, among losses that differ by about so
#: many nats. That gains 0.7 points on up to 160 real rows, and 0.3 on more. On a hundred rows
#: it also lets in a noise column in about one fit of four.
NEARBY_SIZES, NOISY_NATS = 2, 8.0

# Substitutes

#: The number of rows that substitutes are judged on, and the most substitutes of a column.
SUBSTITUTE_ROWS, MOST_SUBSTITUTES = 400, 5
#: A substitute may lose this share of what the column added, or else this many nats.
SUBSTITUTE_SHARE_LOST, SUBSTITUTE_NATS_LOST = 0.15, 2.0
#: A column with at least this correlation is a near copy.
NEAR_COPY = 0.9
