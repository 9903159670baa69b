"""What a fit changes for the whole process, and puts back. Fits may overlap in threads."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _Fits:
    """Counts the running fits. The first saves the process's settings, and the last restores them.

    If each fit did so for itself, one would save what another had just changed. That also holds for
    the warning filters that scikit-learn sets and restores in nearly every call.
    """

    def __init__(self) -> None:
        self._lock, self._count, self._restore = threading.Lock(), 0, ExitStack()
        self._first: int | None = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._count:
                self._restore.enter_context(warnings.catch_warnings())
                self._restore.enter_context(_libraries("blas").limit(limits=1))
                self._first = threading.get_ident()
            self._count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._count -= 1
            if self._count:
                return
            # From 3.8 on, threadpoolctl ignores every thread but the one that limited OpenBLAS.
            for library in _libraries("blas").lib_controllers:
                if self._first != threading.get_ident() and hasattr(
                    library, "clear_controlling_thread"
                ):
                    library.clear_controlling_thread(force=True)
            self._restore.close()


_FITS = _Fits()


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, and leave the process as it was found.

    The workers are then the only parallelism, and sums round alike on any number of them.
    """
    with _FITS, one_openmp_thread():
        yield


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """Hold OpenMP to one thread. Unlike the limit on BLAS, this affects only the calling thread."""
    with _libraries("openmp").limit(limits=1):
        yield


@cache
def _libraries(kind: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=kind)
