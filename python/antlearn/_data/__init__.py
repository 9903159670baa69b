"""Users' data: checks, column types, encoding and folds."""
