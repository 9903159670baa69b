"""Parameter spaces, as tables of levels."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from numbers import Real
from typing import Any

import numpy as np

#: The number of levels that stand for a distribution.
_QUANTILES = 16


class Space:
    """The levels of each parameter. A setting is a position among the levels of each."""

    def __init__(self, param_space: Mapping[str, Any] | None) -> None:
        if not isinstance(param_space, Mapping | None):
            raise TypeError(f"param_space must be a dict of levels, got {param_space!r}")
        self.levels = {name: _levels(name, given) for name, given in (param_space or {}).items()}

    def tables(self) -> list[tuple[int, bool]]:
        """Return, for each parameter, the number of its levels and whether they are ordered."""
        return [(len(levels), _is_ordered(levels)) for levels in self.levels.values()]

    def values(self, chosen: Sequence[int]) -> dict[str, Any]:
        return {name: self.levels[name][at] for name, at in zip(self.levels, chosen, strict=True)}

    def spread(self, count: int) -> list[tuple[int, ...]]:
        """Return every setting if there are at most `count`, and else that many, spread evenly."""
        sizes = [len(levels) for levels in self.levels.values()]
        if prod(sizes) <= count:
            return list(product(*map(range, sizes)))
        # A lattice: the first table is cut into equal steps, and the others advance by irrational
        # ones, so that no two parameters move together.
        steps = [1 / count, *(np.sqrt(2 + 3 * at) + 0.2 for at in range(len(sizes) - 1))]
        points = (np.arange(count)[:, None] + 0.5) * steps % 1 * sizes
        return list(dict.fromkeys(map(tuple, points.astype(int).tolist())))

    def central_and_spread(self, count: int) -> list[tuple[int, ...]]:
        """Return the central setting and then `spread`. Unordered levels give their first."""
        central = tuple((size - 1) // 2 if ordered else 0 for size, ordered in self.tables())
        return list(dict.fromkeys([central, *self.spread(count)]))

    def neighbours(self, chosen: Sequence[int], *, far: bool) -> list[tuple[int, ...]]:
        """Return the settings one step away in one parameter: a level, or a quarter if `far`.

        With `far`, steps also trade the first parameter against the second. Such pairs, like C and
        gamma, often have a narrow valley between them that no step in one alone can follow.
        """
        found = []
        if far and [ordered for _, ordered in self.tables()[:2]] == [True, True]:
            (n_first, _), (n_second, _), *_ = self.tables()
            for sign in (1, -1):
                first, second = chosen[0] + sign * max(1, n_first // 4), chosen[1] - sign
                if 0 <= first < n_first and 0 <= second < n_second:
                    found.append((first, second, *chosen[2:]))
        for table, (size, ordered) in enumerate(self.tables()):
            at, step = chosen[table], max(1, size // 4) if far else 1
            others = [max(at - step, 0), min(at + step, size - 1)] if ordered else range(size)
            found += [(*chosen[:table], to, *chosen[table + 1 :]) for to in others if to != at]
        return found

    def positions(self, params: Mapping[str, Any]) -> list[int]:
        found = []
        for name, levels in self.levels.items():
            if name not in params or (at := _find(params[name], levels)) is None:
                raise ValueError(f"{dict(params)} needs one of the levels {levels} for {name!r}")
            found.append(at)
        return found


def _find(value: Any, levels: list[Any]) -> int | None:
    # By identity first, since a level may be an array, or 1 beside 1.0.
    same = [at for at, level in enumerate(levels) if level is value]
    equal = (at for at, level in enumerate(levels) if np.array_equal(level, value))
    return same[0] if same else next(equal, None)


def _levels(name: str, given: Any) -> list[Any]:
    if hasattr(given, "ppf"):
        # Equally likely slices, so that uniform trails draw from the distribution itself.
        points = np.unique(given.ppf((np.arange(_QUANTILES) + 0.5) / _QUANTILES))
        if not np.isfinite(points).all():
            raise ValueError(f"the distribution of {name!r} has no finite quantiles")
        return list(points.astype(int if hasattr(given, "pmf") else float).tolist())
    # A set is refused because its order, and so the search, would differ from run to run.
    if isinstance(given, str | set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise TypeError(
            f"param_space[{name!r}]={given!r} must be a list of levels or a scipy distribution"
        )
    levels = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if not levels:
        raise ValueError(f"param_space[{name!r}] has no levels")
    return list(levels)


def _is_ordered(levels: list[Any]) -> bool:
    numbers = all(isinstance(level, Real) for level in levels)
    return numbers and levels in (sorted(levels), sorted(levels, reverse=True))
