"""Making a trained model faster."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from . import _checks
from ._checks import PathLike
from ._network import calibrator_of, read_graph
from ._work import Progress, Work

InstructionSet = Literal["baseline", "sse4", "avx2", "avx512", "neon"]


@dataclass(frozen=True)
class LayerChoice:
    """What is done to one convolution or linear layer."""

    name: str  # Its node's.
    shape: tuple[int, ...]  # Of its weights, as in PyTorch: OIHW, or (outputs, inputs).
    precision: str
    sparsity: float  # The share of its weights that are zero.
    group: int  # Neighbouring input channels that are pruned together.


@dataclass(frozen=True)
class CompressReport:
    """What `compress` did. The figures are from held-out samples."""

    path: Path | None  # None if no faster model stays within the tolerance.
    sparsity: float
    held_out: int  # The number of those samples.
    error: float  # The outputs' root-mean-square change, over their standard deviation.
    agreement: float | None  # The share of a classifier's top answers that stay.
    expected_loss: float | None  # Of a classifier's accuracy.
    accuracy_before: float | None  # With labels.
    accuracy_after: float | None
    seconds_before: float  # The best call, on one thread.
    seconds_after: float
    layers: tuple[LayerChoice, ...]


def _options(
    group: int | None, float32: bool, isa: InstructionSet | None, cache: PathLike | None
) -> dict[str, Any]:
    return {
        "tolerance": None,
        "sparsity": None,
        "group": _checks.optional(_checks.integer, "group", group),
        "float32": _checks.flag("float32", float32),
        "isa": _checks.optional(_checks.choice, "isa", isa, get_args(InstructionSet)),
        "cache": _checks.optional(_checks.path, "cache", cache),
    }


def _thread_count(threads: int | None) -> int:
    return _checks.optional(_checks.integer, "threads", threads, 1) or 0


def compress(
    model: PathLike,
    calibration: Any,
    output: PathLike,
    *,
    tolerance: float | None = None,
    sparsity: float | None = None,
    group: int | None = None,
    float32: bool = False,
    isa: InstructionSet | None = None,
    outputs: Sequence[str] | None = None,
    cache: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> CompressReport:
    """Quantises and prunes a model with no retraining, and saves it as ONNX. It takes minutes.

    Args:
        model: An ONNX file in float32, or its bytes.
        calibration: Typical inputs, as for `Network`: a few hundred, and at least 64 for a
            classifier. With labels, as from a `Loader`, accuracy is checked too.
        output: Written only if the model has become faster, or `sparsity` is given.
        tolerance: A classifier's loss of accuracy (0.01 by default), or any other model's
            root-mean-square error over its outputs' standard deviation (0.05).
        sparsity: In place of a tolerance, the share of all weights to make zero.
        group: Neighbouring input channels to prune together: 1 or 4. By default 4, which int8
            runs best, but 1 with `float32` or `sparsity`.
        float32: Only prunes.
        isa: The CPU to plan for, if it is not this one.
        outputs: As for `Network`.
        cache: Where statistics are kept, so that other options cost less. As for `prepare`.
        threads: By default, every core. The model is the same for any number.
        progress: As for `prepare`.
    """
    options = _options(group, float32, isa, cache)
    options["tolerance"] = _checks.optional(_checks.real, "tolerance", tolerance)
    options["sparsity"] = _checks.optional(_checks.real, "sparsity", sparsity)
    path, work = _checks.path("output", output), Work(progress)
    graph = read_graph(model, outputs)
    graph.check_output(path)
    seen = calibrator_of(graph, calibration, _thread_count(threads))
    made, figures = work.run(seen.compress, options, work.job)
    is_improved = figures.pop("is_improved")
    if is_improved:
        Work().run(made.write, path)
    figures["layers"] = tuple(LayerChoice(*layer) for layer in figures["layers"])
    return CompressReport(Path(os.fsdecode(path)) if is_improved else None, **figures)


def plan_pruning(
    model: PathLike,
    calibration: Any,
    sparsity: float,
    *,
    group: int | None = None,
    float32: bool = False,
    isa: InstructionSet | None = None,
    cache: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> list[LayerChoice]:
    """Each layer's share and pattern of zeros, for pruning during training.

    `sparsity` is the share of the model's multiplications to remove. They go where that saves the
    most time for the least error. The other arguments are as for `compress`.
    """
    options, work = _options(group, float32, isa, cache), Work(progress)
    share = _checks.real("sparsity", sparsity)
    seen = calibrator_of(read_graph(model, None), calibration, _thread_count(threads))
    return [LayerChoice(*layer) for layer in work.run(seen.plan_pruning, share, options, work.job)]
