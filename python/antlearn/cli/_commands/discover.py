"""``antlearn discover``: which columns are real."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import antlearn
from antlearn import AntDiscovery
from antlearn._data.writing import write_whole
from antlearn._targets.survival.parsing import describe_event
from antlearn._text import aligned, probability
from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import check_folder
from antlearn.cli._paths import DISCOVER_FILES
from antlearn.cli._spreadsheet import as_csv

#: The summary also shows so many of the likeliest columns that were not discovered.
_RUNNERS_UP = 5
_MEANING = (
    "A real column tells something of the target that the table's other columns do not. It need "
    "not be a cause, and a column with a low probability may still matter a little."
)


def run(args: Namespace) -> int:
    data = load_dataset(args)
    require_columns("--keep", args.keep, list(data.X.columns))
    if args.out is not None:
        check_folder(args.out, DISCOVER_FILES, overwrite=args.overwrite)
    model = AntDiscovery(
        args.fdr,
        task=data.task.name,
        keep=args.keep or None,
        max_iter=args.max_iter,
        n_jobs=args.jobs,
        random_state=args.seed,
    )
    if args.max_samples is not None:
        model.set_params(max_samples=args.max_samples)
    found = _Findings(model.fit(data.X, data.y, groups=data.groups), data, args.warnings)
    try:
        if args.out is not None:
            write_whole(args.out / "columns.csv", as_csv(found.every_column()).encode("utf-8-sig"))
            write_whole(args.out / "report.html", found.as_page().encode())
            write_whole(args.out / "result.json", f"{found.as_json()}\n".encode())
    finally:
        print(found.as_json() if args.json else found.as_text(), flush=True)
    return 0


@dataclass(frozen=True)
class _Findings:
    model: AntDiscovery
    data: Dataset
    warnings: list[str]

    @cached_property
    def _probabilities(self) -> dict[str, float]:
        return dict(
            zip(
                self.model.feature_names_in_,
                self.model.inclusion_probabilities_.tolist(),
                strict=True,
            )
        )

    @cached_property
    def _q_values(self) -> dict[str, float]:
        return dict(zip(self.model.feature_names_in_, self.model.q_values_.tolist(), strict=True))

    @cached_property
    def _tested(self) -> list[str]:
        """The columns that were not kept, from the likeliest down."""
        names = (name for name in self._probabilities if name not in (self.model.keep or ()))
        return sorted(names, key=lambda name: -self._probabilities[name])

    @cached_property
    def _real(self) -> list[str]:
        return [name for name in self._tested if self._q_values[name] <= self.model.fdr]

    @cached_property
    def _sets(self) -> list[list[str]]:
        """The credible sets of which no member is a discovery alone."""
        sets = self.model.credible_sets_
        return [each for each in sets if len(each) > 1 and not {*each} & {*self._real}]

    def _heading(self) -> str:
        count, n_sets = len(self._real), len(self._sets)
        found = f"Found {count or 'no'} real column{'s' * (count != 1)} among {len(self._tested)}"
        if n_sets:
            found += f", and {n_sets} set{'s' * (n_sets > 1)} whose members cannot be told apart"
        return found

    def _tables(self) -> Iterator[tuple[str, list[list[str]]]]:
        """Yield the title and the rows of each table that has any."""

        def rows(names: list[str]) -> list[list[str]]:
            cells = ((n, self._probabilities[n], self._q_values[n]) for n in names)
            body = [[name, probability(own), probability(q)] for name, own, q in cells]
            return [["Column", "Probability", "q-value"], *body]

        if self._real:
            yield (
                f"Real, with at most {self.model.fdr * 100:g}% expected to be false",
                rows(self._real),
            )
        for members in self._sets:
            yield (
                f"At least one of these {len(members)} is real, with a chance of 95% or more",
                rows(members),
            )
        shown = {*self._real, *(name for members in self._sets for name in members)}
        if others := [name for name in self._tested if name not in shown][:_RUNNERS_UP]:
            yield "The likeliest of the others", rows(others)

    def _facts(self) -> dict[str, str]:
        model, data = self.model, self.data
        facts = {
            "Data": f"{data.source}: {len(data.y)} rows, {data.X.shape[1]} features",
            "Target": f"{data.target} ({data.task.describe()})",
        }
        if data.event:
            facts["Event"] = describe_event(data.event)
        if model.n_samples_ < len(data.y):
            facts["Rows used"] = f"{model.n_samples_}, with no copies and within --max-samples"
        if data.groups is not None:
            facts["Groups"] = f"{len(np.unique(data.groups))}; what each shares counts once"
        if model.keep:
            facts["Adjusted for"] = ", ".join(model.keep)
        return facts | {
            "Search": f"{model.n_iter_} iterations, seed {model.random_state}; the ants "
            f"differ by a standard error of up to {model.standard_error_:.3f}"
        }

    def as_text(self) -> str:
        lines = [f"{self._heading()}.", ""]
        for title, rows in self._tables():
            lines += [f"{title}:", *(f"  {line}" for line in aligned(rows)), ""]
        return "\n".join([*lines, *aligned(self._facts().items()), "", _MEANING])

    def as_json(self) -> str:
        found = {
            "selected": self.model.get_feature_names_out().tolist(),
            "kept": self.model.keep or [],
            "inclusion_probabilities": self._probabilities,
            "q_values": self._q_values,
            "credible_sets": self.model.credible_sets_,
            "fdr": self.model.fdr,
            "standard_error": self.model.standard_error_,
            "target": self.data.target,
            "task": self.data.task.name,
            "seed": self.model.random_state,
            "warnings": self.warnings,
        }
        return json.dumps(found, indent=2)

    def every_column(self) -> Iterator[list[object]]:
        sets = enumerate(self.model.credible_sets_, 1)
        numbers = {name: number for number, members in sets for name in members}
        yield ["column", "inclusion_probability", "q_value", "credible_set"]
        for name in self._tested:
            yield [name, self._probabilities[name], self._q_values[name], numbers.get(name, "")]

    def as_page(self) -> str:
        # Imported only now, since matplotlib takes seconds to import.
        from antlearn import plots
        from antlearn._report import html

        parts = [html.paragraph(f"{self._heading()}. {_MEANING}")]
        for title, rows in self._tables():
            parts += [html.heading(title), html.table(rows)]
        drawn: html.Plots = {
            "The likeliest columns. A bracket joins those of a credible set.": lambda ax: (
                plots.plot_inclusion(self.model, ax=ax)
            ),
            "The trails as they settle on the probabilities.": lambda ax: (
                plots.plot_inclusion_trails(self.model, ax=ax)
            ),
        }
        facts = self._facts() | {"Version": f"antlearn {antlearn.__version__}"}
        parts += [html.figures(drawn), html.heading("The search"), html.facts(facts)]
        # Made last, so that the warnings include those of the plots.
        parts.insert(1, html.warning_list(self.warnings))
        return html.page(f"Which columns tell of {self.data.target}", parts)
