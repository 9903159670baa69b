"""The fits behind the fixtures of e2749b5."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import antlearn
from releases import tables
from releases.records import FOLDER

QUICK = {"n_ants": 5, "max_iter": 2, "cv": 3, "random_state": 0}
classifier = partial(antlearn.AntPanelClassifier, **QUICK, max_features=3)
regressor = partial(antlearn.AntPanelRegressor, **QUICK, max_features=3)
survival = partial(antlearn.AntPanelSurvival, **QUICK, max_features=3)
svc = partial(antlearn.AntSVC, **QUICK)
svr = partial(antlearn.AntSVR, **QUICK)
selector = partial(antlearn.AntFeatureSelector, **QUICK)
stack = partial(antlearn.AntStackingClassifier, **QUICK)
regressor_stack = partial(antlearn.AntStackingRegressor, **QUICK)
CLASSIC = {"strategy": "classic", "max_iter": 3}
CLASSIFIERS = [
    ("bayes", GaussianNB()),
    ("smooth", GaussianNB(var_smoothing=0.5)),
    *((f"tree {n}", DecisionTreeClassifier(max_depth=n, random_state=0)) for n in (1, 3)),
]
REGRESSORS = [
    ("ridge", Ridge()),
    ("nearest", KNeighborsRegressor(algorithm="kd_tree")),
    *((f"tree {n}", DecisionTreeRegressor(max_depth=n, random_state=0)) for n in (1, 2)),
]
BAYES = (GaussianNB(), {"var_smoothing": [1e-9, 0.1]})
RIDGE = (Ridge(), {"alpha": [0.1, 3.0, 30.0]})


@dataclass
class Fit:
    """An estimator with its table. `extras` may name `sample_weight` and `groups`."""

    estimator: object
    form: str
    target: str
    n_rows: int = 90
    extras: tuple = ()

    def table(self):
        return tables.table(self.form, self.target, self.n_rows)

    def fit_options(self):
        rows = np.arange(self.n_rows)
        options = {"sample_weight": 1.0 + rows % 3, "groups": rows // 3}
        return {name: options[name] for name in self.extras}

    def fitted(self, **options):
        model = clone(self.estimator).set_params(**options)
        return model.fit(*self.table(), **self.fit_options())


@dataclass
class Command:
    """A search from the command line, on the fixture `cohort.csv`."""

    name: str
    target: str
    options: str = ""
    dropped: list = field(default_factory=list)

    def arguments(self):
        options = [
            FOLDER / each if each.endswith(".csv") else each for each in self.options.split()
        ]
        unused = [each for each in tables.TARGETS if each not in (self.target, *options)]
        return [
            *(self.name, FOLDER / "cohort.csv", "--target", self.target, "--id", "patient"),
            *("--missing", "unknown", "--categorical", "stage", "--drop", *unused, *self.dropped),
            *options,
        ]


WEIGHTS, GROUPS, BOTH = ("sample_weight",), ("groups",), ("sample_weight", "groups")
TASKS = {
    "two": (classifier, "outcome"),
    "three": (classifier, "grade"),
    "numbers": (regressor, "amount"),
    "skewed": (regressor, "price"),
    "survival": (survival, "survival"),
}
#: Every kind of column is kept in some panel of each family.
KEPT = {
    "two": ["site", "seen"],
    "three": ["marker", "stage"],
    "numbers": ["ward", "smoker"],
    "skewed": ["dose", "site"],
    "survival": ["seen", "marker"],
}
#: With these, all three families earn a weight.
BLEND_SEEDS = {"two": 2, "three": 0, "numbers": 4, "skewed": 3, "survival": 0}
COSTS = {"feature_costs": {"age": 3, "site": 2.5}, "max_cost": 5}
#: Each panel of one family may have further options, by its task and its family.
OPTIONS = {
    ("two", "linear"): {"threshold": {"sensitivity": 0.9}, "pos_label": "ill"},
    ("two", "kernel"): COSTS,
    ("three", "linear"): {"class_weight": {"low": 1, "middle": 3, "high": 2}},
    ("numbers", "kernel"): {"cv": TimeSeriesSplit(3)},
    ("survival", "kernel"): {"scoring": "neg_integrated_brier_score"},
}
EXTRAS = {("three", "linear"): BOTH, ("skewed", "trees"): WEIGHTS, ("survival", "kernel"): BOTH}

MODELS = {
    **{
        f"panel-{task}-{family}": Fit(
            make(model=family, keep=KEPT[task], random_state=1, **OPTIONS.get((task, family), {})),
            "raw",
            target,
            60,
            EXTRAS.get((task, family), ()),
        )
        for task, (make, target) in TASKS.items()
        for family in ("linear", "trees", "kernel")
    },
    **{
        f"panel-{task}-blend": Fit(make(random_state=BLEND_SEEDS[task]), "raw", target, 60)
        for task, (make, target) in TASKS.items()
    },
    "panel-f1": Fit(classifier(model=["linear", "trees"], scoring="f1"), "array", "rare"),
    "panel-sample": Fit(
        regressor(model=["linear", "trees"], max_samples=50, scoring="neg_mean_poisson_deviance"),
        "array",
        "price",
        200,
    ),
    "svc": Fit(svc(keep=["seen"], **COSTS), "raw", "outcome", extras=BOTH),
    "svc-rare": Fit(svc(max_features=2), "array", "rare"),
    "svc-f1": Fit(svc(scoring="f1", pos_label="ill", max_features=2), "numbers", "outcome"),
    "svc-three": Fit(svc(class_weight="balanced", max_features=3), "raw", "grade"),
    "svc-classic": Fit(svc(**CLASSIC), "raw", "outcome"),
    "svr": Fit(svr(max_samples=50, max_features=3), "raw", "amount", 120),
    "selector": Fit(selector(*BAYES, keep=["age"], max_features=2), "numbers", "outcome"),
    "selector-numbers": Fit(selector(*RIDGE, max_features=2), "array", "amount", extras=WEIGHTS),
    "stack-threshold": Fit(
        stack(threshold={"sensitivity": 0.9}, pos_label="ill", max_estimators=3), "raw", "outcome"
    ),
    "stack-f1": Fit(stack(scoring="f1", max_estimators=3, random_state=5), "array", "rare"),
    "stack-three": Fit(stack(max_estimators=2, random_state=1), "raw", "grade", 60, extras=GROUPS),
    "stack-numbers": Fit(regressor_stack(max_estimators=2), "numbers", "curved", 150),
    "stack-skewed": Fit(regressor_stack(max_estimators=3), "raw", "price"),
    "stack-classic": Fit(stack(**CLASSIC), "raw", "outcome"),
}

COMMANDS = {
    "command-panel": Command(
        "panel",
        "outcome",
        "--positive ill --threshold sensitivity=0.9 --keep seen stage --max-features 4",
    ),
    "command-formula": Command(
        "panel", "amount", "--model linear --keep seen marker smoker --costs costs.csv --max-cost 7"
    ),
    "command-survival": Command(
        "panel", "years", "--event relapsed --positive relapse --keep seen site --max-features 3"
    ),
    "command-select": Command("select", "grade", "--keep seen site --max-features 3"),
    "command-stack": Command("stack", "outcome", "--max-estimators 2"),
}
#: These run anew in the tests, for the keys of their JSON.
NAMED_COMMANDS = {
    "panel": Command("panel", "outcome", "--model linear --keep seen --max-features 2"),
    "survival": Command("panel", "years", "--event relapsed --positive relapse --model linear"),
    "select": Command("select", "amount", "--keep seen --max-features 2"),
    "stack": Command("stack", "amount", "--max-estimators 1 --max-samples 30"),
}

SMALL = {"n_ants": 3, "max_iter": 1, "min_features": 2, "max_features": 2}
CHECKPOINTS = {
    **{
        f"panel-{task}": Fit(make(**SMALL), "raw", target, 45)
        for task, (make, target) in TASKS.items()
    },
    "panel-sample": Fit(classifier(**SMALL, max_samples=40), "array", "outcome", extras=BOTH),
    "svc": Fit(svc(**SMALL), "raw", "outcome", 60),
    "svr": Fit(svr(**SMALL), "array", "amount", 60),
    "selector": Fit(selector(*BAYES, **SMALL), "numbers", "outcome", 60),
    "stack": Fit(stack(CLASSIFIERS), "numbers", "outcome", 60),
    "stack-numbers": Fit(regressor_stack(REGRESSORS), "array", "amount", 60),
    "svc-classic": Fit(svc(**CLASSIC), "raw", "outcome", 60),
    "svr-classic": Fit(svr(**CLASSIC, max_samples=50), "array", "amount"),
    "selector-classic": Fit(selector(*BAYES, **CLASSIC), "numbers", "grade", 60),
    "stack-classic": Fit(stack(CLASSIFIERS, CLASSIFIERS[:2], **CLASSIC), "numbers", "outcome", 60),
    "stack-numbers-classic": Fit(regressor_stack(REGRESSORS, **CLASSIC), "array", "amount", 60),
}
CHECKPOINT_COMMAND = Command(
    "panel", "outcome", "--model linear --keep seen --max-features 2", ["ward", "noise", "pulse"]
)

CLASSICS = {
    "svc": Fit(svc(**CLASSIC), "raw", "outcome"),
    "svc-three": Fit(svc(**CLASSIC, multiclass="ovr"), "array", "grade", extras=BOTH),
    "svc-sklearn": Fit(svc(**CLASSIC, engine="sklearn", scoring="f1"), "numbers", "rare"),
    "svc-sample": Fit(svc(**CLASSIC, max_samples=50, max_features=3), "numbers", "outcome"),
    "svr": Fit(svr(**CLASSIC), "raw", "amount"),
    "selector": Fit(selector(*BAYES, **CLASSIC), "numbers", "grade"),
    "selector-numbers": Fit(selector(*RIDGE, **CLASSIC), "array", "amount"),
    "stack": Fit(stack(CLASSIFIERS, CLASSIFIERS[:2], **CLASSIC), "numbers", "grade"),
    # Under some seeds the meta-learner `ib1` meets ties, which each processor breaks its own way.
    "stack-default": Fit(stack(**CLASSIC, random_state=2), "raw", "outcome"),
    "stack-numbers": Fit(regressor_stack(REGRESSORS, **CLASSIC), "array", "amount"),
    "stack-numbers-default": Fit(regressor_stack(**CLASSIC), "numbers", "amount", 60),
}
CLASSIC_COMMAND = Command("select", "outcome", "--strategy classic", ["ward", "noise", "pulse"])

#: These are fitted anew in the tests, for the names of their attributes.
NAMED = {
    "svc": MODELS["svc"],
    "svr": MODELS["svr"],
    "selector": Fit(selector(*BAYES, **SMALL, keep=["age"]), "numbers", "outcome", 60),
    **{f"panel-{task}": MODELS[f"panel-{task}-linear"] for task in ("two", "numbers", "survival")},
    **{name: fit for name, fit in CHECKPOINTS.items() if "stack" in name or "classic" in name},
}
