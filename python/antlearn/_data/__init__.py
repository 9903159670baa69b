"""Users' tables: checks, column types and encoding."""
