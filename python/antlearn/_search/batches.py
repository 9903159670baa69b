"""How many candidates go into one call of an evaluator.

A search can stop, or write its checkpoint, only between calls. But each call has a cost, and at
its end workers wait for the slowest of them.
"""

import math
import time
from collections.abc import Iterator, Sequence

from antlearn._search.budget import Forecast
from antlearn._search.candidate import Candidate, Evaluation, EvaluationContext, as_evaluations

#: The most candidates for each worker. Their held-out predictions are all in memory at once.
_MOST = 128
#: How long a call should take. Starting joblib's workers costs far more than starting threads.
_NATIVE_SECONDS, _JOBLIB_SECONDS = 0.2, 1.0
#: The most that a batch grows from one call to the next, since later candidates may be slower.
_GROWTH = 8


class Batches:
    """Calls an evaluator with batches that suit its speed. The results do not depend on them."""

    def __init__(
        self, context: EvaluationContext, n_workers: int, forecast: Forecast, *, brief: bool
    ) -> None:
        """Set the first batch size. With `brief`, calls stay short, so a search can stop soon."""
        self._context, self._n_workers, self._forecast = context, n_workers, forecast
        self._per_worker = 1 if brief else _MOST
        self._seconds = _NATIVE_SECONDS if context.is_native else _JOBLIB_SECONDS
        self._adapts = brief and (context.is_native or n_workers > 1)

    def evaluate(self, candidates: Sequence[Candidate]) -> Iterator[Evaluation]:
        """Yield each candidate's result. A batch is evaluated when its first result is wanted."""
        done = 0
        while done < len(candidates):
            per_worker = 1 if self._forecast.is_timing else self._per_worker
            batch = candidates[done : done + per_worker * self._n_workers]
            started = time.perf_counter()
            results = as_evaluations(self._context.evaluator.evaluate(batch))
            each = (time.perf_counter() - started) / math.ceil(len(batch) / self._n_workers)
            if self._forecast.is_timing:
                self._forecast.add(each / self._context.n_fits / self._n_workers)
            if self._adapts:
                affordable = int(self._seconds / max(each, 1e-6))
                self._per_worker = max(1, min(affordable, _GROWTH * self._per_worker, _MOST))
            done += len(batch)
            yield from results
