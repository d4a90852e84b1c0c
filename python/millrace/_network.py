"""ONNX networks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _checks, _core
from ._batch import Batch
from ._checks import Array, PathLike
from ._work import Work


@dataclass(frozen=True)
class Port:
    """An input or output. An input's shape has None where each call may choose."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None


@dataclass(frozen=True)
class Layer:
    """One step of a call: a node, with those that were fused into it."""

    name: str
    operation: str  # Such as "Conv+Add+Relu".
    output_shape: tuple[int, ...]
    seconds: float
    precision: str
    kernel: str | None  # A layer's: dense, sparse, block_sparse, sparse_input or winograd.
    sparsity: float | None  # The share of a layer's weights that are zero.
    input_sparsity: float | None  # The same of the inputs, except in NCHW int8.


def _ports(described: list[tuple[str, str, list[int | None]]], shaped: bool) -> tuple[Port, ...]:
    return tuple(
        Port(name, np.dtype(dtype), tuple(shape) if shaped else None)
        for name, dtype, shape in described
    )


def _tensor_name(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _checks.wrong_type(name, "a list of tensors' names", value)
    return value


def _in_order(ports: Sequence[Port], given: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
    if len(given) == 1 and isinstance(given[0], Mapping):
        return _in_order(ports, (), {**given[0], **named})
    rest = [port.name for port in ports[len(given) :]]
    if len(given) > len(ports) or set(rest) != set(named):
        names = ", ".join(port.name for port in ports)
        passed = ", ".join([f"{len(given)} by position", *map(repr, named)])
        raise TypeError(f"the network's inputs are ({names}), but it was given {passed}")
    return [*given, *(named[name] for name in rest)]


def _input_for(port: Port, given: Any) -> Array:
    values = _checks.array(port.name, given)
    if values.dtype != port.dtype:
        # Widening loses nothing. Bytes where reals are meant would be silently wrong.
        widens = port.dtype == np.int64 and np.can_cast(values.dtype, np.int64)
        if not widens and (values.dtype, port.dtype) != (np.float16, np.float32):
            raise TypeError(f'input "{port.name}" must be {port.dtype}, not {values.dtype}')
        return values.astype(port.dtype)
    return values.astype(np.int64) if values.dtype == np.bool_ else values


def _inputs(ports: Sequence[Port], given: Sequence[Any], named: Mapping[str, Any]) -> list[Array]:
    if len(given) == len(ports) == 1 and not named and type(given[0]) is np.ndarray:
        return [_input_for(ports[0], given[0])]  # The usual call, spared the rest.
    return list(map(_input_for, ports, _in_order(ports, given, named)))


def read_graph(model: PathLike, outputs: Sequence[str] | None) -> _core.Graph:
    ends = [] if outputs is None else _checks.items("outputs", outputs, _tensor_name)
    if isinstance(model, bytes):
        return Work().run(_core.parse_onnx, model, ends)
    return Work().run(_core.read_onnx, _checks.path("model", model), ends)


def _class_indices(labels: Any) -> list[int]:
    """Any other target, such as masks or mixed labels, gives none."""
    if getattr(labels, "ndim", None) != 1:
        return []
    values = _checks.array("labels", labels)
    return list(values.tolist()) if values.dtype.kind in "iu" else []


def calibrator_of(graph: _core.Graph, batches: Any, threads: int) -> _core.Calibrator:
    classes = len(getattr(getattr(batches, "dataset", None), "classes", ()))
    if hasattr(batches, "ndim"):
        batches = [batches]
    elif _checks.is_path(batches) or not isinstance(batches, Iterable):
        raise _checks.wrong_type("calibration", "an array, a Loader or an iterable", batches)
    calibrator = Work().run(_core.Calibrator, graph, threads)
    ports = _ports(graph.inputs(), True)
    for batch in batches:
        given, labels = batch if isinstance(batch, tuple | list) else [batch], []
        if isinstance(batch, Batch) or (len(ports) == 1 and len(given) == 2):
            given, labels = given[:1], _class_indices(given[1])
        calibrator.add(_inputs(ports, given, {}), labels, classes)
    return calibrator


class Network:
    """An ONNX model, ready to run. Calls are safe from many threads, and release the GIL.

    Args:
        model: An ONNX file, or its bytes. One that is quantised (QDQ) runs in int8.
        outputs: Tensors to end the graph at, in place of its own outputs. Nodes and inputs that
            they do not depend on are dropped, and need not be supported.
        threads: By default, every core that the process may use.
        prune: Sets this share of each layer's weights to zero. Without fine-tuning, that costs
            accuracy. A model that was pruned in training needs nothing: its zeros are skipped.
        calibration: Quantises to int8 on these inputs: an array, a `Loader`, or an iterable of
            what a call takes. A few hundred samples are enough. Layers that would move the
            answers too far stay in float32.
        pixels: (mean, std). The network then takes uint8 pixels, and normalises them itself.
            `calibration` then takes pixels too.
        kernel: Forces one kernel on every layer, for comparisons.
        save: Also writes the network, as pruned and quantised, to this ONNX file.
    """

    def __init__(
        self,
        model: PathLike,
        *,
        outputs: Sequence[str] | None = None,
        threads: int | None = None,
        prune: float | None = None,
        calibration: Any = None,
        pixels: tuple[float | Sequence[float], float | Sequence[float]] | None = None,
        kernel: Literal["automatic", "sparse", "dense"] = "automatic",
        save: PathLike | None = None,
    ) -> None:
        count = _checks.optional(_checks.integer, "threads", threads, 1) or 0
        forced = _checks.choice("kernel", kernel, ("automatic", "sparse", "dense"))
        share = _checks.optional(_checks.real, "prune", prune, 0, 1)
        scaling = None
        if pixels is not None:
            if not isinstance(pixels, Sequence) or len(pixels) != 2:
                raise _checks.wrong_type("pixels", "(mean, std)", pixels)
            scaling = [
                _checks.items("pixels", np.atleast_1d(each), _checks.real) for each in pixels
            ]

        graph = read_graph(model, outputs)
        if save is not None:
            graph.check_output(_checks.path("save", save))
        if share is not None:
            Work().run(graph.prune, share)
        if scaling:
            graph.take_pixels(*scaling)
        if calibration is not None:
            work = Work(progress=None)
            graph = work.run(calibrator_of(graph, calibration, count).quantized, work.job)
        if save is not None:
            Work().run(graph.write, _checks.path("save", save))
        self._network = Work().run(_core.Network, graph, forced, count)
        self.inputs = _ports(self._network.inputs(), True)
        self.outputs = _ports(self._network.outputs(), False)

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """The output as a NumPy array, or a tuple of them if there are several.

        Inputs are arrays of any library, in order, by name, or in a dict. A contiguous one is
        read in place.
        """
        results = self._network.run(_inputs(self.inputs, arrays, named))
        if len(results) == 1 and self.outputs[0].dtype == results[0].dtype:
            return results[0]
        typed = [
            result.astype(port.dtype, copy=False)
            for result, port in zip(results, self.outputs, strict=True)
        ]
        return typed[0] if len(typed) == 1 else tuple(typed)

    def profile(self, /, *arrays: Any, calls: int = 3) -> list[Layer]:
        """Each step of a call on these inputs, with its best time in `calls` calls."""
        inputs = _inputs(self.inputs, arrays, {})
        count, work = _checks.integer("calls", calls, 1), Work()

        def measure() -> list[Layer]:
            best: list[Layer] = []
            for _ in range(count):
                now = [Layer(*layer) for layer in self._network.profile(inputs)]
                pairs = zip(best or now, now, strict=True)
                best = [min(pair, key=lambda layer: layer.seconds) for pair in pairs]
                if work.abandoned:
                    break
            return best

        return work.run(measure)
