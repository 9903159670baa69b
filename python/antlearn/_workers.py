"""Spreading work through joblib."""

import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from antlearn._checks import check_integer

T = TypeVar("T")


def count_workers(n_jobs: int | None) -> int:
    if n_jobs is not None and check_integer("n_jobs", n_jobs, -1024, 1024) == 0:
        raise ValueError("n_jobs=0 has no meaning: use 1, more, or -1 for all cores")
    return int(effective_n_jobs(n_jobs))


def one_thread() -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to one thread.

    The workers are then the only parallelism, and sums round alike on any number of them.
    """
    limit: AbstractContextManager[object] = _controller().limit(limits=1)
    return limit


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def spread(
    function: Callable[..., T], shared: Any, tasks: Iterable[Any], n_jobs: int | None
) -> Generator[T, None, None]:
    """Yield ``function(shared, task)`` for each task, in order, as they finish."""
    if count_workers(n_jobs) == 1:
        yield from (function(shared, task) for task in tasks)
        return
    calls = (delayed(_alone)(function, shared, task) for task in tasks)
    results = Parallel(n_jobs, return_as="generator", batch_size=1)(calls)
    try:
        # Not `yield from`, which would close `results` before the filter below is on.
        for result in results:  # noqa: UP028
            yield result
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*tasks.*(cancelled|not used)")
            results.close()


def _alone(function: Callable[..., T], shared: Any, task: Any) -> T:
    with one_thread():
        return function(shared, task)
