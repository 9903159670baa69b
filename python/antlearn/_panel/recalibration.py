"""Fitting a panel's offset, scale and baseline to another cohort, and scoring that honestly."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from antlearn._data.inputs import take_rows
from antlearn._data.splits import shuffled_folds
from antlearn._data.target import Target
from antlearn._panel.adapter import PanelModel
from antlearn._panel.panel import Panel
from antlearn._prediction.calibration import LEAST_SCALE, Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.decision import DecisionOptions
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._targets.survival.changes import refit_periods
from antlearn._types import Floats, Table

#: The prior variance of the logarithm of the factor on the margins, which steadies a small cohort.
_VARIANCE = 0.5
_FOLDS = 5


def recalibrated(
    panel: Panel, X: Table, metric: Metric, decision: DecisionOptions, *, is_directed: bool
) -> tuple[Panel, HeldOut]:
    """Return the panel for the rows of `metric`, and their cross-validated predictions."""
    target, codes = metric.target, panel.schema.codes(X)
    panel = replace(panel, likelihood=panel.likelihood.for_cohort(target.y))
    # The warnings of far values were given above.
    panel = replace(panel, schema=replace(panel.schema, limits=None))
    if not (splits := shuffled_folds(rows := target.rows_that_count(), target, _FOLDS, 0)):
        raise ValueError(f"{len(rows)} rows are too few to recalibrate a model and to score that")
    panels, folds = [], []
    for train, test in splits:
        panels.append(_fitted(panel, codes[train], target.take(train), is_directed=is_directed))
        model, own = PanelModel(panels[-1], target.task), take_rows(X, test)
        methods = [m for m in target.task.methods_of(model) if m != "decision_function"]
        outputs = {name: target.task.output_of(model, name, own) for name in methods}
        folds.append(FoldPredictions(test, target.task.classes, outputs))
    record, rule = decision.learn(HeldOut(target, folds, [math.nan] * len(folds)), metric)
    if metric.needs_model:
        models = (PanelModel(replace(each, decision=rule), target.task) for each in panels)
        pairs = zip(models, splits, strict=True)
        scores = [
            metric.predict_and_score(m, take_rows(X, test), test)[1] for m, (_, test) in pairs
        ]
        record = replace(record, scores=scores)
    found = _fitted(panel, codes[rows], target.take(rows), is_directed=is_directed)
    return replace(found, decision=rule), record


def _fitted(panel: Panel, codes: Floats, target: Target, *, is_directed: bool) -> Panel:
    likelihood, old, margins = panel.likelihood, panel.calibration, panel.margins(codes)
    y, weights = target.y, target.weights_or_ones(np.arange(len(codes)))
    if panel.periods:
        periods, hazards = refit_periods(
            panel.periods, y, margins, panel.clipped_terms(codes), weights, is_directed=is_directed
        )
        return replace(panel, periods=periods, calibration=replace(old, baseline=hazards))
    # Each trial starts from the cohort's own level, however far that lies from the model's.
    targets, centre = likelihood.targets(y), np.average(margins, 0, weights)
    level = likelihood.offsets(np.zeros_like(margins), targets, weights)

    def moved(scale: float) -> tuple[Floats, Floats]:
        own = scale * (margins - centre) + level
        offsets = likelihood.offsets(own, targets, weights)
        return own + offsets, offsets + level - scale * centre

    def loss(log_scale: float) -> float:
        own = moved(math.exp(log_scale))[0]
        return likelihood.nats(own, y, weights) + log_scale**2 / _VARIANCE / 2

    # A number may have come in another unit.
    ratio = targets.std() / margins.std() if likelihood.is_quadratic and np.ptp(margins) else 1.0
    bounds = np.log(np.array([LEAST_SCALE, 1 / LEAST_SCALE]) * (ratio or 1.0)).tolist()
    scale = math.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3}).x)
    margins, offsets = moved(scale)
    baseline = likelihood.baseline(margins, y, weights)
    new = Calibration(scale * old.scale, scale * old.offsets + offsets, baseline=baseline)
    return replace(panel, calibration=new)
