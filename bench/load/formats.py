"""The rows on other libraries' files, which Millrace reads in place."""

from functools import partial
from pathlib import Path

from bench.load import peers
from bench.load.contenders import CORPUS, CROP_AND_FLIP, Contender, Row, millrace, peer

SHARDS = peers.WORKERS
TURBO = (*CROP_AND_FLIP, "--decoder", "turbo")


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
    package = peer("webdataset", webdataset_loader)
    return [
        Row("beton-turbo", "JPEG .beton, turbo_decoder", millrace(jpegs, *TURBO), ffcv_jpeg, 2),
        Row(
            "beton-stb",
            "JPEG .beton, stb_decoder",
            millrace(jpegs, *CROP_AND_FLIP),
            ffcv_jpeg,
            0.95,
        ),
        Row("beton-raw", "Raw .beton", millrace(raws, *CROP_AND_FLIP), ffcv_raw, raw_floor),
        Row("tar-turbo", "WebDataset, turbo_decoder", millrace(shards, *TURBO), package, 2.5),
        Row("tar-stb", "WebDataset, stb_decoder", millrace(shards, *CROP_AND_FLIP), package),
    ]
