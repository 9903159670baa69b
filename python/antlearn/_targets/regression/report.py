"""What a report says of a model of numbers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from antlearn._report import html
from antlearn._report.style import ACCENT, CHOSEN
from antlearn._scoring.held_out import HeldOut
from antlearn._text import number


def sections(rows: HeldOut, threshold: float | None) -> Iterator[str]:
    half, most = map(number, np.quantile(np.abs(rows.truth - rows.predicted), [0.5, 0.9]))
    yield html.paragraph(f"Half of the errors are within {half}, and nine in ten within {most}.")
    caption = "The residuals of unseen rows. A slope or a funnel shows where not to trust it."
    yield html.figures({caption: partial(draw_residuals, rows)})


def draw_residuals(rows: HeldOut, ax: Axes) -> Axes:
    errors = rows.truth - rows.predicted
    ax.plot(rows.predicted, errors, ".", color=CHOSEN, alpha=0.4, rasterized=len(errors) > 2000)
    ax.axhline(0, color=ACCENT, linestyle="--")
    ax.set(xlabel="Predicted", ylabel="Actual minus predicted")
    return ax
