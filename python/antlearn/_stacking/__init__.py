"""Stacking: the estimators, their members, and the strategies that choose among them."""
