"""Checks each step against torchvision v2 on the same parameters.

Masks must be equal, pixels within 1 level and boxes within 0.01 pixel. torchvision's two back ends
differ from each other, so each step is held to the one that the manual names for it.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.load.contenders import ROOT

VALUES = ROOT / "build" / "bench" / "load" / "bench_steps_values"
FILL = [200, 30, 90]  # As in steps_values.cpp.
ON_PILLOW = ("scale_jitter", "resized_crop", "Brightness", "Color", "Contrast")
TRIALS = 24

Step = Callable[[Any], Any]
Case = tuple[tuple[Any, ...], Step]  # Our step's name and numbers, and torchvision's step.


def moving_cases(random: Any) -> Iterator[Case]:
    from torchvision import tv_tensors
    from torchvision.transforms import InterpolationMode, v2

    def fill_and_call(function: Any, given: Any, **options: Any) -> Any:
        return function(given, fill=255 if isinstance(given, tv_tensors.Mask) else FILL, **options)

    affine = partial(fill_and_call, v2.functional.affine)
    rotate = partial(fill_and_call, v2.functional.rotate)
    for trial in range(TRIALS):
        smooth, expand = trial % 2, trial // 2 % 2
        mode = InterpolationMode.BILINEAR if smooth else InterpolationMode.NEAREST
        angle = 45.0 * (trial // 4) if trial % 4 == 3 else random.uniform(-180, 180)
        shift, shear = random.integers(-40, 40, 2).tolist(), random.uniform(-30, 30, 2).tolist()
        scale = random.uniform(0.5, 2)
        yield (
            ("affine", smooth, angle, *shift, scale, *shear),
            partial(
                affine, angle=angle, translate=shift, scale=scale, shear=shear, interpolation=mode
            ),
        )
        yield (
            ("rotate", smooth, angle, expand),
            partial(rotate, angle=angle, interpolation=mode, expand=bool(expand)),
        )
        yield ("scale_jitter", 256, scale), v2.ScaleJitter((256, 256), (scale, scale))
        left, top, width, height = random.integers(20, 100, 4).tolist()
        block = {"top": top, "left": left, "height": height, "width": width}
        yield (
            ("resized_crop", left, top, width, height, 64),
            partial(v2.functional.resized_crop, **block, size=[64, 64]),
        )
    yield ("pad", 9), v2.Pad(9, fill={tv_tensors.Mask: 255, "others": 0})
    yield ("flip",), v2.functional.horizontal_flip


def painting_cases(random: Any) -> Iterator[Case]:
    from torchvision.transforms import v2

    for trial in range(TRIALS):
        sigma, kernel = random.uniform(0.1, 5), 2 * int(random.integers(1, 16)) + 1
        factor, threshold = random.uniform(0, 3), random.uniform(0, 255)
        yield ("blur", sigma, kernel), v2.GaussianBlur(kernel, sigma)
        yield ("sharpness", factor), v2.RandomAdjustSharpness(factor, p=1)
        yield ("solarize", threshold), v2.RandomSolarize(threshold, p=1)
        yield ("posterize", trial % 9), v2.RandomPosterize(trial % 9, p=1)
    yield ("equalize",), v2.RandomEqualize(1)
    yield ("autocontrast",), v2.RandomAutocontrast(1)
    yield ("invert",), v2.RandomInvert(1)


def array_of(result: Any) -> Any:
    """Rows, columns, and any channels."""
    if isinstance(result, Image.Image):
        return np.asarray(result).astype(int)
    return result.movedim(0, -1).squeeze(-1).numpy().astype(int)


def apart(ours: Any, theirs: Any) -> float:
    return float(np.abs(ours - theirs).max(initial=0)) if ours.shape == theirs.shape else np.inf


class Frame:
    """A photo, a mask in which neighbours differ, and boxes."""

    def __init__(self, folder: Path, random: Any) -> None:
        photo = Image.open(ROOT / "examples/data/everyday/cat.jpg")
        self.image = photo.crop((100, 50, 324, 249))
        self.mask = Image.fromarray(random.integers(0, 200, self.image.size[::-1], np.uint8))
        corners = np.sort(random.uniform(0, self.image.size, (20, 2, 2)), axis=1)
        self.boxes = corners.reshape(-1, 4)
        self.folder = folder
        self.image.save(folder / "image.png")
        self.mask.save(folder / "mask.png")
        np.save(folder / "boxes.npy", self.boxes)

    def ours(self, lines: list[tuple[Any, ...]]) -> Iterator[list[Any]]:
        text = "".join(" ".join(map(str, line)) + "\n" for line in lines)
        subprocess.run([VALUES, self.folder], input=text, text=True, check=True)
        for number in range(len(lines)):
            parts = ("image", "mask", "boxes")
            yield [np.load(self.folder / f"{number}-{part}.npy") for part in parts]

    def image_for(self, name: str) -> Any:
        from torchvision.transforms.v2 import functional

        return self.image if name in ON_PILLOW else functional.to_image(self.image)

    def mask_after(self, name: str, step: Step) -> Any:
        """A resize takes the pixel under the middle, as Pillow's NEAREST does."""
        from torchvision import tv_tensors
        from torchvision.transforms import InterpolationMode, v2

        if name not in ON_PILLOW:
            return array_of(step(tv_tensors.Mask(self.mask)))
        if isinstance(step, v2.ScaleJitter):
            step = partial(v2.functional.resize, size=step(self.image).size[::-1])
        return array_of(partial(step, interpolation=InterpolationMode.NEAREST)(self.mask))

    def boxes_after(self, step: Step) -> Any:
        from torchvision import tv_tensors
        from torchvision.transforms.v2 import functional

        boxes, size = self.boxes, self.image.size
        if isinstance(step, partial) and step.keywords.get("expand"):
            # torchvision centres the turned pixels in the larger image, but pushes the boxes into
            # its corner, up to a pixel away. Ours stay with the pixels, so turn them about there.
            size = step(self.image_for("rotate")).shape[:0:-1]
            boxes = boxes + np.tile(np.subtract(size, self.image.size) / 2, 2)
            step = partial(step, expand=False)
        moved = step(tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=size[::-1]))
        kept, valid = functional.sanitize_bounding_boxes(functional.clamp_bounding_boxes(moved))
        return np.column_stack([kept.numpy(), np.flatnonzero(valid.numpy())])


def fixed_steps(frame: Frame, random: Any) -> dict[str, list[list[float]]]:
    cases = [*moving_cases(random), *painting_cases(random)]
    found = defaultdict(list)
    results = frame.ours([line for line, _ in cases])
    for ((name, *_), step), (image, mask, boxes) in zip(cases, results, strict=True):
        found[name].append(
            [
                apart(image, array_of(step(frame.image_for(name)))),
                float(np.sum(mask != frame.mask_after(name, step))),
                apart(boxes, frame.boxes_after(step)),
            ]
        )
    return found


def picked_steps(
    frame: Frame, name: str, number: int, policy: Any, bins: range
) -> list[list[float]]:
    """Each result must be one that torchvision can give, and each of those must come up."""
    possible = []
    for operation, (magnitudes_of, signed) in policy._AUGMENTATION_SPACE.items():
        magnitudes = magnitudes_of(policy.num_magnitude_bins, *frame.image.size[::-1])
        amounts = [0.0] if magnitudes is None else [float(magnitudes[at]) for at in bins]
        for amount in {*amounts, *(-amount for amount in amounts if signed)}:
            result = policy._apply_image_or_video_transform(
                frame.image_for(operation), operation, amount, policy.interpolation, policy._fill
            )
            possible.append(array_of(result).astype(np.int16))
    lines = [(name, number)] * (200 * len(bins))
    distinct = {image.tobytes(): image for image, _, _ in frame.ours(lines)}
    table = np.array([[apart(ours, theirs) for theirs in possible] for ours in distinct.values()])
    return [[max(table.min(axis=0).max(), table.min(axis=1).max()), 0, 0]]


def erased_blocks(frame: Frame, random: Any) -> list[list[float]]:
    """The place is each side's own draw, so torchvision erases its block at ours."""
    from torchvision.transforms import v2

    amounts = [(random.uniform(0.02, 0.3), random.uniform(0.5, 2)) for _ in range(TRIALS)]
    source = frame.image_for("erase")
    found = []
    results = frame.ours([("erase", *each) for each in amounts])
    for (scale, ratio), (image, mask, _) in zip(amounts, results, strict=True):
        block = v2.RandomErasing(1, (scale, scale), (ratio, ratio)).make_params([source])
        block["i"], block["j"] = np.argwhere((image != array_of(source)).any(axis=2))[0]
        expected = array_of(v2.functional.erase(source, **block))
        found.append([apart(image, expected), float(np.sum(mask != array_of(frame.mask))), 0])
    return found


def main() -> None:
    import torch
    from torchvision.transforms import v2

    torch.set_num_threads(1)  # The images are too small to share.
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        frame = Frame(Path(folder), random)
        found = fixed_steps(frame, random)
        found["erase"] = erased_blocks(frame, random)
        for at in (9, 20, 30):
            policy = v2.RandAugment(1, at)
            found["rand_augment"] += picked_steps(
                frame, "rand_augment", at, policy, range(at, at + 1)
            )
        name = "trivial_augment_wide"
        found[name] = picked_steps(frame, name, 4, v2.TrivialAugmentWide(4), range(4))
    print(f"{'worst against torchvision':28}{'cases':8}{'levels':8}{'mask pixels':13}boxes")
    failed = False
    for name, rows in found.items():
        levels, wrong, boxes = np.max(rows, axis=0)
        differs = levels > 1 or wrong > 0 or boxes > 0.01
        failed |= differs
        verdict = ", differs" if differs else ""
        print(f"{name:28}{len(rows):<8}{levels:<8g}{wrong:<13g}{boxes:.1g}{verdict}")
    if failed:
        sys.exit("Some steps differ from torchvision's.")


if __name__ == "__main__":
    main()
