"""The likelihoods of all kinds of target. Reading a saved panel needs them, and no more."""

from antlearn._targets.classification.likelihood import Binomial, Multinomial
from antlearn._targets.regression.likelihood import Squared
from antlearn._targets.survival.likelihood import Cox

LIKELIHOODS = (Binomial, Multinomial, Squared, Cox)
