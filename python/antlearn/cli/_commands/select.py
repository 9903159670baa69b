"""``antlearn select``: the features, C and gamma of a support vector machine."""

from argparse import Namespace

from antlearn.cli._report import as_json, as_text
from antlearn.cli._search import run_search


def run(args: Namespace) -> str:
    """Fit ``AntSVC`` and report what it chose."""
    search = run_search("AntSVC", args)
    selected = [str(name) for name in search.model.get_feature_names_out()]
    params = search.model.best_params_
    if args.json:
        return as_json(search, selected, params=params)
    heading = f"Selected {len(selected)} of {search.data.X.shape[1]} features"
    shown = ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )
    return as_text(search, selected, heading, {"Parameters": shown})
