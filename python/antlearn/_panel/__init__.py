"""Panels: a few columns, with a formula, trees, a kernel or a blend of them."""
