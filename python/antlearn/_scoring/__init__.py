"""Scoring rows that a model never saw: metrics, estimates, intervals and decisions."""
