"""Writes files with FFCV and webdataset, and checks that Millrace reads what they read back."""

import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.load.contenders import ROOT, output_of

VALUES = ROOT / "build" / "bench" / "load" / "bench_formats_values"
COUNT = 60

Sample = dict[str, Any]
Pairs = Iterable[tuple[Any, Any]]  # Each is our value and the peer's.


def millrace_samples(path: Path) -> list[Sample]:
    samples: dict[str, Sample] = {}
    for line in output_of(VALUES, path).splitlines():
        index, name, kind, text = line.split("\t")
        value: Any
        if kind in ("integer", "real"):
            value = int(text) if kind == "integer" else float.fromhex(text)
        else:
            value = bytes(map(int, text.split()))
        if "[" in kind:
            element, shape = kind.split("[")
            value = np.frombuffer(value, element).reshape(json.loads("[" + shape))
        samples.setdefault(index, {})[name] = value
    return list(samples.values())


def made_up(index: int) -> Sample:
    random = np.random.default_rng(index)
    return {
        "image": random.integers(0, 256, (96, 160, 3), np.uint8),
        "bytes": random.integers(0, 256, 1 + index % 7 * 20_000, np.uint8),  # FFCV misreads 0.
        "json": {"index": index, "text": "é" * index},
        "label": int(random.integers(-(2**62), 2**62)),
        "real": random.random(),
        "array": random.random((3, 5), np.float32),
    }


def ffcv_samples(path: Path) -> Iterator[Pairs]:
    """Raw and JPEG images mixed, on several pages, from two writer processes."""
    import torch
    from ffcv import DatasetWriter, Loader, fields
    from ffcv.libffcv import imdecode

    types = {
        "image": fields.RGBImageField("proportion", compress_probability=0.5),
        "bytes": fields.BytesField(),
        "json": fields.JSONField(),
        "label": fields.IntField(),
        "real": fields.FloatField(),
        "array": fields.NDArrayField(np.dtype("float32"), (3, 5)),
        "tensor": fields.TorchTensorField(torch.int16, (4,)),
    }
    rows = [(*made_up(i).values(), torch.arange(i, i + 4, dtype=torch.int16)) for i in range(COUNT)]
    writer = DatasetWriter(str(path), types, page_size=2**21, num_workers=2)
    writer.from_indexed_dataset(rows, chunksize=7)

    loader = Loader(str(path), batch_size=1, num_workers=1)
    for ours, batch, row in zip(millrace_samples(path), loader, rows, strict=True):
        theirs = {name: value[0].numpy().copy() for name, value in zip(types, batch, strict=True)}
        theirs["json"] = fields.JSONField.unpack(theirs["json"])
        theirs["bytes"] = theirs["bytes"][: len(row[1])].tobytes()  # FFCV pads to the longest.
        theirs["label"], theirs["real"] = theirs["label"].item(), theirs["real"].item()
        ours["json"] = json.loads(ours["json"])
        pixels = np.frombuffer(ours["image"], np.uint8)
        if pixels.size == theirs["image"].size:
            ours["image"] = pixels.reshape(theirs["image"].shape)
        else:  # Our JPEG bytes go through FFCV's decoder, so that only the reading is compared.
            ours["image"] = np.empty_like(theirs["image"])
            size = theirs["image"].shape[:2]
            imdecode(pixels, ours["image"], *size, *size)
        yield [(ours[name], theirs[name]) for name in types]


def webdataset_samples(path: Path) -> Iterator[Pairs]:
    import webdataset

    with webdataset.TarWriter(str(path)) as writer:
        for index, sample in enumerate(map(made_up, range(COUNT))):
            key = f"{'long.é/' * index}{index}"
            values = sample["image"], sample["label"], sample["array"], sample["json"], key, key
            suffixes = "png", "cls", "npy", "json", "txt.gz", "__key__"
            writer.write(dict(zip(suffixes, values, strict=True)))

    stored = webdataset.WebDataset(str(path), shardshuffle=False)
    decoded = webdataset.WebDataset(str(path), shardshuffle=False).decode()
    for ours, raw, theirs in zip(millrace_samples(path), stored, decoded, strict=True):
        yield [
            (ours["image"], raw["png"]),
            (ours["label"], theirs["cls"]),
            (ours["name"].decode(), theirs["__key__"]),
            (ours["npy"], theirs["npy"]),
            (json.loads(ours["json"]), theirs["json"]),
            (ours["txt"].decode(), theirs["txt.gz"]),
        ]


def same(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, np.ndarray):
        return bool(ours.dtype == theirs.dtype and np.array_equal(ours, theirs))
    return bool(ours == theirs)


def main() -> int:
    differing = 0
    for name, samples in (
        ("ffcv.beton", ffcv_samples),
        ("webdataset.tar", webdataset_samples),
        ("webdataset.tar.gz", webdataset_samples),
    ):
        with tempfile.TemporaryDirectory() as folder:
            try:
                pairs = [pair for sample in samples(Path(folder, name)) for pair in sample]
            except ImportError as missing:
                print(f"{name}: absent ({missing})")
                continue
        equal = sum(same(*pair) for pair in pairs)
        differing += len(pairs) - equal
        print(f"{name}: {equal} of {len(pairs)} values equal those that its library reads back")
    return int(differing != 0)


if __name__ == "__main__":
    sys.exit(main())
