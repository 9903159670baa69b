"""Saved models, their migrations, and exports."""
