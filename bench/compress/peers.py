"""The peers' files, made once and kept beside the model."""

from collections.abc import Callable
from pathlib import Path

from bench.compress.photos import Photos
from bench.network.quantizing import quantize


def made_once(path: Path, make: Callable[[Path], None]) -> Path:
    if not path.exists():
        unfinished = path.with_suffix(".part.onnx")
        make(unfinished)
        unfinished.rename(path)
    return path


def quantized(model: Path, photos: Photos) -> Path:
    """By ONNX Runtime's static quantiser."""
    batches = list(photos.calibration[:, None])
    return made_once(
        model.with_suffix(".qdq.onnx"), lambda target: quantize(model, target, batches, "QDQ")
    )


def sparsegpt(model: Path, photos: Photos, sparsity: float) -> Path:
    """By onnxsim, in float32. ResNet-50 takes about half an hour."""

    def make(target: Path) -> None:
        import onnx
        import onnxsim

        batches = [{"images": image} for image in photos.calibration[:, None]]
        onnx.save(onnxsim.apply_sparsegpt_pruning(str(model), batches, sparsity=sparsity), target)

    return made_once(model.with_name(f"sparsegpt{100 * sparsity:.0f}.onnx"), make)
