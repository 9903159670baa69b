"""The subset sizes that robust selection compares."""

from antlearn._selection import constants
from antlearn._selection.items import Items


def compared_sizes(items: Items, *, is_slow: bool = False) -> list[int]:
    """From the smallest allowed size to the largest. They thin out as they grow."""
    ends_soon = items.is_bounded and items.largest <= constants.REACH
    sizes = [items.smallest]
    while (size := sizes[-1]) < items.largest:
        is_dense = ends_soon or size < constants.SMALL_PANEL
        sizes.append(
            min(items.largest, size + 1 if is_dense else round(size**constants.SIZE_POWER))
        )
    if items.is_bounded or not is_slow or len(sizes) <= constants.SMALL_PANEL:
        return sizes
    near = constants.EVERY_SLOW_SIZE
    return sorted({*sizes[:near], *sizes[near + 1 :: 2], sizes[-1]})


def searched_sizes(items: Items) -> list[int]:
    """Those of them that are small enough for the ants."""
    return [size for size in compared_sizes(items) if size <= items.smallest + constants.REACH]


def starting_size(items: Items) -> int:
    """Where starts are compared: the largest size within a bound, or else that of a small panel."""
    sizes = searched_sizes(items)
    if items.is_bounded:
        return sizes[-1]
    return min(sizes, key=lambda each: abs(each - constants.SMALL_PANEL))
