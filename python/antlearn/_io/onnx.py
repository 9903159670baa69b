"""A panel as an ONNX graph. Each step of its prediction becomes a few nodes."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from antlearn._io.options import ExportOptions
from antlearn._panel.panel import Panel
from antlearn._panel.terms import MISSING
from antlearn._prediction.calibration import DecisionRule
from antlearn._prediction.periods import HIGHEST_LOG
from antlearn._prediction.steps import (
    Clip,
    Cuts,
    Exponential,
    FromLogits,
    FromLogOdds,
    RadialBasis,
    Ramps,
    Rescale,
    Step,
    TreeSum,
    WeightedSum,
)

_OUTPUTS = ("prediction", "probabilities")
#: The versions of the operator sets and of the format. Runtimes have had these since 2022.
_OPSETS, _IR_VERSION = {"": 17, "ai.onnx.ml": 3}, 8
_ML_OPERATORS = {"LabelEncoder", "TreeEnsembleRegressor"}


class _Graph:
    """Builds an ONNX graph, whose values are names. New names avoid the `reserved` ones."""

    def __init__(self, reserved: Collection[str]) -> None:
        self._names = (name for at in count() if (name := f"t{at}") not in reserved)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that is no name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, output = "ai.onnx.ml" * (operator in _ML_OPERATORS), next(self._names)
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def add_input(self, name: str, dtype: Any) -> None:
        self._inputs.append(_described(name, dtype, ["n", 1]))

    def add_output(self, name: str, value: str, dtype: Any, *width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_described(name, dtype, ["n", *width]))

    def as_bytes(self, metadata: Mapping[str, str]) -> bytes:
        graph = helper.make_graph(
            self._nodes, "panel", self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid(*pair) for pair in _OPSETS.items()]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="antlearn"
        )
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        self._constants.append(
            numpy_helper.from_array(np.asarray(value), name := next(self._names))
        )
        return name


def _described(name: str, dtype: Any, shape: list[Any]) -> ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def to_onnx(panel: Panel, options: ExportOptions) -> bytes:
    if taken := [name for name in panel.schema.names if name in ("", *_OUTPUTS, *options.horizons)]:
        raise ValueError(
            f"The column {taken[0]!r} cannot be exported, since an input needs a name that is "
            "neither empty nor that of an output: rename it, and fit again"
        )
    node, calibration = _Graph(panel.schema.names), panel.calibration
    terms = _terms(node, panel, options.missing_codes)
    parts = [
        node("Mul", _steps(node, part.steps, terms), panel.weights[name])
        for name, part in panel.parts.items()
    ]
    margins = node("Add", node("Mul", node("Sum", *parts), calibration.scale), calibration.offsets)
    expected = node("Max", _steps(node, panel.likelihood.link, margins), panel.least)
    if panel.classes is None:
        node.add_output("prediction", node("Reshape", expected, [-1]), float)
        for name, time in options.horizons.items():
            node.add_output(name, _incidence(node, panel, margins, terms, time), float)
        return node.as_bytes({})
    labels = np.array(panel.classes.tolist())
    labels = labels.astype(object) if labels.dtype.kind in "US" else labels
    chosen = _decision(node, panel.decision, expected)
    node.add_output("prediction", node("Gather", labels, chosen), labels.dtype)
    node.add_output("probabilities", expected, float, len(labels))
    return node.as_bytes({"classes": json.dumps(panel.classes.tolist(), default=str)})


def _incidence(node: _Graph, panel: Panel, margins: str, terms: str, time: float) -> str:
    """Return the chance of the event by a time, as `Chances.incidence` computes it."""
    logs, shares = margins, panel.baseline.shares(np.array([time]))[:, 0]
    if (periods := panel.periods) is not None:
        clipped = _step(node, Clip(panel.terms.limits), terms)
        of_terms = node("MatMul", clipped, periods.slopes.reshape(len(periods.slopes), -1))
        logs = node("Add", node("Mul", margins, periods.factors.ravel()), of_terms)
        logs = node("Add", logs, periods.constants.ravel())
    logs = node("Max", node("Min", logs, HIGHEST_LOG), -HIGHEST_LOG)
    ratios = node("Reshape", node("Exp", logs), [0, -1, len(shares)])
    totals, own = node("ReduceSum", ratios, [1], keepdims=0), node("Gather", ratios, 0, axis=1)
    before, after = (
        node("Exp", node("MatMul", totals, -shares[:, None] * np.triu(np.ones(len(shares)), start)))
        for start in (1, 0)
    )
    parts = node("Mul", node("Sub", before, after), node("Div", own, totals))
    return node("ReduceSum", parts, [1], keepdims=0)


def _terms(node: _Graph, panel: Panel, codes: Mapping[str, list[float]]) -> str:
    terms, found = panel.terms, []
    for column, name in enumerate(panel.schema.names):
        own = np.flatnonzero(terms.sources == column)
        if column in panel.schema.categories:
            table = np.column_stack([terms.tables[at] for at in own.tolist()])
            places = _positions(node, name, panel.schema.categories[column])
            found.append(node("Gather", table, node("Reshape", places, [-1])))
            continue
        node.add_input(name, float)
        value = name
        for code in codes[name]:
            value = node("Where", node("Equal", value, code), np.nan, value)
        found.append(value)
        if terms.kinds[own[-1]] == MISSING:
            found.append(node("Cast", node("IsNaN", value), to=TensorProto.DOUBLE))
    scaled = node("Div", node("Sub", node("Concat", *found, axis=1), terms.centres), terms.scales)
    return node("Where", node("And", node("IsNaN", scaled), terms.is_unmarked), terms.fills, scaled)


def _positions(node: _Graph, name: str, categories: list[Any]) -> str:
    """Add an input, and find each row's category code. Missing or unseen is one past the last."""
    if categories and all(isinstance(each, Real) for each in categories):
        if any(float(each) != each for each in categories):
            raise ValueError(
                f"The column {name!r} cannot be exported, since its codes are too long for a "
                "double: make them text, and fit again"
            )
        node.add_input(name, float)
        is_equal = node("Equal", name, np.array(categories, dtype=float))
        # The first match is taken, and the last column matches every row.
        ones = node(
            "Pad", node("Cast", is_equal, to=TensorProto.FLOAT), [0, 0, 0, 1], np.float32(1)
        )
        return node("ArgMax", ones, axis=1)
    if not all(isinstance(each, str) and each for each in categories):
        example = next(each for each in categories if not (isinstance(each, str) and each))
        if example == "" or len(set(map(str, categories))) < len(categories):
            raise ValueError(
                f"The column {name!r} cannot be exported, since as text its category {example!r} "
                "would be taken for a missing value or for another: rename it, and fit again"
            )
    node.add_input(name, object)
    own = {str(each): at for at, each in enumerate(categories)}
    truths = {text.lower(): at for text, at in own.items() if text.lower() in ("true", "false")}
    spelled = {way(text): at for text, at in truths.items() for way in (str, str.title, str.upper)}
    places = {"": len(categories)} | spelled | own
    options = {"values_int64s": list(places.values()), "default_int64": len(categories)}
    return node("LabelEncoder", name, keys_strings=list(places), **options)


def _steps(node: _Graph, steps: Sequence[Step], values: str) -> str:
    for step in steps:
        values = _step(node, step, values)
    return values


def _step(node: _Graph, step: Step, values: str) -> str:
    match step:
        case Clip(limits):
            known = node("Where", node("IsNaN", values), 0.0, values)
            return node("Min", node("Max", known, limits[0]), limits[1])
        case Ramps(sources, limits, means):
            pieces = _step(node, Clip(limits), node("Gather", values, sources, axis=1))
            return node("Sub", pieces, means)
        case Cuts(sources, cuts, means):
            is_reached = node("GreaterOrEqual", node("Gather", values, sources, axis=1), cuts)
            return node("Sub", node("Cast", is_reached, to=TensorProto.DOUBLE), means)
        case WeightedSum(slopes, intercepts):
            return node("Add", node("MatMul", values, slopes), intercepts)
        case RadialBasis(centres, gamma):
            powers = node("MatMul", values, 2 * gamma * centres.T)
            powers = node("Sub", powers, gamma * np.square(centres).sum(axis=1))
            lengths = node("Mul", node("ReduceSumSquare", values, axes=[1]), gamma)
            return node("Exp", node("Sub", powers, lengths))
        case TreeSum():
            sums = node("Cast", _trees(node, step, values), to=TensorProto.DOUBLE)
            return node("Add", sums, step.intercepts)
        case Rescale(factor, offset, highest):
            return node("Add", node("Mul", node("Min", values, highest), factor), offset)
        case Exponential():
            return node("Exp", values)
        case FromLogOdds():
            return node("Softmax", node("Mul", values, [0.0, 1.0]), axis=1)
        case FromLogits():
            return node("Softmax", values, axis=1)


def _trees(node: _Graph, part: TreeSum, terms: str) -> str:
    """Add a node that sums the trees.

    Within a tree, node k has the children 2k + 1 and 2k + 2, and NaN fails each test.
    """
    if not len(part.terms):
        # Early stopping kept none, and the operator needs one.
        leaf = np.zeros((1, len(part.intercepts), 2), dtype=np.float32)
        part = TreeSum(np.zeros((1, 1), dtype=np.intp), np.zeros((1, 1)), leaf, part.intercepts)
    (n_trees, depth), n_outputs = part.terms.shape, len(part.intercepts)
    depths = np.repeat(np.arange(depth + 1), 2 ** np.arange(depth + 1))
    ids, is_leaf = np.arange(len(depths)), depths == depth
    splits = np.minimum(depths, depth - 1)
    # A node's number has the first split in its highest bit, and a leaf's in its lowest.
    leaves = [int(f"{at:0{depth}b}"[::-1], 2) for at in range(2**depth)]
    trees, outputs, ends = np.indices((n_trees, n_outputs, 2**depth)).reshape(3, -1)
    return node(
        "TreeEnsembleRegressor",
        terms,
        n_targets=n_outputs,
        nodes_treeids=np.repeat(np.arange(n_trees), len(ids)).tolist(),
        nodes_nodeids=ids.tolist() * n_trees,
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_GT").tolist() * n_trees,
        nodes_featureids=part.terms[:, splits].ravel().tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(part.thresholds[:, splits].ravel()),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 1).tolist() * n_trees,
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 2).tolist() * n_trees,
        target_treeids=trees.tolist(),
        target_nodeids=(ends + 2**depth - 1).tolist(),
        target_ids=outputs.tolist(),
        target_weights_as_tensor=numpy_helper.from_array(
            part.leaves[..., leaves].ravel().astype(float)
        ),
    )


def _decision(node: _Graph, rule: DecisionRule, probabilities: str) -> str:
    if rule.threshold is None or rule.positive is None:
        weighed = (
            probabilities if rule.factors is None else node("Mul", probabilities, rule.factors)
        )
        return node("ArgMax", weighed, axis=1, keepdims=0)
    is_low = node("Less", node("Gather", probabilities, rule.positive, axis=1), rule.threshold)
    return node("Where", is_low, 1 - rule.positive, rule.positive)
