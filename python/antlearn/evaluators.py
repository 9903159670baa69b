"""Evaluators: the objects that give a colony's candidates their scores."""

from antlearn._stacking.evaluator import StackingEvaluator
from antlearn._svm.evaluator import SVCEvaluator
from antlearn._wrapped.evaluator import EstimatorEvaluator

__all__ = ["EstimatorEvaluator", "SVCEvaluator", "StackingEvaluator"]
