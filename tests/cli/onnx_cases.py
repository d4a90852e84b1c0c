"""ONNX's conformance cases, from Debian's libonnx-testdata."""

import unittest
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import numpy_helper

FOLDER = Path("/usr/share/libonnx-testdata/data")


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    values: dict  # Every input and initializer, by name.
    inputs: list  # The names of those that are not initializers.
    outputs: list


def tensors(folder, kind):
    paths = sorted((folder / "test_data_set_0").glob(f"{kind}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in paths]


def raise_to_opset_7(model):
    """Many cases name the opset in which their operator first came, which is older than ours."""
    for opset in model.opset_import:
        if opset.domain == "" and opset.version < 7:
            opset.version = 7
            for node in model.graph.node:
                for gone in [a for a in node.attribute if a.name in {"broadcast", "is_test"}]:
                    node.attribute.remove(gone)


def cases_using_only(operators):
    if not FOLDER.exists():
        raise unittest.SkipTest("libonnx-testdata is not installed")
    for path in sorted(FOLDER.glob("*/*/model.onnx")):
        model = onnx.load(str(path))
        graph = model.graph
        raise_to_opset_7(model)
        if not {node.op_type for node in graph.node} <= set(operators):
            continue
        if not all(value.type.HasField("tensor_type") for value in graph.input):
            continue
        values = {item.name: numpy_helper.to_array(item) for item in graph.initializer}
        inputs = [value.name for value in graph.input if value.name not in values]
        values.update(zip(inputs, tensors(path.parent, "input"), strict=True))
        yield Case(path.parent.name, model, values, inputs, tensors(path.parent, "output"))
