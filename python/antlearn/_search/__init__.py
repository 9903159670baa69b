"""The colonies, and what surrounds them: options, workers, time limit, history and checkpoint."""
