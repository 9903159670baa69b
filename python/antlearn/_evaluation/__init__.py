"""Evaluators: fitting models on folds, their held-out predictions, and the metrics of those."""
