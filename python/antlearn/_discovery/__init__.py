"""Which columns are real: their shapes, the evidence of a subset, and the walk of the ants."""
