"""Feature selection: the estimators, and the strategies that they share."""
