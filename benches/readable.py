"""How much does a model that can be read lose, beside the black box and beside its peers?"""

from functools import partial

import own_model
import private_names
import runner
from antlearn import AntPanelClassifier
from own_model import SIZES, each_size, loss_removed, panel
from peers import models, readable

SUITES = {
    "risk": [
        *("telco-churn", "polish-bankruptcy", "credit-default", "nhefs-death", "framingham"),
        *("hmeq", "adult", "mi-death"),
    ],
    # No default of curves or cards was chosen on these.
    "held-out": ["heart-c", "hepatitis", "breast-w", "ionosphere", "chess", "eeg-eye-state"],
}
METHODS = {
    **{name: each_size(panel, model=name) for name in ("auto", "linear", "additive", "points")},
    "ebm": partial(readable.after_elimination, readable.ebm),
    "scorecard": partial(readable.after_elimination, readable.scorecard),
    "boosted": models.boosted,
}


def against_peers(run):
    """Print each method's score on each task, by the protocol of own_model.py."""
    own_model.against_peers(run, METHODS, SUITES)


def _default(run, task, method, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    found = []
    for size in SIZES:
        model = AntPanelClassifier(max_features=size, random_state=seed).fit(X, y)
        score = loss_removed(model.predict_proba(X_test), y_test, y)
        found.append({"score": score, "readable, %": 100.0 * hasattr(model, "formula")})
    return runner.mean_of(found)


def default(run):
    """Print how often the default panel can be read, and its score."""
    results = run.measure(_default, run.tasks(SUITES), {"auto": None}, 2)
    table = results.groupby("task", sort=False)[["score", "readable, %"]].mean()
    table.loc["Mean"] = table.mean()
    runner.print_table(table)


def ablation(run):
    """Print the score of curves without each thing that they are made of."""
    methods = {"additive": METHODS["additive"]} | {
        name: partial(private_names.switched_off, switch, METHODS["additive"])
        for name, switch in private_names.CURVE_SWITCHES.items()
    }
    tasks = ["hmeq", "polish-bankruptcy", "nhefs-death", "pol", "cpu-act", "magic"]
    own_model.against_peers(run, methods, tasks)


BENCHMARK = runner.Benchmark(__doc__, [against_peers, default, ablation])

if __name__ == "__main__":
    BENCHMARK.main()
