"""The likelihoods of all kinds of target, which a saved panel loads without the tasks."""

from antlearn._targets.classification.likelihood import Binomial, Multinomial
from antlearn._targets.regression.likelihood import Squared
from antlearn._targets.survival.likelihood import Cox

LIKELIHOODS = (Binomial, Multinomial, Squared, Cox)
