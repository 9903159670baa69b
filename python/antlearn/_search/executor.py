"""Spreading work over threads, processes or Dask, and keeping Ctrl-C working meanwhile."""

import contextvars
import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from antlearn._data.checks import check_integer
from antlearn._errors import OptionError
from antlearn._search.failures import IN_A_WORKER, without_frames
from antlearn._search.process import one_openmp_thread, one_thread

T = TypeVar("T")


def count_workers(n_jobs: int | None) -> int:
    if n_jobs is not None and check_integer("n_jobs", n_jobs, -1024, 1024) == 0:
        raise OptionError("`n_jobs=0` has no meaning: use 1, more, or -1 for all cores")
    return int(effective_n_jobs(n_jobs))


def count_threads(n_jobs: int | None) -> int:
    """Return the number of threads for native work here. A cluster's `n_jobs` may be higher."""
    return min(count_workers(n_jobs), os.cpu_count() or 1)


def _cluster() -> Any:
    """Return the Dask client inside ``joblib.parallel_config("dask")``, and else None."""
    return getattr(get_active_backend()[0], "client", None)


def wait_for(future: Future[T]) -> T:
    """Return a future's result. It waits in short steps, since Ctrl-C ends no wait on Windows."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def interruptibly(function: Callable[..., T], *args: Any) -> T:
    """Call a function on a thread of its own, so that Ctrl-C works while it runs.

    Python runs no signal handler inside a compiled fit. After Ctrl-C the call is abandoned, and
    runs to its end in the background.
    """
    outcome: Future[T] = Future()
    config = get_config()

    def work() -> None:
        try:
            # Both of these settings belong to a thread.
            with one_openmp_thread(), config_context(**config):
                outcome.set_result(function(*args))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return wait_for(outcome)


class Executor:
    """Spreads work over `n_jobs`: native code on threads, and the rest on joblib's backend."""

    def __init__(self, n_jobs: int | None) -> None:
        count_workers(n_jobs)
        self._n_jobs = n_jobs
        #: By id, each object sent to a cluster and its future. A held object's id is not reused.
        self._sent: dict[int, tuple[Any, Any]] = {}

    @property
    def is_remote(self) -> bool:
        """Whether `map` sends its jobs to a Dask cluster."""
        return _cluster() is not None

    @contextmanager
    def threads(self) -> Iterator[Callable[..., Future[Any]]]:
        """Give a function that starts a call on a thread. After Ctrl-C, no further call starts."""

        def work(function: Callable[..., T], *args: Any) -> T:
            with one_openmp_thread():
                return function(*args)

        pool = ThreadPoolExecutor(count_threads(self._n_jobs))
        try:
            yield lambda *call: pool.submit(contextvars.copy_context().run, work, *call)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def map_on_threads(self, function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        """Map a function on threads, for work that is mostly native and stays in this process."""
        if count_threads(self._n_jobs) == 1:
            return list(map(function, *arguments))
        with self.threads() as start:
            futures = [start(function, *each) for each in zip(*arguments, strict=True)]
            return [wait_for(each) for each in futures]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._n_jobs,)

    def map(
        self, function: Callable[..., T], shared: tuple[Any, ...], jobs: Iterable[Any]
    ) -> Generator[T, None, None]:
        """Yield ``function(*shared, job)`` for each job, in order, as they finish."""
        client = _cluster()
        if count_workers(self._n_jobs) == 1:
            yield from (interruptibly(function, *shared, job) for job in jobs)
            return
        if not (jobs := list(jobs)):
            return
        if client is not None:
            shared = tuple(self._send(client, each) for each in shared)
        run = _single_threaded if client is None else _on_cluster
        calls = (delayed(run)(function, *shared, job) for job in jobs)
        if not getattr(get_active_backend()[0], "supports_return_generator", False):
            yield from Parallel(self._n_jobs, batch_size=1)(calls)
            return
        results = Parallel(self._n_jobs, return_as="generator", batch_size=1)(calls)
        try:
            # Not `yield from`, which would close `results` before the filter below is on.
            for result in results:  # noqa: UP028
                yield result
        finally:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*tasks.*(cancelled|not used)")
                results.close()

    def _send(self, client: Any, value: Any) -> Any:
        """Put a value on the cluster once. joblib would send it again with every batch."""
        _, future = self._sent.get(id(value), (None, None))
        if future is None or future.client is not client or future.status == "cancelled":
            # As a task, and not scattered, so that the scheduler can restore it if workers die.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = client.submit(_Opaque(value).open, pure=False)
            self._sent[id(value)] = value, future
        return future


class _Opaque:
    """Hides a value from Dask, which would look for tasks inside its lists and dataclasses."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def open(self) -> Any:
        return self._value


def _single_threaded(function: Callable[..., T], *args: Any) -> T:
    token = IN_A_WORKER.set(True)
    try:
        # A forest would otherwise send each of its trees back to the cluster.
        with one_thread(), parallel_config("sequential"):
            return function(*args)
    except Exception as error:
        raise without_frames(error) from None
    finally:
        IN_A_WORKER.reset(token)


def _on_cluster(function: Callable[..., T], *args: Any) -> T:
    """Call a function on one thread, after fetching any arguments that are still Dask futures.

    If a cluster has just shrunk to one worker, joblib makes the call in this process, and passes
    the bare futures.
    """
    from distributed import Future as Remote

    return _single_threaded(
        function, *(each.result() if isinstance(each, Remote) else each for each in args)
    )
