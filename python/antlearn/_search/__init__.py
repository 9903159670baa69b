"""What the searches of all estimators share: options, time budget, history and checkpoint."""
