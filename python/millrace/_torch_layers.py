"""A PyTorch model as ONNX, with the parameter that each of its layers multiplies by."""

import copy
import inspect
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import onnx
import torch


class Weights(NamedTuple):
    parameter: str  # Its name in the model.
    input_axis: int


def unwrapped(model: Any) -> Any:
    """The module inside DistributedDataParallel, DataParallel or `torch.compile`."""
    if isinstance(model, torch.nn.parallel.DistributedDataParallel | torch.nn.DataParallel):
        return unwrapped(model.module)
    return unwrapped(model._orig_mod) if hasattr(model, "_orig_mod") else model


def embeddings(model: Any) -> set[str]:
    """The names of the parameters that embedding layers look up."""
    tables = {id(each.weight) for each in model.modules() if isinstance(each, torch.nn.Embedding)}
    return {name for name, each in model.named_parameters() if id(each) in tables}


def exported(model: Any, inputs: Sequence[Any]) -> tuple[bytes, dict[str, Weights]]:
    """The file of a float32 copy of `model`, and the weights of its layers by their nodes' names.

    A layer whose weights are computed, as by weight normalisation, has no entry.
    """
    names = [f"input_{number}" for number in range(len(inputs))]
    file = io.BytesIO()
    # The TorchScript exporter is in every release of PyTorch.
    older = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    torch.onnx.export(
        copy.deepcopy(model).cpu().float().eval(),
        tuple(inputs),
        file,
        input_names=names,
        dynamic_axes={name: {0: "batch"} for name in names},
        # Without any one of these three, parameters are merged, and their names are lost.
        training=torch.onnx.TrainingMode.PRESERVE,
        do_constant_folding=False,
        keep_initializers_as_inputs=True,
        **older,
    )
    proto = onnx.load_from_string(file.getvalue())
    del proto.graph.input[sum(each.name in names for each in proto.graph.input) :]
    parameters = dict(model.named_parameters())
    producers = {output: node for node in proto.graph.node for output in node.output}
    found = {}
    for number, node in enumerate(proto.graph.node):
        node.name = f"{node.name} ({number})"  # Names may repeat, or be empty.
        if node.op_type not in ("Conv", "Gemm", "MatMul"):
            continue
        is_transposed = any(each.name == "transB" and each.i for each in node.attribute)
        source, axis = node.input[1], int(node.op_type == "Conv" or is_transposed)
        while source in producers and producers[source].op_type in ("Identity", "Transpose"):
            axis ^= producers[source].op_type == "Transpose"
            source = producers[source].input[0]
        if source in parameters:
            found[node.name] = Weights(source, axis)
    return proto.SerializeToString(), found
