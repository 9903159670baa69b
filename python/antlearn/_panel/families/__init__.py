"""The table of a panel's families. Each name is a module here that defines a ``FAMILY``.

This file imports nothing, so that ``antlearn --help`` can list the names at once.
"""

#: The steadiest family is first. Its starts serve them all, and the others must clearly beat it.
FAMILY_NAMES = ("linear", "additive", "trees", "kernel", "points")
