"""The rows on other libraries' files, which Millrace reads in place."""

from functools import partial
from pathlib import Path

from bench.load import peers
from bench.load.contenders import CORPUS, CROP_AND_FLIP, Contender, Row, jpeg_floor, millrace, peer

SHARDS = peers.WORKERS


def shards() -> Path:
    """The web set as webdataset writes it. It needs a shard for each worker to keep all busy."""
    from torchvision.datasets import ImageFolder
    from webdataset import TarWriter

    for shard in range(SHARDS):
        path = CORPUS / f"web-{shard}.tar"
        if path.exists():
            continue
        unfinished = path.with_suffix(".unfinished")
        with unfinished.open("wb") as stream, TarWriter(stream) as writer:
            for name, label in ImageFolder(CORPUS / "web").samples[shard::SHARDS]:
                photo = Path(name)
                writer.write({"__key__": photo.stem, "jpg": photo.read_bytes(), "cls": label})
        unfinished.rename(path)
    return Path(CORPUS, f"web-{{0..{SHARDS - 1}}}.tar")


def webdataset_loader() -> peers.Batches:
    import webdataset
    from torchvision import transforms

    steps = [
        transforms.RandomResizedCrop(peers.CROP),
        transforms.RandomHorizontalFlip(),
        transforms.PILToTensor(),
    ]
    samples = (
        webdataset.WebDataset(str(shards()), shardshuffle=SHARDS)
        .shuffle(1000)
        .decode("pil")
        .to_tuple("jpg", "cls")
        .map_tuple(transforms.Compose(steps), int)
        .batched(peers.BATCH)
    )
    loader: peers.Batches = webdataset.WebLoader(
        samples, batch_size=None, num_workers=peers.WORKERS, persistent_workers=True
    )
    return loader


def rows(ffcv_jpeg: Contender, ffcv_raw: Contender, raw_floor: float) -> list[Row]:
    """FFCV's contenders are passed in, so that it is timed once for .mill and .beton alike."""
    jpegs = partial(peers.beton, CORPUS, "jpg")
    raws = partial(peers.beton, CORPUS, "raw")
    first_epoch = millrace(jpegs, *CROP_AND_FLIP, untimed=0, after=1)
    package = peer("webdataset", webdataset_loader)
    return [
        Row("beton-jpeg", "JPEG .beton", millrace(jpegs, *CROP_AND_FLIP), ffcv_jpeg, jpeg_floor(4)),
        Row("beton-first", "JPEG .beton, first of two epochs", first_epoch, ffcv_jpeg),
        Row("beton-raw", "Raw .beton", millrace(raws, *CROP_AND_FLIP), ffcv_raw, raw_floor),
        Row("tar", "WebDataset", millrace(shards, *CROP_AND_FLIP), package, 2.5),
    ]
