"""usage: litdata_peer.py write PHOTOS FOLDER | read URL CACHE

LitData, with JPEG files as they are in chunks of 64 MB, which torchvision decodes to tensors.
`read` runs one epoch from the server at AWS_ENDPOINT_URL, and prints its samples and seconds.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import torch
from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import downloader
from litdata.streaming.cache import Cache
from torchvision.datasets import ImageFolder
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.transforms import v2

from bench.load.peers import BATCH, CROP, WORKERS

STEPS = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()])


def write(photos: str, folder: str) -> None:
    Path(folder).mkdir()
    chunks = Cache(folder, chunk_bytes="64MB")
    for number, (path, label) in enumerate(ImageFolder(photos).samples):
        chunks[number] = (Path(path).read_bytes(), label)
    chunks.done()
    chunks.merge()


def decoded(sample: Any) -> tuple[Any, int]:
    file = torch.frombuffer(bytearray(sample[0]), dtype=torch.uint8)
    return STEPS(decode_jpeg(file, ImageReadMode.RGB)), sample[1]


def read(url: str, cache: str) -> None:
    # It fetches chunks through obstore, and has no argument for that library's plain HTTP option.
    downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True
    start = time.perf_counter()
    server = {"endpoint_url": os.environ["AWS_ENDPOINT_URL"], "region_name": "us-east-1"}
    data = StreamingDataset(
        url, cache_dir=cache, shuffle=True, storage_options=server, transform=decoded
    )
    loader = StreamingDataLoader(data, batch_size=BATCH, num_workers=WORKERS)
    samples = sum(len(labels) for _, labels in loader)
    print(json.dumps({"samples": samples, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](sys.argv[2], sys.argv[3])
