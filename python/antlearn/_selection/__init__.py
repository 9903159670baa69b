"""Choosing columns for any model: proposers, trials on held-out rows, and the size curve."""
