"""A numeric target."""
