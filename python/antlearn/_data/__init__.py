"""Users' tables and targets: checks, the schema, encoders, folds and samples."""
