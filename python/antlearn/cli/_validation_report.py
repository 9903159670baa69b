"""The report of ``evaluate``: how a model does on an outside cohort, and how that differs."""

from collections.abc import Iterator, Mapping, Sequence

import antlearn
from antlearn._data.profile import Shift
from antlearn._report import html
from antlearn._targets.kinds import report_sections
from antlearn._text import number
from antlearn.cli._scores import Scores


def render_validation(
    facts: Mapping[str, str],
    scores: Scores,
    threshold: float | None,
    shifts: Mapping[str, Shift] | None,
    warnings: Sequence[str],
) -> str:
    parts = [
        html.heading("How well it does"),
        html.facts({**facts, "Version": f"antlearn {antlearn.__version__}"}),
        html.table(scores.table()),
        *_shifts(shifts),
        html.heading("Where it goes wrong"),
        *report_sections(scores.rows, threshold),
    ]
    # Made last, so that the warnings include those of the plots.
    lead = html.warning_list(warnings)
    return html.page(f"Validation of the model of {facts['Target']}", [lead, *parts])


def _shifts(shifts: Mapping[str, Shift] | None) -> Iterator[str]:
    yield html.heading("Columns that have shifted since training")
    if shifts is None:
        yield html.paragraph("The model has no record of its training columns. A new fit has one.")
        return
    rows = [
        ["Column", "Stability index", "In training", "Now", "Missing in training", "Missing now"]
    ]
    for name, shift in sorted(shifts.items(), key=lambda pair: -pair[1].size):
        if shift.has_shifted:
            values = (
                f"mean {number(each)}" if shift.category is None else f"{each:.1%} {shift.category}"
                for each in shift.means
            )
            rows.append([name, f"{shift.size:.2f}", *values, *(f"{m:.1%}" for m in shift.missing)])
    yield html.paragraph(
        f"{len(rows) - 1 or 'None'} of the model's {len(shifts)} columns. One counts as shifted if "
        "its population stability index is at least 0.1, and more than chance explains."
    )
    yield html.table(rows) if rows[1:] else ""
