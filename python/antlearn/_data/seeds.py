"""A seed of its own for each use of `random_state`.

Two steps that shuffle the same rows with the same seed get the same order. A sample would then be
the test rows of the first folds, and leave the others empty.
"""

import zlib

import numpy as np


def stream(seed: int, use: str, fold: int = -1) -> int:
    """The seed for one use, and one fold. The folds themselves are shuffled by `seed`."""
    entropy = [seed, zlib.crc32(use.encode()), fold + 1]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)
