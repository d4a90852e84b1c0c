"""Prepare images once, load augmented batches from them, and run ONNX networks on the CPU.

    data = millrace.prepare("train")
    loader = millrace.Loader(data, [T.RandomResizedCrop(224), T.RandomHorizontalFlip()])
    for images, labels in loader:
        ...

`T` is `millrace.transforms`.
"""

from . import transforms
from ._batch import Batch
from ._compress import CompressReport, LayerChoice, compress, plan_pruning
from ._core import version as __version__
from ._dataset import Dataset, Sample, fetched_bytes, open
from ._detection import non_max_suppression
from ._errors import BadImagesError, Error, InputError, NotFoundError, StorageError
from ._loader import Loader, Times
from ._network import Layer, Network, Port
from ._orders import AspectGrouped, Weighted, Windowed
from ._prepare import PreparedDataset, Report, prepare
from ._rasters import Raster

__all__ = [
    "AspectGrouped",
    "BadImagesError",
    "Batch",
    "CompressReport",
    "Dataset",
    "Error",
    "InputError",
    "Layer",
    "LayerChoice",
    "Loader",
    "Network",
    "NotFoundError",
    "Port",
    "PreparedDataset",
    "Raster",
    "Report",
    "Sample",
    "StorageError",
    "Times",
    "Weighted",
    "Windowed",
    "__version__",
    "compress",
    "fetched_bytes",
    "non_max_suppression",
    "open",
    "plan_pruning",
    "prepare",
    "transforms",
]
