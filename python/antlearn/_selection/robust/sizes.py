"""The subset sizes that robust selection compares."""

from antlearn._selection.items import Items
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants


def compared_sizes(items: Items) -> list[int]:
    """From the smallest allowed size to the largest. They thin out as they grow."""
    ends_soon = items.is_bounded and items.largest <= 2 * constants.EVERY_SIZE
    sizes = [items.smallest]
    while (size := sizes[-1]) < items.largest:
        step = max(step for first, step in constants.SIZE_STEPS.items() if first <= size)
        larger = size + 1 if ends_soon or size < constants.EVERY_SIZE else round(size * step)
        sizes.append(min(items.largest, larger))
    return sizes


def offered_sizes(problem: Problem) -> list[int]:
    """Those of them that get a model. For a slow model with no bound, that is every other one."""
    sizes = compared_sizes(problem.items)
    if problem.items.is_bounded or not problem.is_slow or len(sizes) <= constants.EVERY_SIZE:
        return sizes
    near = constants.EVERY_SLOW_SIZE
    return sorted({*sizes[:near], *sizes[near + 1 :: 2], sizes[-1]})


def searched_sizes(items: Items) -> list[int]:
    """Those of them that are small enough for the ants."""
    reach = constants.REACH_UNDER_BOUND if items.is_bounded else constants.REACH
    return [size for size in compared_sizes(items) if size <= items.smallest + reach]
