"""The colours and labels that all pictures share."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

CHOSEN, OTHER, ACCENT = "#1f6f8b", "#b8c2c8", "#d1603d"
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")
_LONGEST_NAME = 30


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shortened(names: Sequence[object]) -> list[str]:
    half = _LONGEST_NAME // 2
    texts = ("".join(c if c.isprintable() else " " for c in str(name)) for name in names)
    # Long names often differ only at their ends.
    return [t if len(t) <= _LONGEST_NAME else f"{t[: half - 1]}…{t[-half:]}" for t in texts]


def name_rows(ax: Axes, names: Sequence[object]) -> None:
    """Label the y axis with one name for each row, from the top down."""
    ax.set_yticks(range(len(names)), shortened(names), parse_math=False, fontsize="small")
    ax.set_ylim(len(names) - 0.5, -0.5)
