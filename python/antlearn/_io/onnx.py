"""Each step of a panel's prediction as ONNX nodes. They follow `_models` line by line."""

import json
from numbers import Real
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from antlearn._io.onnx_graph import Graph
from antlearn._panel.blend import Blend
from antlearn._panel.panel import Panel
from antlearn._panel.terms import MISSING
from antlearn._prediction.likelihood import Squared
from antlearn._prediction.steps import KernelModel, LinearModel, Part, TreeModel
from antlearn._types import Floats

_OUTPUTS = ("prediction", "probabilities")


def to_onnx(panel: Panel) -> bytes:
    if taken := [name for name in panel.names if name in ("", *_OUTPUTS)]:
        raise ValueError(
            f"The column {taken[0]!r} cannot be exported, since an input needs a name that is "
            "neither empty nor that of an output: rename it, and fit again"
        )
    node, blend = Graph(panel.names), panel.blend
    terms = _terms(node, panel)
    parts = [
        node("Mul", _margins(node, p, terms), blend.weights[n]) for n, p in blend.parts.items()
    ]
    margins = node("Add", node("Mul", node("Sum", *parts), blend.scale), blend.offsets)
    if blend.classes is None:
        node.add_output("prediction", _numbers(node, blend, margins), float)
        return node.as_bytes({})
    _add_classes(node, blend, margins)
    return node.as_bytes({"classes": json.dumps(blend.classes.tolist(), default=str)})


def _terms(node: Graph, panel: Panel) -> str:
    terms, found = panel.terms, []
    for column, name in enumerate(panel.names):
        own = np.flatnonzero(terms.sources == column)
        if column in terms.categories:
            table = np.column_stack([terms.tables[at] for at in own.tolist()])
            places = _positions(node, name, terms.categories[column])
            found.append(node("Gather", table, node("Reshape", places, [-1])))
            continue
        node.add_input(name, float)
        found.append(name)
        if terms.kinds[own[-1]] == MISSING:
            found.append(node("Cast", node("IsNaN", name), to=TensorProto.DOUBLE))
    scaled = node("Div", node("Sub", node("Concat", *found, axis=1), terms.centres), terms.scales)
    return node("Where", node("And", node("IsNaN", scaled), terms.is_unmarked), 0.0, scaled)


def _positions(node: Graph, name: str, categories: list[Any]) -> str:
    """One past the last category stands for a missing or unseen one."""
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


def _within(node: Graph, terms: str, limits: Floats) -> str:
    known = node("Where", node("IsNaN", terms), 0.0, terms)
    return node("Min", node("Max", known, limits[0]), limits[1])


def _margins(node: Graph, part: Part, terms: str) -> str:
    match part:
        case LinearModel():
            sums = node("MatMul", _within(node, terms, part.limits), part.slopes)
        case KernelModel():
            points, gamma = _within(node, terms, part.limits), part.gamma
            values = node("MatMul", points, 2 * gamma * part.centres.T)
            values = node("Sub", values, gamma * np.square(part.centres).sum(axis=1))
            values = node(
                "Sub", values, node("Mul", node("ReduceSumSquare", points, axes=[1]), gamma)
            )
            sums = node("MatMul", node("Exp", values), part.slopes)
        case TreeModel():
            sums = node("Cast", _trees(node, part, terms), to=TensorProto.DOUBLE)
    return node("Add", sums, part.intercepts)


def _trees(node: Graph, part: TreeModel, terms: str) -> str:
    """Node k of a tree has the children 2k + 1 and 2k + 2, and NaN fails each test."""
    if not len(part.terms):
        # Early stopping kept none, and the operator needs one.
        leaf = np.zeros((1, len(part.intercepts), 2), dtype=np.float32)
        part = TreeModel(np.zeros((1, 1), dtype=np.intp), np.zeros((1, 1)), leaf, part.intercepts)
    (n_trees, depth), n_outputs = part.terms.shape, len(part.intercepts)
    levels = np.repeat(np.arange(depth + 1), 2 ** np.arange(depth + 1))
    ids, is_leaf = np.arange(len(levels)), levels == depth
    splits = np.minimum(levels, depth - 1)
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


def _numbers(node: Graph, blend: Blend, margins: str) -> str:
    if isinstance(own := blend.likelihood, Squared):
        margins = node("Min", margins, own.highest) if own.is_log else margins
        margins = node("Add", node("Mul", margins, own.scale), own.centre)
        margins = node("Exp", margins) if own.is_log else margins
    return node("Reshape", node("Max", margins, blend.least), [-1])


def _add_classes(node: Graph, blend: Blend, margins: str) -> None:
    labels = np.array(blend.classes.tolist())
    labels = labels.astype(object) if labels.dtype.kind in "US" else labels
    logits = node("Mul", margins, [0.0, 1.0]) if len(labels) == 2 else margins
    probabilities = node("Softmax", logits, axis=1)
    if blend.threshold is None:
        weighed = logits if blend.factors is None else node("Add", logits, np.log(blend.factors))
        chosen = node("ArgMax", weighed, axis=1, keepdims=0)
    else:
        is_low = node(
            "Less", node("Gather", probabilities, blend.positive, axis=1), blend.threshold
        )
        chosen = node("Where", is_low, 1 - (blend.positive or 0), blend.positive)
    node.add_output("prediction", node("Gather", labels, chosen), labels.dtype)
    node.add_output("probabilities", probabilities, float, len(labels))
