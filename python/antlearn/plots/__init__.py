"""Pictures of a fitted model. Each function takes an optional `ax`, draws on it and returns it."""

from antlearn.plots._choices import (
    plot_cost_curve,
    plot_importances,
    plot_selection_frequency,
    plot_size_curve,
    plot_stack,
)
from antlearn.plots._discovery import plot_inclusion, plot_inclusion_trails
from antlearn.plots._effects import plot_curve, plot_effect
from antlearn.plots._errors import (
    plot_calibration,
    plot_confusion_matrix,
    plot_residuals,
    plot_risk_groups,
    plot_roc,
    plot_survival_calibration,
)
from antlearn.plots._search import plot_convergence, plot_param_trails, plot_trails

__all__ = [
    "plot_calibration",
    "plot_confusion_matrix",
    "plot_convergence",
    "plot_cost_curve",
    "plot_curve",
    "plot_effect",
    "plot_importances",
    "plot_inclusion",
    "plot_inclusion_trails",
    "plot_param_trails",
    "plot_residuals",
    "plot_risk_groups",
    "plot_roc",
    "plot_selection_frequency",
    "plot_size_curve",
    "plot_stack",
    "plot_survival_calibration",
    "plot_trails",
]
