"""What the chosen point of a size curve will score on new rows."""

from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments
from antlearn._scoring.estimate import Estimate, paired_gain, warn_of_a_poor_estimate
from antlearn._scoring.metric import Metric
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.size_curve import FoldPoint, SizeCurve


class Estimates:
    """`folds` has the model that each fold gets when the choice is made without it."""

    def __init__(
        self, builder: ModelBuilder, curve: SizeCurve, folds: dict[int, FoldPoint], searched: Target
    ) -> None:
        """`searched` is the target with the weights of any sample."""
        self.builder, self.curve, self.folds = builder, curve, folds
        self.held_out, self.adjustments = curve.held_out(folds.values(), searched), Adjustments()
        if folds:
            self.held_out, self.adjustments = builder.adjust(self.held_out)
        elif curve.points:
            _, self.adjustments = builder.adjust(curve.held_out(curve.chosen()["folds"], searched))
        self._metric = Metric(builder.scoring, searched)
        self.estimate = Estimate.of(self.held_out, self._metric)

    def baseline_score(self, n_columns: int) -> float:
        """Return the estimate for a model of all columns."""
        curve = self.curve
        has_all = bool(curve.points) and len(curve.chosen()["columns"]) == n_columns
        return float(self.estimate.score if has_all else curve.baseline_score)

    def added(self) -> Estimate:
        """Return the gain over a model of the columns of `keep` alone."""
        curve = self.curve
        if not (self.folds and curve.kept):
            return Estimate()
        if len(curve.chosen()["columns"]) == len(curve.kept[0]["columns"]):
            return Estimate(0.0, 0.0, 0.0)
        alone = curve.held_out([curve.kept[fold] for fold in self.folds], self.held_out.target)
        return paired_gain(self.held_out, self.builder.adjust(alone)[0], self._metric)

    def warn_if_poor(self, *, ran_out: bool) -> None:
        or_by = self.builder.telling_scorer
        warn_of_a_poor_estimate(
            self.estimate, self.held_out, self._metric, ran_out=ran_out, or_by=or_by
        )
