from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Bounds",
    "Colony",
    "Engine",
    "EvidenceEngine",
    "EvidenceRows",
    "InclusionColony",
    "Plan",
    "Posterior",
    "boost",
    "concordance",
    "fit_c45",
    "fit_model_tree",
    "fit_one_r",
    "fit_part",
    "predict_c45",
    "predict_kstar",
    "predict_model_tree",
    "predict_part",
    "predict_trees",
    "relief",
    "run_colonies",
    "solve_ridge",
    "vector_paths",
]

_Floats: TypeAlias = NDArray[np.float64]
_Positions: TypeAlias = NDArray[np.int64]
_Arrays: TypeAlias = dict[str, NDArray[Any]]
_Candidate: TypeAlias = tuple[list[int], list[int]]
_Evaluation: TypeAlias = tuple[float, Sequence[float] | None]

@final
class Bounds:
    def __new__(cls, widths: Sequence[int], keep: Sequence[int], low: int, high: int) -> Self: ...
    def with_budget(self, costs: Sequence[float], max_cost: float) -> Bounds: ...
    def ladder(self) -> list[int]: ...
    def tops(self, ranking: Sequence[int], sizes: Sequence[int]) -> list[list[int]]: ...

@final
class Colony:
    def __new__(cls, state: str) -> Self: ...
    def __getnewargs__(self) -> tuple[str]: ...
    @staticmethod
    def features(
        bounds: Bounds,
        heuristic: Sequence[float],
        tables: Sequence[tuple[int, bool]],
        start: Sequence[_Candidate],
        n_ants: int,
        alpha: float,
        beta: float,
        evaporation: float,
        classic: bool,
        seed: int,
    ) -> Colony: ...
    @staticmethod
    def subsets(
        bounds: Bounds,
        sizes: Sequence[int],
        heuristic: Sequence[float],
        tables: Sequence[tuple[int, bool]],
        n_ants: int,
        evaporation: float,
        seed: int,
    ) -> Colony: ...
    @staticmethod
    def classifiers(
        heuristic: Sequence[float],
        n_meta: int,
        max_items: int,
        n_ants: int,
        evaporation: float,
        reward: float,
        seed: int,
    ) -> Colony: ...
    def ask(self) -> list[_Candidate]: ...
    def tell(self, results: Sequence[_Evaluation]) -> None: ...
    def propose(self, candidates: Sequence[_Candidate]) -> None: ...
    def partial_subsets(self) -> list[_Candidate]: ...
    def set_visibility(self, partial: Sequence[int], suited: Sequence[int]) -> None: ...
    def best_of_each_size(self) -> list[_Candidate | None]: ...
    def best(self) -> tuple[_Candidate, float] | None: ...
    def iteration(self) -> int: ...
    def n_evaluations(self) -> int: ...
    def trails(self) -> _Floats: ...
    def level_trails(self) -> list[list[float]]: ...
    def probabilities(self, chosen: Sequence[int]) -> list[float]: ...

@final
class Plan:
    def __new__(
        cls,
        classes: Sequence[int],
        splits: Sequence[tuple[Sequence[int], Sequence[float], Sequence[int]]],
        one_vs_rest: bool,
    ) -> Self: ...
    @staticmethod
    def regression(
        targets: Sequence[float],
        splits: Sequence[tuple[Sequence[int], Sequence[float], Sequence[int]]],
    ) -> Plan: ...

@final
class Engine:
    def __new__(cls, n_threads: int, cache_bytes: int) -> Self: ...
    def cross_validate(
        self,
        x: _Floats,
        plan: Plan,
        trials: Sequence[tuple[Sequence[int], float, float, float]],
        weigh: bool,
        max_steps: int,
    ) -> list[tuple[NDArray[np.intp], _Floats, _Floats, _Floats] | str]: ...

@final
class InclusionColony:
    def __new__(
        cls,
        owners: Sequence[Sequence[int]],
        starts: Sequence[Sequence[int]],
        least_pace: float,
        seed: int,
    ) -> Self: ...
    def run(self, evaluator: object, max_iter: int, tolerance: float) -> None: ...
    def error(self) -> float: ...
    def history(self) -> _Floats: ...
    def samples(self) -> list[tuple[list[int], float]]: ...

@final
class Posterior:
    def __new__(
        cls,
        regressions: Sequence[tuple[_Floats, _Floats]],
        owners: Sequence[Sequence[int]],
        of_items: Sequence[float],
        of_further: Sequence[float],
        of_twos: _Floats,
    ) -> Self: ...
    def log_odds(self, subsets: Sequence[Sequence[int]]) -> _Floats: ...

@final
class EvidenceRows:
    def __new__(cls, parts: Sequence[tuple[Sequence[int], _Floats, Sequence[float]]]) -> Self: ...

@final
class EvidenceEngine:
    def __new__(cls, n_threads: int) -> Self: ...
    def evaluate(
        self,
        x: _Floats,
        rows: EvidenceRows,
        trials: Sequence[tuple[Sequence[int], Sequence[float], float, Sequence[int]]],
    ) -> list[tuple[float, _Floats, _Floats] | str]: ...

def fit_one_r(
    x: _Floats, arities: Sequence[int], classes: _Positions, min_bucket: int
) -> tuple[int, list[float], list[int]]: ...
def fit_c45(
    x: _Floats,
    arities: Sequence[int],
    classes: _Positions,
    weights: _Floats,
    settings: tuple[int, float, float],
    prune: bool,
) -> _Arrays: ...
def predict_c45(tree: _Arrays, x: _Floats) -> _Floats: ...
def fit_part(
    x: _Floats,
    arities: Sequence[int],
    classes: _Positions,
    weights: _Floats,
    settings: tuple[int, float, float],
) -> _Arrays: ...
def predict_part(rules: _Arrays, x: _Floats) -> _Floats: ...
def predict_kstar(
    train: _Floats, arities: Sequence[int], classes: _Positions, blend: float, x: _Floats
) -> _Floats: ...
def fit_model_tree(
    x: _Floats, members: NDArray[np.bool_], min_split: int, smoothing: float
) -> _Arrays: ...
def predict_model_tree(tree: _Arrays, x: _Floats) -> _Floats: ...
def predict_trees(
    x: _Floats,
    split_columns: NDArray[np.intp],
    thresholds: _Floats,
    leaves: NDArray[np.float32],
    shape: tuple[int, int],
) -> _Floats: ...
def boost(
    table: tuple[NDArray[np.uint8], int, NDArray[np.int8]],
    rows: tuple[str, _Floats, _Floats, _Floats],
    settings: tuple[int, float, int, int, float, float],
    jobs: Sequence[tuple[Sequence[int], NDArray[np.intp], NDArray[np.intp], int]],
    n_threads: int,
) -> list[tuple[Any, ...]]: ...
def solve_ridge(
    features: NDArray[np.float32],
    rows: tuple[str, _Floats, _Floats],
    penalty: tuple[_Floats, _Floats],
    start: _Floats,
    least_gain: float,
) -> list[_Floats]: ...
def concordance(
    ranks: _Floats, risks: _Floats, event_weights: _Floats, weights: _Floats
) -> float: ...
def relief(
    x: _Floats,
    scales: _Floats,
    rows: Sequence[int],
    classes: Sequence[int],
    n_neighbors: int,
    n_anchors: int,
    n_threads: int,
) -> _Floats: ...
def run_colonies(
    colonies: Sequence[Colony], driver: object, max_iter: int, patience: int | None
) -> Literal["max_iter", "stagnation", "requested"]: ...
def vector_paths() -> list[str]: ...
