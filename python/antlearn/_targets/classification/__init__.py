"""A target of labels."""
