"""Today's training recipes in torchvision v2 and in DALI. recipes.cpp has them in Millrace.

torchvision gets uint8 tensors from its own JPEG decoder, as its documentation advises, or Pillow's
images: both are timed, and each has to be beaten. Every side ends with normalised float32 batches.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from bench.load.contenders import CORPUS, ROOT, Contender, Row, made_by, output_of, peer
from bench.load.peers import DEVIATION, MEAN, WORKERS, Batches

BENCH_RECIPES = ROOT / "build" / "bench" / "load" / "bench_recipes"
CLASSES = 1000
IGNORED = 255
# The first so many photos of the web set, which a peer goes through in a few seconds.
SAMPLES = {"classification": 1536, "dino": 256, "segmentation": 512}
BATCH = {"classification": 64, "dino": 32, "segmentation": 16}
FLOOR = {"classification": 4, "dino": 5, "segmentation": 4}
# A side, a range of scales, and the chances of blurring and of solarizing.
DINO_VIEWS = [(224, (0.4, 1), 1, 0), (224, (0.4, 1), 0.1, 0.2), *[(96, (0.05, 0.4), 0.5, 0)] * 8]


def photos(recipe: str) -> list[Path]:
    return sorted((CORPUS / "web").rglob("*.jpg"))[: SAMPLES[recipe]]


def segmented() -> Path:
    """Photos with palette masks like VOC's: a few blobs of 20 classes, outlined as ignored."""
    folder = CORPUS / "segmented"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        random = np.random.default_rng(0)
        for part in ("images", "masks"):
            (unfinished / part).mkdir(parents=True, exist_ok=True)
        for photo in photos("segmentation"):
            (unfinished / "images" / photo.name).write_bytes(photo.read_bytes())
            mask = Image.new("P", Image.open(photo).size)
            mask.putpalette(random.bytes(768))
            for _ in range(3):
                turns = np.exp(2j * np.pi * np.arange(24) / 24) * random.uniform(50, 130, 24)
                corners = [(at.real, at.imag) for at in turns + complex(*random.uniform(0, 400, 2))]
                ImageDraw.Draw(mask).polygon(corners, int(random.integers(1, 21)), IGNORED, 4)
            mask.save(unfinished / "masks" / f"{photo.stem}.png")
        unfinished.rename(folder)
    return folder


def segmented_files() -> tuple[list[Path], list[Path]]:
    return sorted((segmented() / "images").iterdir()), sorted((segmented() / "masks").iterdir())


def torch_steps(recipe: str) -> Callable[..., Any]:
    import torch
    from torchvision import tv_tensors
    from torchvision.transforms import InterpolationMode, v2

    finish = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, DEVIATION)]
    flip = v2.RandomHorizontalFlip()

    def view(side: int, scale: tuple[float, float], blur: float, solarize: float) -> Any:
        crop = v2.RandomResizedCrop(side, scale, interpolation=InterpolationMode.BICUBIC)
        colours = [
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
        ]
        effects = [v2.RandomApply([v2.GaussianBlur(9)], blur), v2.RandomSolarize(128, solarize)]
        return v2.Compose([crop, flip, *colours, *effects, *finish])

    if recipe == "dino":
        views = [view(*each) for each in DINO_VIEWS]
        return lambda image, label: ([steps(image) for steps in views], label)
    if recipe == "segmentation":
        crop = v2.RandomCrop(512, pad_if_needed=True, fill={tv_tensors.Mask: IGNORED, "others": 0})
        steps = [v2.ScaleJitter((512, 512), (0.5, 2)), crop, flip, *finish]
    else:
        augment = v2.TrivialAugmentWide(interpolation=InterpolationMode.BILINEAR)
        steps = [v2.RandomResizedCrop(224), flip, augment, *finish, v2.RandomErasing(0.1)]
    composed: Callable[..., Any] = v2.Compose(steps)
    return composed


class TorchSamples:
    def __init__(self, recipe: str, tensors: bool) -> None:
        self.photos, self.masks = (
            segmented_files() if recipe == "segmentation" else (photos(recipe), [])
        )
        self.steps = torch_steps(recipe)
        self.tensors = tensors

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> Any:
        from torchvision import io, tv_tensors

        if self.tensors:
            image = tv_tensors.Image(io.decode_image(str(self.photos[index]), mode="RGB"))
        else:
            image = Image.open(self.photos[index])
        target = tv_tensors.Mask(Image.open(self.masks[index])) if self.masks else index % CLASSES
        return self.steps(image, target)


def torch_recipe(recipe: str, tensors: bool) -> Batches:
    from torch.utils.data import DataLoader, default_collate
    from torchvision.transforms import v2

    mix = v2.RandomChoice(
        [v2.MixUp(alpha=0.2, num_classes=CLASSES), v2.CutMix(alpha=1, num_classes=CLASSES)]
    )

    def collate(samples: list[Any]) -> Any:
        batch = default_collate(samples)
        return mix(*batch) if recipe == "classification" else batch

    loader: Batches = DataLoader(
        TorchSamples(recipe, tensors),
        batch_size=BATCH[recipe],
        shuffle=True,
        num_workers=WORKERS,
        persistent_workers=True,
        collate_fn=collate,
    )
    return loader


class DaliRecipe:
    """DALI's CPU operators for each recipe."""

    def __init__(self, recipe: str) -> None:
        from nvidia.dali import pipeline_def

        self.pipeline = pipeline_def(getattr(self, recipe), enable_conditionals=True)(
            batch_size=BATCH[recipe], num_threads=WORKERS, device_id=None
        )
        self.pipeline.build()
        self.batches = SAMPLES[recipe] // BATCH[recipe]

    def __iter__(self) -> Iterator[Any]:
        return (self.pipeline.run() for _ in range(self.batches))

    @staticmethod
    def finish(images: Any, **options: Any) -> Any:
        from nvidia.dali import fn

        mean, deviation = ([255 * value for value in each] for each in (MEAN, DEVIATION))
        return fn.crop_mirror_normalize(images, mean=mean, std=deviation, **options)

    @staticmethod
    def classification() -> tuple[Any, ...]:
        """Less work than the others do: it has no mixup or CutMix."""
        from nvidia.dali import fn
        from nvidia.dali.auto_aug.trivial_augment import trivial_augment_wide

        names = list(map(str, photos("classification")))
        files, labels = fn.readers.file(files=names, shuffle_after_epoch=True)
        images = fn.resize(fn.decoders.image_random_crop(files), size=[224, 224])
        images = trivial_augment_wide(images)
        if fn.random.coin_flip(probability=0.1):
            corner = fn.random.uniform(range=[0, 130], shape=2)
            images = fn.erase(images, anchor=corner, shape=[94, 94], axis_names="HW")
        return DaliRecipe.finish(images, mirror=fn.random.coin_flip()), labels

    @staticmethod
    def dino() -> tuple[Any, ...]:
        from nvidia.dali import fn, types

        def around(middle: float, reach: float) -> Any:
            return fn.random.uniform(range=[middle - reach, middle + reach])

        files, _ = fn.readers.file(files=list(map(str, photos("dino"))), shuffle_after_epoch=True)
        images = fn.decoders.image(files)
        views = []
        for side, scale, blur, solarize in DINO_VIEWS:
            view = fn.random_resized_crop(
                images, size=side, random_area=scale, interp_type=types.INTERP_CUBIC
            )
            if fn.random.coin_flip(probability=0.8):
                view = fn.color_twist(
                    view,
                    brightness=around(1, 0.4),
                    contrast=around(1, 0.4),
                    saturation=around(1, 0.2),
                    hue=around(0, 36),
                )
            if fn.random.coin_flip(probability=0.2):
                view = fn.saturation(view, saturation=0)
            if fn.random.coin_flip(probability=blur):
                view = fn.gaussian_blur(view, window_size=9, sigma=around(1.05, 0.95))
            if fn.random.coin_flip(probability=solarize):
                levels = [level if level < 128 else 255 - level for level in range(256)]
                view = fn.lookup_table(
                    view, keys=list(range(256)), values=levels, dtype=types.UINT8
                )
            views.append(DaliRecipe.finish(view, mirror=fn.random.coin_flip()))
        return tuple(views)

    @staticmethod
    def segmentation() -> tuple[Any, ...]:
        """Its decoder turns a palette into grey, which is wrong for training but as much work."""
        from nvidia.dali import fn, types

        photo, mask = (
            fn.readers.file(files=list(map(str, names)), shuffle_after_epoch=True)[0]
            for names in segmented_files()
        )
        longer = fn.random.uniform(range=[256, 1024])
        crop = {
            "crop": (512, 512),
            "crop_pos_x": fn.random.uniform(range=[0, 1]),
            "crop_pos_y": fn.random.uniform(range=[0, 1]),
            "mirror": fn.random.coin_flip(),
            "out_of_bounds_policy": "pad",
        }
        photo = fn.resize(fn.decoders.image(photo), resize_longer=longer)
        mask = fn.decoders.image(mask, output_type=types.GRAY)
        mask = fn.resize(mask, resize_longer=longer, interp_type=types.INTERP_NN, antialias=False)
        mask = fn.crop_mirror_normalize(mask, dtype=types.UINT8, fill_values=IGNORED, **crop)
        return DaliRecipe.finish(photo, **crop), mask


def data_of(recipe: str, jpegs: Callable[[], Path]) -> Path:
    if recipe != "segmentation":
        return jpegs()
    folder = segmented()
    return made_by("segmented.mill", "pack", folder / "images", "--masks", folder / "masks")()


def rows(jpegs: Callable[[], Path]) -> list[Row]:
    def rate(recipe: str) -> float:
        return float(output_of(BENCH_RECIPES, recipe, data_of(recipe, jpegs), SAMPLES[recipe]))

    found = []
    for recipe, floor in FLOOR.items():
        ours = Contender("Millrace", partial(rate, recipe))
        for form, tensors in (("tensors", True), ("Pillow", False)):
            torch = peer("PyTorch", partial(torch_recipe, recipe, tensors))
            found.append(Row(f"recipes-{recipe[:4]}", f"{recipe}, on {form}", ours, torch, floor))
        dali = peer("DALI", partial(DaliRecipe, recipe))
        found.append(Row(f"recipes-{recipe[:4]}", recipe, ours, dali))
    return found


def memory(jpegs: Callable[[], Path]) -> str:
    return "".join(output_of(BENCH_RECIPES, name, data_of(name, jpegs), "memory") for name in FLOOR)
