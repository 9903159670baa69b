"""What AntSVC and AntSVR share."""

from typing import Any, ClassVar

from antlearn._estimators.selector import BaseSelector
from antlearn._search.settings import ColonySize
from antlearn._selection.fitted import FittedPanel
from antlearn._svm.whitening import machine_params


class BaseSVM(BaseSelector):
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 20), "classic": ColonySize(30, 30)}

    def _set_panel(self, panel: FittedPanel) -> None:
        super()._set_panel(panel)
        self.preprocessor_, self.best_params_ = panel.encoder, machine_params(self.best_params_)
        if panel.calibration:
            self.calibration_ = panel.calibration

    def _panel(self) -> FittedPanel:
        panel, calibration = super()._panel(), getattr(self, "calibration_", None)
        return FittedPanel(panel.columns, panel.model, self.preprocessor_, True, calibration)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.preprocess
        return tags
