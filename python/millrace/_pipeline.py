"""The transforms that hold others, and the way from a list of them to the library's steps."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import _checks, _core, _sample_values
from ._checks import Array
from ._step_errors import StepErrors
from ._transform import Context, Steps, Transform

MIXING = ("mixup", "cutmix", "mixup_or_cutmix")
NOT_ON_PIXELS = ("arrange", "scale", "normalize", "mosaic", "views", *MIXING)
NO_STEP = ("arrange", "uint8", "nothing")
TARGETS = {"mask", "boxes", "points"}


class Compose(Transform):
    """Several transforms in order. A plain list does as well."""

    def __init__(self, transforms: Steps) -> None:
        super().__init__("", transforms=list(flattened(transforms)))
        self.transforms: list[Transform] = self._settings["transforms"]


class Views(Transform):
    """In place of a pipeline: decodes each sample once, and runs each of these on it.

    `Views(large, large, *[small] * 8)` is DINO's. A batch's images are then a list.
    """

    def __init__(self, *pipelines: Steps) -> None:
        if not pipelines:
            raise ValueError("Views needs at least one pipeline")
        super().__init__("", pipelines=[list(flattened(each)) for each in pipelines])
        self._kind = "views"


class Lambda(Transform):
    """A Python function as a step. A bare function in a list of transforms means the same.

    It takes a uint8 array of (height, width, channels), or after `ToImage` of (channels, height,
    width), and returns the like or a Pillow image. It is called from the loader's threads, with
    the GIL. Masks and boxes stay where they are.

    With `random=True` it also gets a `numpy.random.Generator` that depends on the seed, the epoch
    and the sample alone. Draw from that, and runs repeat and resume exactly.
    """

    def __init__(self, lambd: Callable[..., Any], *, random: bool = False) -> None:
        if not callable(lambd):
            raise _checks.wrong_type("lambd", "a function", lambd)
        _refuse_foreign(lambd)
        super().__init__("python", lambd=lambd, random=_checks.flag("random", random))

    def _step(self, context: Context) -> _core.Step:
        # The garbage collector cannot see a cycle that runs through the library.
        errors = StepErrors()
        context.functions += [self, errors]
        me, how = weakref.proxy(self), (context.has_targets, context.channels_first)
        call = errors.wrap(lambda *both: me._run(*both, *how))
        return _core.step("python", {"seeded": self._settings["random"], "call": call})

    def _run(self, image: Array, seed: int, keeps_size: bool, channels_first: bool) -> Array:
        function, size = self._settings["lambd"], image.shape[:2]
        image = image.transpose(2, 0, 1) if channels_first else image
        given = [image, np.random.default_rng(seed)] if self._settings["random"] else [image]
        result = function(*given)
        if type(result) is np.ndarray and (result.dtype, result.shape) == ("uint8", image.shape):
            result = result.transpose(1, 2, 0) if channels_first else result
        else:
            result = self._as_pixels(result, channels_first)
        if keeps_size and result.shape[:2] != size:
            raise ValueError(
                f"{function!r} changed an image's size, which its targets cannot follow"
            )
        return _checks.array("an image", result)

    def _as_pixels(self, result: Any, channels_first: bool) -> Array:
        name = getattr(self._settings["lambd"], "__name__", "a function")
        if not hasattr(result, "ndim") and not _sample_values.is_pillow(result):
            raise _checks.wrong_type(f"the result of {name}", "an image", result)
        if channels_first and getattr(result, "ndim", 0) == 3:
            planes = _checks.array("an image", result)
            if planes.dtype != np.uint8 or len(planes) not in (1, 3) or not planes.size:
                raise ValueError(
                    f"after ToImage, {name} must return uint8 of (1 or 3, height, width), not "
                    f"{planes.dtype} of {planes.shape}"
                )
            return planes.transpose(1, 2, 0)
        pixels = _sample_values.image(result)
        return _core.decode(pixels) if isinstance(pixels, bytes) else pixels[:, :, :3]


def _on_pixels(owner: str, transforms: Steps) -> list[Transform]:
    steps = list(flattened(transforms))
    for step in steps:
        if step._kind in NOT_ON_PIXELS:
            raise ValueError(f"{owner} cannot hold {type(step).__name__}")
    return [step for step in steps if step._kind not in NO_STEP]


class RandomApply(Transform):
    """With probability `p` all of the transforms in order, and otherwise none."""

    def __init__(self, transforms: Steps, p: float = 0.5) -> None:
        steps = _on_pixels(type(self).__name__, transforms)
        super().__init__("apply", steps=steps, p=_checks.probability(p))

    def _step(self, context: Context) -> _core.Step:
        steps = [each._step(context) for each in self._settings["steps"]]
        return _core.step(self._kind, {**self._settings, "steps": steps})


class RandomChoice(Transform):
    """One of the transforms, in proportion to `p`. It may also choose between MixUp and CutMix."""

    def __init__(self, transforms: Sequence[Steps], p: Sequence[float] | None = None) -> None:
        choices = _checks.items("transforms", transforms, lambda _, each: list(flattened(each)))
        weights = [1.0] * len(choices) if p is None else _checks.items("p", p, _checks.real, 0)
        if len(weights) != len(choices) or not sum(weights):
            raise ValueError("RandomChoice needs transforms, and a weight for each, not all 0")
        kinds = [each[0]._kind if len(each) == 1 else "" for each in choices]
        if sorted(kinds) == ["cutmix", "mixup"]:
            blend, cut = (choices[kinds.index(kind)][0]._settings for kind in ("mixup", "cutmix"))
            alphas = {"mixup": blend["alpha"], "cutmix": cut["alpha"]}
            share = weights[kinds.index("cutmix")] / sum(weights)
            classes = blend["num_classes"] or cut["num_classes"]
            if cut["num_classes"] not in (None, classes):
                raise ValueError("MixUp and CutMix must have the same num_classes")
            super().__init__("mixup_or_cutmix", **alphas, p=share, num_classes=classes)
        else:
            checked = [_on_pixels("RandomChoice", each) for each in choices]
            steps = [each[0] if len(each) == 1 else RandomApply(each, 1) for each in checked]
            super().__init__("one_of", steps=steps, p=weights if p is not None else [])

    def _step(self, context: Context) -> _core.Step:
        steps = [each._step(context) for each in self._settings.get("steps", [])]
        return _core.step(self._kind, {**self._settings, "steps": steps})


def _refuse_foreign(step: Any) -> None:
    """torchvision's transforms would pass an array through untouched, however they are wrapped."""
    step = step.func if isinstance(step, partial) else step
    step = getattr(step, "__self__", step)
    is_module = any(kind.__module__ == "torch.nn.modules.module" for kind in type(step).__mro__)
    for part in step.modules() if is_module else [step]:
        for kind in type(part).__mro__:
            if (package := kind.__module__.partition(".")[0]) in ("torchvision", "ffcv"):
                raise TypeError(
                    f"{type(part).__name__} is {package}'s: use millrace.transforms, or a function "
                    "that gives it a Pillow image"
                )


def _refuse_overrides(kind: type[Transform]) -> None:
    """The library runs the step, so a subclass's own methods would never be called."""
    for each in set(kind.__mro__) - {Transform}:
        for method in vars(each).keys() & {"__call__", "forward", "transform", "make_params"}:
            raise TypeError(f"{each.__name__}.{method} would not be called: write a function")


def flattened(transforms: Any) -> Iterator[Transform]:
    _refuse_foreign(transforms)
    if isinstance(transforms, Transform):
        _refuse_overrides(type(transforms))
    if isinstance(transforms, Compose):
        yield from flattened(transforms.transforms)
    elif isinstance(transforms, Transform):
        yield transforms
    elif isinstance(transforms, type):
        raise TypeError(f"{transforms.__name__} is a class: write {transforms.__name__}()")
    elif callable(transforms):
        yield Lambda(transforms)
    elif isinstance(transforms, Iterable) and not _checks.is_path(transforms):
        for each in transforms:
            yield from flattened(each)
    else:
        raise _checks.wrong_type(
            "a transform", "from millrace.transforms, or a function", transforms
        )


def _in_librarys_order(transforms: list[Transform]) -> list[Transform]:
    """Scaling and normalising are one step there, and erasing between them comes after it."""
    steps: list[Transform] = []
    floats = None
    for step in transforms:
        name = type(step).__name__
        if step._kind == "views":
            raise ValueError("Views must be the whole pipeline: put the other steps in each view")
        kinds = [each._kind for each in steps]
        if step._kind == "normalize" and "scale" in kinds and kinds[-1] not in MIXING:
            at = kinds.index("scale")
            steps[at:] = [step, *(_ahead_of(step, each) for each in steps[at + 1 :])]
            floats = name
        elif step._kind == "uint8" and floats:
            raise ValueError(f"ToDtype cannot go back to uint8 after {floats}")
        elif floats and step._kind in (*NO_STEP, "scale"):
            continue
        elif floats and step._kind not in ("erasing", *MIXING):
            raise ValueError(f"{name} works on uint8 pixels, so it must come before {floats}")
        else:
            steps.append(step)
            floats = name if step._kind in ("scale", "normalize") else floats
    return steps


def _ahead_of(normalize: Transform, step: Transform) -> Transform:
    moved = copy.copy(step)
    moved._settings = step._settings | normalize._settings
    return moved


class Pipeline:
    """The library's steps for each view, and what Python must know of their results."""

    def __init__(self, transforms: Steps | None, fields: Iterable[str], classes: int = 0) -> None:
        given = list(flattened(() if transforms is None else transforms))
        self.has_views = len(given) == 1 and given[0]._kind == "views"
        self.channels_first = any(step._kind in ("arrange", "scale", "normalize") for step in given)
        lists = given[0]._settings["pipelines"] if self.has_views else [given]
        views = [_in_librarys_order(each) for each in lists]

        floats = {any(step._kind in ("scale", "normalize") for step in view) for view in views}
        if len(floats) > 1:
            raise ValueError("either all views or none must have ToTensor or Normalize")
        self.gives_floats = floats.pop()

        self.mixed_classes: int | None = None
        for mixer in (step for view in views for step in view if step._kind in MIXING):
            self.mixed_classes = mixer._settings["num_classes"] or classes

        self._context = Context(not TARGETS.isdisjoint(fields))
        self.views = [list(self._steps_of(view)) for view in views]

    def _steps_of(self, view: list[Transform]) -> Iterator[_core.Step]:
        self._context.channels_first = False
        for step in view:
            self._context.channels_first |= step._kind == "arrange"
            if step._kind not in NO_STEP:
                yield step._step(self._context)
