"""The colonies, and what passes between them and an evaluator."""
