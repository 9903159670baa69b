"""A fitted panel as plain data. Nothing here imports scikit-learn or SciPy, so it loads quickly."""
