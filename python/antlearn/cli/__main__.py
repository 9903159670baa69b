"""Runs the command as ``python -m antlearn.cli``."""

import sys

from antlearn.cli import main

if __name__ == "__main__":
    sys.exit(main())
