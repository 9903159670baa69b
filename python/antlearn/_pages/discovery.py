"""What a summary and a report say of the real columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import antlearn
from antlearn._estimators.discovery import AntDiscovery
from antlearn._estimators.result import column_names
from antlearn._text import aligned, counted, listed, probability

#: The summary also shows so many of the likeliest columns that were not discovered.
_RUNNERS_UP = 5
_MEANING = (
    "A real column tells something of the target that the table's other columns do not. It need "
    "not be a cause, and a column with a low probability may still matter a little."
)


@dataclass(frozen=True)
class Findings:
    model: AntDiscovery
    target: str
    #: What is known of the rows, by heading.
    data_facts: Mapping[str, str]
    warnings: list[str]

    @cached_property
    def _names(self) -> list[str]:
        return list(map(str, column_names(self.model)))

    @cached_property
    def _kept(self) -> list[str]:
        return self._named(() if self.model.keep is None else self.model.keep)

    @cached_property
    def _all_sets(self) -> list[list[str]]:
        return list(map(self._named, self.model.credible_sets_))

    def _named(self, columns: Any) -> list[str]:
        return [each if isinstance(each, str) else self._names[each] for each in columns]

    @cached_property
    def _probabilities(self) -> dict[str, float]:
        return dict(
            zip(
                self._names,
                self.model.inclusion_probabilities_.tolist(),
                strict=True,
            )
        )

    @cached_property
    def _q_values(self) -> dict[str, float]:
        return dict(zip(self._names, self.model.q_values_.tolist(), strict=True))

    @cached_property
    def _tested(self) -> list[str]:
        """The columns that were not kept, from the likeliest down."""
        names = (name for name in self._probabilities if name not in self._kept)
        return sorted(names, key=lambda name: -self._probabilities[name])

    @cached_property
    def _real(self) -> list[str]:
        return [name for name in self._tested if self._q_values[name] <= self.model.fdr]

    @cached_property
    def _sets(self) -> list[list[str]]:
        """The credible sets of which no member is a discovery alone."""
        sets = self._all_sets
        return [each for each in sets if len(each) > 1 and not {*each} & {*self._real}]

    def verdict(self) -> str:
        count, n_sets = len(self._real), len(self._sets)
        some = counted(count, "real column") if count else "no real columns"
        some = "no single real column" if n_sets and not count else some
        found = f"Found {some} among {len(self._tested)}"
        found += f": {listed(self._real)}" if count else ""
        if n_sets:
            found += f"; and {n_sets} set{'s' * (n_sets > 1)} whose members cannot be told apart"
        return f"{found}."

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
        model, facts = self.model, {**self.data_facts}
        if self._kept:
            facts["Adjusted for"] = ", ".join(self._kept)
        return facts | {
            "Search": f"{model.n_iter_} iterations, seed {model.random_state}; the ants "
            f"differ by a standard error of up to {model.standard_error_:.3f}"
        }

    def as_text(self) -> str:
        lines = [self.verdict(), ""]
        for title, rows in self._tables():
            lines += [f"{title}:", *(f"  {line}" for line in aligned(rows)), ""]
        return "\n".join([*lines, *aligned(self._facts().items()), "", _MEANING])

    def as_json(self) -> dict[str, Any]:
        return {
            "selected": self.model.get_feature_names_out().tolist(),
            "kept": self._kept,
            "inclusion_probabilities": self._probabilities,
            "q_values": self._q_values,
            "credible_sets": self.model.credible_sets_,
            "fdr": self.model.fdr,
            "standard_error": self.model.standard_error_,
            "target": self.target,
            "task": self.model.task,
            "seed": self.model.random_state,
            "warnings": self.warnings,
        }

    def every_column(self) -> Iterator[list[object]]:
        sets = enumerate(self._all_sets, 1)
        numbers = {name: number for number, members in sets for name in members}
        yield ["column", "inclusion_probability", "q_value", "credible_set"]
        for name in self._tested:
            yield [name, self._probabilities[name], self._q_values[name], numbers.get(name, "")]

    def as_page(self) -> str:
        # Imported only now, since matplotlib takes seconds to import.
        from antlearn import plots
        from antlearn._report import html

        parts = []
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
        lead = [html.verdict([self.verdict(), _MEANING]), html.warning_list(self.warnings)]
        return html.page(f"Which columns tell of {self.target}", lead, parts)
