"""FFCV, DALI, TurboLoader and PyTorch, each set up as its docs advise for speed on the CPU.

A peer is a function from the corpus folder to a loader; iterating the loader runs one epoch.
Imports are local, so that one missing package leaves the other peers usable.
"""

import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

WORKERS = 2
BATCH = 64
CROP = 224
SMALL_BATCH = 256
SMALL_SIDE = 32
SMALL_COUNT = 50_000
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)

Batches = Iterable[Any]


def beton(corpus: Path, mode: str) -> Path:
    """The web set as FFCV writes it, with images stored as "jpg" or "raw"."""
    from ffcv.fields import IntField, RGBImageField
    from ffcv.writer import DatasetWriter
    from torchvision.datasets import ImageFolder

    path = corpus / f"web-{mode}.beton"
    if not path.exists():
        unfinished = path.with_suffix(".unfinished")
        fields = {"image": RGBImageField(write_mode=mode, jpeg_quality=95), "label": IntField()}
        writer = DatasetWriter(str(unfinished), fields, num_workers=WORKERS)
        writer.from_indexed_dataset(ImageFolder(corpus / "web"))
        unfinished.rename(path)
    return path


def beton_of_files(folder: Path) -> Path:
    """A set with its JPEGs as they are. FFCV's own writer would save them again, all alike."""
    from ffcv.fields import IntField, RGBImageField
    from ffcv.fields.rgb_image import IMAGE_MODES
    from ffcv.writer import DatasetWriter
    from torchvision.datasets import ImageFolder

    def store(_field: Any, row: Any, name: str, allocate: Any) -> None:
        data = np.fromfile(name, np.uint8)
        with Image.open(name) as photo:
            row["width"], row["height"] = photo.size
        row["mode"] = IMAGE_MODES["jpg"]
        row["data_ptr"], room = allocate(data.nbytes)
        room[:] = data

    path = folder.with_suffix(".beton")
    if not path.exists():
        unfinished = folder.with_suffix(".unfinished")
        fields = {"image": RGBImageField(write_mode="jpg"), "label": IntField()}
        with patch.object(RGBImageField, "encode", store):
            writer = DatasetWriter(str(unfinished), fields, num_workers=WORKERS)
            writer.from_indexed_dataset(ImageFolder(folder).samples)
        unfinished.rename(path)
    return path


def ffcv(path: Path) -> Batches:
    from ffcv.fields.decoders import IntDecoder, RandomResizedCropRGBImageDecoder
    from ffcv.loader import Loader, OrderOption
    from ffcv.transforms import RandomHorizontalFlip

    loader: Batches = Loader(
        str(path),
        batch_size=BATCH,
        num_workers=WORKERS,
        os_cache=True,
        order=OrderOption.RANDOM,
        pipelines={
            "image": [RandomResizedCropRGBImageDecoder((CROP, CROP)), RandomHorizontalFlip()],
            "label": [IntDecoder()],
        },
    )
    return loader


class Dali:
    """DALI's CPU pipeline on the web set. It needs no GPU, and decodes only the crop."""

    def __init__(self, corpus: Path) -> None:
        from nvidia.dali import Pipeline, fn

        self.pipeline = Pipeline(batch_size=BATCH, num_threads=WORKERS, device_id=None)
        with self.pipeline:
            files, labels = fn.readers.file(file_root=str(corpus / "web"), shuffle_after_epoch=True)
            images = fn.decoders.image_random_crop(
                files, random_area=[0.08, 1], random_aspect_ratio=[3 / 4, 4 / 3]
            )
            images = fn.resize(images, size=[CROP, CROP])
            self.pipeline.set_outputs(fn.flip(images, horizontal=fn.random.coin_flip()), labels)
        self.pipeline.build()
        self.batches = len(list((corpus / "web").rglob("*.jpg"))) // BATCH

    def __iter__(self) -> Iterator[Any]:
        return (self.pipeline.run() for _ in range(self.batches))


class Turbo:
    """TurboLoader's fused path on a tar of the web set. It decodes only the crop.

    That path gives only float32, and has a thread for each core whatever `num_workers` is. It does
    not antialias by default, which is quicker, and is left so.
    """

    def __init__(self, corpus: Path) -> None:
        import turboloader

        path = corpus / "web-photos.tar"
        if not path.exists():
            with tarfile.open(path.with_suffix(".unfinished"), "w") as archive:
                for number, photo in enumerate(sorted((corpus / "web").rglob("*.jpg"))):
                    archive.add(photo, f"{number:06}.jpg")
            path.with_suffix(".unfinished").rename(path)
        self.loader = turboloader.DataLoader(
            str(path),
            batch_size=BATCH,
            num_workers=WORKERS,
            shuffle=True,
            image_size=CROP,
            output_format="pytorch",
            transform=turboloader.ImageNetNormalize(),
            train_aug=True,
        )
        self.epochs = 0

    def __iter__(self) -> Iterator[Any]:
        self.loader.set_epoch(self.epochs)
        self.epochs += 1
        return ((images, details["indices"]) for images, details in self.loader)


def torch_loader(dataset: Any, batch: int) -> Batches:
    from torch.utils.data import DataLoader

    loader: Batches = DataLoader(
        dataset, batch_size=batch, shuffle=True, num_workers=WORKERS, persistent_workers=True
    )
    return loader


def torch_folder(corpus: Path) -> Batches:
    from torchvision import datasets, transforms

    steps = [
        transforms.RandomResizedCrop(CROP),
        transforms.RandomHorizontalFlip(),
        transforms.PILToTensor(),
    ]
    return torch_loader(datasets.ImageFolder(corpus / "web", transforms.Compose(steps)), BATCH)


def small_images(corpus: Path) -> Path:
    """Tiles of 32x32 pixels from the web set, as many as CIFAR-10 has and in its binary layout."""
    path = corpus / "small" / "data_batch_1.bin"
    if not path.exists():
        rows = []
        for number, photo in enumerate(sorted((corpus / "web").rglob("*.jpg"))[::8]):
            pixels = np.asarray(Image.open(photo).convert("RGB").resize((10 * SMALL_SIDE,) * 2))
            tiles = pixels.reshape(10, SMALL_SIDE, 10, SMALL_SIDE, 3).transpose(0, 2, 4, 1, 3)
            labels = np.full((100, 1), number % 10, np.uint8)
            rows.append(np.hstack([labels, tiles.reshape(100, -1)]))
        path.parent.mkdir(exist_ok=True)
        np.vstack(rows)[:SMALL_COUNT].tofile(path.with_suffix(".unfinished"))
        path.with_suffix(".unfinished").rename(path)
    return path


class ImagesInMemory:
    """Serves samples as torchvision's CIFAR10 does, from one array in memory."""

    def __init__(self, path: Path, transform: Any) -> None:
        rows = np.fromfile(path, np.uint8).reshape(-1, 1 + 3 * SMALL_SIDE**2)
        planes = rows[:, 1:].reshape(-1, 3, SMALL_SIDE, SMALL_SIDE)
        self.images = np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
        self.labels = rows[:, 0].tolist()
        self.transform = transform

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.transform(Image.fromarray(self.images[index])), self.labels[index]


def torch_small(corpus: Path) -> Batches:
    from torchvision import transforms

    steps = [
        transforms.RandomCrop(SMALL_SIDE, padding=4),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize(MEAN, DEVIATION),
    ]
    dataset = ImagesInMemory(small_images(corpus), transforms.Compose(steps))
    return torch_loader(dataset, SMALL_BATCH)
