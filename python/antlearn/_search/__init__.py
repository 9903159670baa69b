"""The search driver that all estimators share: options, budget, progress and history."""
