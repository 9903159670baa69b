"""The subset sizes that robust selection compares."""

from antlearn._selection import constants
from antlearn._selection.items import Items


def compared_sizes(items: Items) -> list[int]:
    """Return sizes from the smallest allowed to the largest, which thin out as they grow."""
    ends_soon = items.is_bounded and items.largest <= constants.REACH
    sizes = [items.smallest]
    while (size := sizes[-1]) < items.largest:
        is_dense = ends_soon or size < constants.SMALL_SUBSET
        following = size + 1 if is_dense else round(size**constants.SIZE_POWER)
        sizes.append(min(items.largest, following))
    return sizes


def searched_sizes(items: Items) -> list[int]:
    """Return those of the compared sizes that are small enough for the ants."""
    return [size for size in compared_sizes(items) if size <= items.smallest + constants.REACH]


def starting_size(items: Items) -> int:
    """Return the size at which starts are compared: the largest within a bound, or a small one."""
    sizes = searched_sizes(items)
    if items.is_bounded:
        return sizes[-1]
    return min(sizes, key=lambda each: abs(each - constants.SMALL_SUBSET))
