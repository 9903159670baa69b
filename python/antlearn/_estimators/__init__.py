"""The public estimators. They check their input, run a search, and set attributes."""
