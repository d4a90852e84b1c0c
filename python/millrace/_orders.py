"""The orders in which a loader can visit samples."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _checks
from ._checks import Array
from ._samplers import Sampled, is_sampler


@dataclass(frozen=True)
class Windowed:
    """Every sample once, shuffled so that storage is read in large blocks.

    It suits data that is larger than RAM. `lanes` blocks of `block` samples are mixed at a time;
    0 chooses by the dataset's size.
    """

    lanes: int = 0
    block: int = 0


@dataclass(frozen=True)
class Weighted:
    """Draws with replacement, each sample in proportion to its weight: WeightedRandomSampler.

    An epoch has `num_samples` draws over all ranks, by default as many as there are samples.
    """

    weights: Sequence[float] | Array
    num_samples: int | None = None


@dataclass(frozen=True)
class AspectGrouped:
    """Every sample once, with images of like aspect ratio together, so batches need little padding.

    The shuffled epoch is sorted by shape within pools of `pool` samples, by default 1024. Raise it
    if a step over all ranks takes more than about a hundred.
    """

    pool: int | None = None


Order: TypeAlias = (
    Literal["automatic", "shuffled", "sequential", "windowed", "aspect_grouped"]
    | Windowed
    | Weighted
    | AspectGrouped
    | Sequence[int]
    | Array
    | Iterable[int]
    | Callable[[int], Iterable[int]]
)


def order_settings(
    order: Order, samples: int, seed: int, image_sizes: Callable[[], Array]
) -> dict[str, Any]:
    if isinstance(order, str):
        with_options: dict[str, Order] = {"windowed": Windowed(), "aspect_grouped": AspectGrouped()}
        _checks.choice("order", order, ("automatic", "shuffled", "sequential", *with_options))
        if order not in with_options:
            return {"kind": order}
        order = with_options[order]
    if isinstance(order, AspectGrouped):
        pool = _checks.optional(_checks.integer, "pool", order.pool, 1)
        return {"kind": "aspect_grouped", "pool": pool, "sizes": image_sizes().astype(np.uint64)}
    if isinstance(order, Windowed):
        lanes, block = _checks.integer("lanes", order.lanes), _checks.integer("block", order.block)
        return {"kind": "windowed", "lanes": lanes, "block": block}
    if isinstance(order, Weighted):
        weights = _checks.array("weights", order.weights)
        if weights.ndim != 1 or weights.dtype.kind not in "biuf":
            raise TypeError("weights must be a list of numbers")
        draws = _checks.optional(_checks.integer, "num_samples", order.num_samples, 1) or 0
        return {"kind": "weighted", "weights": weights.astype(np.float64), "draws": draws}
    if hasattr(order, "__getitem__") and not hasattr(order, "set_epoch"):
        return {"kind": "listed", "indices": _checks.indices("order", order, samples)}
    if not is_sampler(order):
        wanted = "a name, one of millrace's orders, a list of indices, a sampler with a length"
        raise _checks.wrong_type("order", f"{wanted}, or a function of the epoch", order)
    return Sampled(order, samples, seed).settings()
