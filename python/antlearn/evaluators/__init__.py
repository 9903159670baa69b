"""Evaluators: the objects that give a colony's candidates their scores."""

from antlearn.evaluators._estimator import EstimatorEvaluator
from antlearn.evaluators._stacking import StackingEvaluator
from antlearn.evaluators._svc import SVCEvaluator

__all__ = ["EstimatorEvaluator", "SVCEvaluator", "StackingEvaluator"]
