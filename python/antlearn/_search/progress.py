"""The line on standard error that says which stage of a long fit is running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[type-arg]
    """A progress bar without two of tqdm's side effects on the process.

    tqdm's own lock would fix the start method of multiprocessing, and its monitor never ends.
    """

    _lock, monitor_interval = threading.RLock(), 0


@contextmanager
def stage(name: str, verbose: object, total: int | None = None) -> Iterator[_Bar]:
    """Show a stage's name and its time so far if `verbose`, and with a `total` a bar of steps."""
    layout, done = None if total else "{desc}: {elapsed}", threading.Event()
    with _Bar(total=total, desc=name, bar_format=layout, leave=False, disable=not verbose) as bar:

        def tick() -> None:
            while not done.wait(1):
                bar.refresh()

        if verbose:
            threading.Thread(target=tick, daemon=True).start()
        try:
            yield bar
        finally:
            done.set()
