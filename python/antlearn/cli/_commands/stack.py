"""``antlearn stack``: the members and the meta-learner of a stacking ensemble."""

from argparse import Namespace

from antlearn.cli._report import as_json, as_text
from antlearn.cli._search import run_search


def run(args: Namespace) -> str:
    """Fit ``AntStackingClassifier`` and report what it chose."""
    search = run_search("AntStackingClassifier", args)
    selected = [str(name) for name in search.model.selected_]
    final = search.model.final_estimator_
    # A pipeline is known by the learner at its end.
    meta_learner = type(final[-1] if hasattr(final, "steps") else final).__name__
    if args.json:
        return as_json(search, selected, final_estimator=meta_learner)
    return as_text(search, selected, "Selected classifiers", {"Meta-learner": meta_learner})
