"""Fitting the user's own estimators on subsets of the columns."""
