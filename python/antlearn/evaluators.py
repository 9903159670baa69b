"""Evaluators: the objects that give a colony's candidates their scores."""

from antlearn._evaluation.estimator import EstimatorEvaluator
from antlearn._evaluation.svm import SVCEvaluator
from antlearn._stacking.evaluator import StackingEvaluator

__all__ = ["EstimatorEvaluator", "SVCEvaluator", "StackingEvaluator"]
