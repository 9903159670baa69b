"""The HTML report of a validation: how a model does on an outside cohort, and how that differs."""

from collections.abc import Iterator, Mapping

import antlearn
from antlearn._data.profile import Shift, profile_of
from antlearn._pages import sections
from antlearn._pages.validation import Validation
from antlearn._report import html
from antlearn._targets.kinds import report_sections
from antlearn._text import number


def validation_page(found: Validation) -> str:
    scores = found.scores
    parts = [
        html.heading("How well it does"),
        html.facts(found.facts() | {"Version": f"antlearn {antlearn.__version__}"}),
        html.table(scores.table()),
        *sections.subgroups(scores),
        html.heading("Where it goes wrong"),
        *report_sections(scores.rows, found.threshold),
        *_cohorts(found),
        *_shifts(found.shifts),
        *sections.methods(found.methods()),
    ]
    # Made last, so that the warnings include those of the plots.
    lead = [html.verdict(found.verdict()), html.warning_list(found.warnings)]
    return html.page(f"Validation of the model of {found.target}", lead, parts)


def _cohorts(found: Validation) -> Iterator[str]:
    fit, now = found.fit, found.scores.rows.target
    earlier = "recalibration" if fit.is_recalibrated else "training"
    outcomes = f"The outcome has {now.task.counts(now.y)}."
    if fit.held_out:
        before = fit.held_out.target
        outcomes += f" In {earlier} it had {before.task.counts(before.y)}."
    profiles = {f"These {len(now.y):,} rows": profile_of(found.columns, of_all_rows=True)}
    if fit.profile:
        profiles[f"{fit.profile['n_rows']:,} rows of {earlier}"] = fit.profile
    return sections.cohort(fit.schema, profiles, outcomes)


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
