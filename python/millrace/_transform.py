"""What every transform is, those that hold others, and the way from a list of them to steps."""

from __future__ import annotations

import secrets
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from typing import Any, ClassVar

import numpy as np

from . import _checks, _core, _instances, _sample_values
from ._checks import Array
from ._frame import transformed
from ._pipeline import Pipeline
from ._step_arguments import as_texts
from ._step_errors import StepErrors


@dataclass(frozen=True, eq=False)
class Transform:
    """A step of a `Loader`'s pipeline. It runs in the library, with no GIL."""

    _row: ClassVar[str] = ""  # Its name in the library's registry. Its fields are the arguments.

    def __init_subclass__(cls, row: str = "") -> None:
        cls._row = row or cls._row

    def __post_init__(self) -> None:
        steps_of(self, Pipeline())  # So that a mistake is reported where it is made.

    def _arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        arguments = self._arguments()
        if pipeline.channels_first and arguments.get("antialias", True) is None:
            raise ValueError("after ToImage, antialias=None means False, which is not supported")
        return [_core.step(self._row, as_texts(arguments))]

    def __call__(
        self,
        *inputs: Any,
        seed: int | None = None,
        mask_fill: int | None = None,
        max_value: int | None = None,
        flip_pairs: Any = None,
    ) -> Any:
        """Transforms one sample, such as `image`, `image, mask`, `image, target` or a dict.

        It takes what `prepare` takes, and returns the same structure with NumPy arrays. An image
        is (H, W, C), or (C, H, W) after `ToTensor`, `ToImage` or `Normalize`. A box of which too
        little is left goes with its label, and a point out of view becomes NaN. A mask is padded
        with `mask_fill`: by default 255, 65535 if it is uint16, or 0 if it holds only 0 and 255.

        Give a JPEG as its bytes or its path: only the region and the scale that the steps keep are
        then decoded. `max_value` is the value of white in a 16-bit image, as for `prepare`,
        and `flip_pairs` are the keypoints that swap.
        """
        return transformed(
            partial(pipeline_of, self),
            inputs[0] if len(inputs) == 1 else inputs,
            secrets.randbits(63) if seed is None else _checks.integer("seed", seed),
            _checks.optional(_checks.integer, "mask_fill", mask_fill, 0, 65535),
            _checks.optional(_checks.integer, "max_value", max_value, 1, 65535),
            _instances.flip_pairs(flip_pairs),
        )


Step = Transform | Callable[[Array], Any]
Steps = Step | Iterable[Step]


class Compose(Transform):
    """Several transforms in order. A plain list does as well."""

    def __init__(self, transforms: Steps) -> None:
        self.transforms = list(flattened(transforms))

    def __repr__(self) -> str:
        return f"Compose({self.transforms})"


class Views(Transform):
    """In place of a pipeline: decodes each sample once, and runs each of these on it.

    `Views(large, large, *[small] * 8)` is DINO's. A batch's images are then a list.
    """

    def __init__(self, *pipelines: Steps) -> None:
        if not pipelines:
            raise ValueError("Views needs at least one pipeline")
        self._pipelines = [list(flattened(each)) for each in pipelines]

    def __repr__(self) -> str:
        return f"Views({', '.join(map(repr, self._pipelines))})"

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        raise ValueError("Views must be the whole pipeline: put the other steps in each view")


@dataclass(frozen=True, eq=False)
class Lambda(Transform):
    """A Python function as a step. A bare function in a list of transforms means the same.

    It takes a uint8 array of (height, width, channels), or after `ToImage` of (channels, height,
    width), and returns the like or a Pillow image. It is called from the loader's threads, with
    the GIL. Masks and boxes stay where they are.

    With `random=True` it also gets a `numpy.random.Generator` that depends on the seed, the epoch
    and the sample alone. Draw from that, and runs repeat and resume exactly.
    """

    lambd: Callable[..., Any]
    _: KW_ONLY
    random: bool = False

    def __post_init__(self) -> None:
        if not callable(self.lambd):
            raise _checks.wrong_type("lambd", "a function", self.lambd)
        _refuse_foreign(self.lambd)
        _checks.flag("random", self.random)

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        # The garbage collector cannot see a cycle that runs through the library.
        errors = StepErrors()
        pipeline.kept += [self, errors]
        me, how = weakref.proxy(self), (pipeline.has_targets, pipeline.channels_first)
        return [_core.function(errors.wrap(lambda *both: me._run(*both, *how)), bool(self.random))]

    def _run(self, image: Array, seed: int, keeps_size: bool, channels_first: bool) -> Array:
        given = image.transpose(2, 0, 1) if channels_first else image
        result = (
            self.lambd(given, np.random.default_rng(seed)) if self.random else self.lambd(given)
        )
        if type(result) is np.ndarray and (result.dtype, result.shape) == ("uint8", given.shape):
            result = result.transpose(1, 2, 0) if channels_first else result
        else:
            result = self._as_pixels(result, channels_first)
        if keeps_size and result.shape[:2] != image.shape[:2]:
            raise ValueError(
                f"{self.lambd!r} changed an image's size, which its targets cannot follow"
            )
        return _checks.array("an image", result)

    def _as_pixels(self, result: Any, channels_first: bool) -> Array:
        name = getattr(self.lambd, "__name__", "a function")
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


@dataclass(frozen=True, eq=False)
class RandomApply(Transform):
    """With probability `p` all of the transforms in order, and otherwise none."""

    transforms: Steps
    p: float = 0.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "transforms", tuple(flattened(self.transforms)))
        super().__post_init__()

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        steps = _left_to_chance(self.transforms, pipeline)
        return [_core.random_apply(_checks.real("p", self.p), steps)]


@dataclass(frozen=True, eq=False)
class RandomChoice(Transform):
    """One of the transforms, in proportion to `p`. It may also choose between MixUp and CutMix."""

    transforms: Sequence[Steps]
    p: Sequence[float] | None = None

    def __post_init__(self) -> None:
        choices = _checks.items("transforms", self.transforms, lambda _, each: Compose(each))
        weights = (
            [1] * len(choices) if self.p is None else _checks.items("p", self.p, _checks.real, 0)
        )
        if len(weights) != len(choices) or not sum(weights):
            raise ValueError("RandomChoice needs transforms, and a weight for each, not all 0")
        object.__setattr__(self, "transforms", choices)
        object.__setattr__(self, "p", weights)
        super().__post_init__()

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        choices, weights = [list(flattened(each)) for each in self.transforms], list(self.p or ())
        rows = [[step._row for step in each] for each in choices]
        if sorted(rows) == [["cutmix"], ["mixup"]]:
            cutmix_at = rows.index(["cutmix"])
            mixup, cutmix = (vars(choices[at][0]) for at in (1 - cutmix_at, cutmix_at))
            classes = {mixup["num_classes"], cutmix["num_classes"]} - {None}
            if len(classes) > 1:
                raise ValueError("MixUp and CutMix must have the same num_classes")
            pipeline.mixed_classes = max(classes, default=pipeline.classes)
            alphas = {"mixup_alpha": mixup["alpha"], "cutmix_alpha": cutmix["alpha"]}
            share = weights[cutmix_at] / sum(weights)
            return [_core.step("mixup-or-cutmix", as_texts({**alphas, "cutmix_p": share}))]
        branches = [_left_to_chance(each, pipeline) for each in choices]
        steps = [each[0] if len(each) == 1 else _core.random_apply(1, each) for each in branches]
        return [_core.one_of(steps, weights)]


def _left_to_chance(transforms: Steps, pipeline: Pipeline) -> list[_core.Step]:
    before = pipeline.channels_first
    steps = steps_of(transforms, pipeline)
    if pipeline.channels_first != before:
        raise ValueError("RandomApply and RandomChoice cannot hold ToImage")
    return steps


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


def steps_of(transforms: Steps, pipeline: Pipeline) -> list[_core.Step]:
    return [step for each in flattened(transforms) for step in each._steps(pipeline)]


def pipeline_of(transforms: Steps | None, field_names: Iterable[str], classes: int = 0) -> Pipeline:
    """For samples with those fields, and a dataset with that many classes."""
    pipeline = Pipeline(field_names, classes)
    given = list(flattened(() if transforms is None else transforms))
    views = [given]
    if len(given) == 1 and isinstance(given[0], Views):
        pipeline.has_views, views = True, given[0]._pipelines
    floats = set()
    for view in views:
        pipeline.channels_first = pipeline.gives_floats = False
        pipeline.scales, pipeline.float_type = True, "float32"
        pipeline.views.append(steps_of(view, pipeline))
        floats.add((pipeline.gives_floats, pipeline.float_type))
    if len(floats) > 1:
        raise ValueError(
            "either all views or none must have ToTensor or Normalize, and all one dtype"
        )
    return pipeline
