"""Building an ONNX graph, one node at a time."""

from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

#: Runtimes have had these since 2022.
_OPSETS, _IR_VERSION = {"": 17, "ai.onnx.ml": 3}, 8
_ML_OPERATORS = {"LabelEncoder", "TreeEnsembleRegressor"}


class Graph:
    """A value is known by its name. The names that it makes up avoid the `reserved` ones."""

    def __init__(self, reserved: Collection[str]) -> None:
        self._names = (name for at in count() if (name := f"t{at}") not in reserved)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name becomes a constant."""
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
