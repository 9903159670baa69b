"""The sections that the report of a fit and that of a validation share."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from antlearn._data.profile import Profile
from antlearn._data.schema import Schema
from antlearn._pages.scores import Scores
from antlearn._report import html
from antlearn._report.style import ACCENT, CHOSEN, name_rows
from antlearn._scoring.subgroups import Subgroups
from antlearn._targets.kinds import bias_of
from antlearn._text import number

#: The most columns of a table of the cohort, and the most categories of each.
_MOST_COLUMNS, _MOST_CATEGORIES = 100, 5


def subgroups(scores: Scores) -> Iterator[str]:
    if not (found := scores.subgroups):
        return
    bias = bias_of(scores.rows)
    yield html.heading(f"By {found.name}")
    yield html.paragraph(
        "Each subgroup's rows are pooled for its score."
        + (
            f" The last two columns compare the mean {bias.subject} with what was seen."
            if bias
            else ""
        )
    )
    yield html.table(scores.subgroup_table())
    caption = "Each subgroup's score with its 95% interval. The dashed line is that of all rows."
    height = max(2.5, 1 + 0.25 * len(found.scores))
    yield html.figures({caption: partial(_draw_forest, scores, found)}, height)


def _draw_forest(scores: Scores, found: Subgroups, ax: Axes) -> None:
    values, lows, highs = np.array([*found.scores.values()]).T
    sizes = np.array([len(each.rows) for each in found.rows.values()])
    ax.hlines(range(len(values)), lows, highs, color=CHOSEN)
    ax.scatter(values, range(len(values)), 15 + 75 * sizes / sizes.max(), CHOSEN, marker="s")
    ax.axvline(scores.lead.score, color=ACCENT, linestyle="--")
    name_rows(ax, [*found.scores])
    ax.set_xlabel(scores.leading)


def cohort(schema: Schema, profiles: Mapping[str, Profile | None], outcomes: str) -> Iterator[str]:
    """Yield a table of the model's columns in each named cohort."""
    known = {name: each for name, each in profiles.items() if each}
    table = [["Column", *(text for name in known for text in (name, "Missing"))]]
    for at, name in enumerate(schema.names[:_MOST_COLUMNS]):
        is_date = schema.kinds.get(at) == "date"
        cells = (
            (_spread(p, at, is_date=is_date), f"{p['shares'][-1, at]:.1%}") for p in known.values()
        )
        table.append([name, *(text for pair in cells for text in pair)])
    yield html.heading("The cohort")
    yield html.paragraph(
        f"{outcomes} A number has its median, and its 10th and 90th percentiles in brackets."
        + f" Only the first {_MOST_COLUMNS} columns are shown." * (len(table) <= len(schema.names))
    )
    yield html.table(table) if known else ""


def _spread(profile: Profile, at: int, *, is_date: bool) -> str:
    if (names := profile["common"].get(at)) is not None:
        pairs = zip(names[:_MOST_CATEGORIES], profile["shares"][:, at], strict=False)
        return ", ".join(f"{name} {share:.1%}" for name, share in pairs) or "only rare categories"
    if np.isnan(values := profile["edges"][[4, 0, -1], at]).any():
        return "-"
    if is_date:
        texts = values.astype("datetime64[D]").astype(str).tolist()
    else:
        texts = [f"{each:.0f}" if each.is_integer() else number(each) for each in values.tolist()]
    if values[1] >= 0 and values[2] <= 1 and not (values % 1).any():
        return (
            f"{texts[0]} ({texts[1]} to {texts[2]}), with a mean of {number(profile['means'][at])}"
        )
    return f"{texts[0]} ({texts[1]} to {texts[2]})"


def methods(text: str) -> Iterator[str]:
    yield html.heading("Methods, ready to be edited")
    yield html.paragraph(text)
