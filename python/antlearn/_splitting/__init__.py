"""Which rows a search works on: folds, samples, and what would make their scores false."""
