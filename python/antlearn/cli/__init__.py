"""The ``antlearn`` command."""

from antlearn.cli._main import main

__all__ = ["main"]
