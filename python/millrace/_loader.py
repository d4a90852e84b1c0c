"""The loader."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from . import _checks, _core, _trainers
from ._batch import Batch, BatchMaker
from ._dataset import Dataset
from ._epochs import Epochs, Place
from ._orders import Order, order_settings
from ._pass import Pass, Start
from ._rasters import Rasters
from ._roles import role_settings
from ._step_errors import unwrapping
from ._transform import Steps, pipeline_of


@dataclass(frozen=True)
class Times:
    """Where a loader's time went, in seconds. The first two are summed over its threads."""

    reading: float
    decoding: float
    waiting: float  # The caller's, for batches that were not ready.
    consumer: float  # The caller's own work between batches.
    bottleneck: str  # "reading", "decoding" or "consumer".


def _can_pin() -> bool:
    if import_module("torch").cuda.is_available():
        return True
    warnings.warn("pin_memory does nothing, since CUDA is not available", stacklevel=3)
    return False


def _collation(ragged: bool, padded: bool) -> int:
    """Its position in the library's enum."""
    chosen = [_checks.flag("ragged", ragged), _checks.flag("padded", padded)]
    if all(chosen):
        raise ValueError("give ragged or padded, not both")
    return 1 + chosen.index(True) if any(chosen) else 0


class Loader:
    """Batches of a dataset, made ahead on threads of its own. It stands in for DataLoader.

    Each pass over it is the next epoch, and gives a `Batch`, the pair (images, labels), at a time.
    Batches depend on the data, the transforms, the order and the seed, and never on `threads`.
    Lightning, Accelerate and transformers' Trainer take it as it is.

    Args:
        data: From `prepare` or `open`.
        transforms: A list of `millrace.transforms` and Python functions, or a `Compose`. Images
            are uint8, or of a raster's type, unless it has `ToTensor`, `ToDtype` or `Normalize`.
        batch_size: For each rank.
        shuffle: False is short for `order="sequential"`.
        order: "shuffled" (the default), "sequential", "windowed", "aspect_grouped", a `Windowed`,
            a `Weighted`, an `AspectGrouped`, a list of indices, a sampler such as PyTorch's, or a
            function from the epoch's number to its indices. Each gives the epoch of all ranks.
        repeats: Repeated augmentation: each sample of the order comes this many times in a row.
            An epoch keeps its length, so one pass of the order lasts this many epochs.
        seed: Of the order and the transforms. Give every rank the same.
        threads: By default, this rank's share of the machine's cores.
        drop_last: Leaves out a last batch that is short.
        tensors: "torch" gives PyTorch tensors in place of NumPy arrays. Neither is a copy.
        pin_memory: Gives PyTorch tensors in pinned memory, copied there on a further thread.
        rank, world_size: By default those of torch.distributed, torchrun, mpirun or srun when
            a pass begins. `rank=0, world_size=1` gives this process all of the data.
        remainder: For samples that do not divide among ranks. "pad" repeats some and counts them
            in `Batch.padding`, "drop" leaves them out, and "uneven" lets ranks differ by one.
        channels: 3 for RGB or 1 for grey, whatever is stored.
        layout: "chw" or "hwc".
        ragged: Gives images, and masks, as lists in which each has its own size.
        padded: Pads images with zeros, on the right and at the bottom, to their batch's largest.
            `Batch.sizes` has their own sizes.
        size_multiple: Rounds a padded batch's height and width up to a multiple, such as 32.
        mask_fill: The index of a mask's padding. By default `data.mask_fill`.
        min_box_side, min_box_visible: A box is dropped if it ends up narrower or lower than the
            first, in pixels, or with less than the second share of its area left.
        on_bad: "substitute" puts another sample in place of a damaged one, and tells so in
            `Batch.substitutions`.
        epochs: How many will run. Each is then begun during the last step of the one before,
            unless the order is a sampler or a function.
        batches_ahead: By default 3, or enough to keep all threads busy.
        image_field, label_field: For data with several images, or labels under another name.
        mask_field, rasters, still: As for `prepare`, which records them. A second image of a
            sample's size must be named in one of these before any step moves the image.
        flip_pairs: The keypoints of a box that swap in a flip, such as [(1, 2), (3, 4)], or "none".
            By default the dataset's. Without any, flipping keypoints is an error.
        class_ids: The id of each class in `Batch.targets`. By default the source's own.
            torchvision's detectors take 0 for the background.
        decoder: For JPEG. Only "turbo" reads arithmetic coding.
    """

    # For Accelerate, whose default factor DataLoader refuses, and which must not shard it again.
    prefetch_factor = None
    _is_accelerate_prepared = True

    def __init__(
        self,
        data: Dataset,
        transforms: Steps | None = None,
        batch_size: int = 64,
        *,
        shuffle: bool | None = None,
        order: Order | None = None,
        repeats: int = 1,
        seed: int = 0,
        threads: int | None = None,
        drop_last: bool = False,
        tensors: Literal["numpy", "torch"] = "numpy",
        pin_memory: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        remainder: Literal["pad", "drop", "uneven"] = "pad",
        channels: int = 3,
        layout: Literal["chw", "hwc"] = "chw",
        ragged: bool = False,
        padded: bool = False,
        size_multiple: int = 1,
        mask_fill: int | None = None,
        min_box_side: float = 1.0,
        min_box_visible: float = 0.0,
        on_bad: Literal["fail", "substitute"] = "fail",
        epochs: int | None = None,
        batches_ahead: int | None = None,
        image_field: str | None = None,
        label_field: str | None = None,
        mask_field: str | None = None,
        still: str | Sequence[str] | None = None,
        rasters: Rasters = None,
        flip_pairs: Sequence[Sequence[int]] | Literal["none"] | None = None,
        class_ids: Sequence[int] | None = None,
        decoder: Literal["builtin", "stb", "turbo"] = "builtin",
    ) -> None:
        if not isinstance(data, Dataset):
            raise _checks.wrong_type("data", "from millrace.prepare or millrace.open", data)
        if order is None:
            order = (
                "automatic" if shuffle is None or _checks.flag("shuffle", shuffle) else "sequential"
            )
        elif shuffle is not None:
            raise ValueError("give shuffle or order, not both")
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        given = {
            "rank": _checks.optional(_checks.integer, "rank", rank),
            "world": _checks.optional(_checks.integer, "world_size", world_size, 1),
            "threads": _checks.optional(_checks.integer, "threads", threads, 1),
        }
        self._options: dict[str, Any] = {
            "batch_size": _checks.integer("batch_size", batch_size, 1),
            "seed": _checks.integer("seed", seed, 0, 2**64 - 1),
            "repeats": _checks.integer("repeats", repeats, 1),
            "drop_last": _checks.flag("drop_last", drop_last),
            "remainder": _checks.choice("remainder", remainder, ("pad", "drop", "uneven")),
            "channels": _checks.channels(channels),
            "layout": _checks.choice("layout", layout, ("chw", "hwc")),
            "collate": _collation(ragged, padded),
            "size_multiple": _checks.integer("size_multiple", size_multiple, 1),
            "mask_fill": _checks.optional(_checks.integer, "mask_fill", mask_fill, 0, 65535),
            "min_box_side": _checks.real("min_box_side", min_box_side, 0),
            "min_box_visible": _checks.real("min_box_visible", min_box_visible, 0, 1),
            "on_bad": _checks.choice("on_bad", on_bad, ("fail", "substitute")),
            "epochs": _checks.optional(_checks.integer, "epochs", epochs),
            "batches_ahead": _checks.optional(_checks.integer, "batches_ahead", batches_ahead, 1),
            "image_field": _checks.optional(_checks.text, "image_field", image_field),
            "label_field": _checks.optional(_checks.text, "label_field", label_field),
            "decoder": _checks.choice("decoder", decoder, _checks.DECODERS),
        }
        for_torch = _checks.choice("tensors", tensors, ("numpy", "torch")) == 1
        pins = _checks.flag("pin_memory", pin_memory) and _can_pin()

        given_roles = role_settings(mask_field, still, rasters, flip_pairs, class_ids)
        self.dataset = data = data._with_roles(given_roles)
        self.batch_size = int(batch_size)
        further = data._further_rasters(image_field)
        roles = [*data._roles, *(["raster"] if further else [])]
        self._pipeline = pipeline_of(transforms, roles, len(data.classes))
        if self._pipeline.asks_for_uint8 and len(further) < len(data._rasters):
            raise ValueError("the image is a raster, which ToDtype cannot convert to uint8")
        self._options["float_type"] = self._pipeline.float_type
        self._maker = BatchMaker(data, further, self._pipeline, for_torch or pin_memory, pins)
        self._order = order_settings(
            order, len(data), int(seed), lambda: data._sizes(self._options)
        )
        if self._order["kind"] == "sampled" and epochs != 1:
            # An epoch that began early would miss what the user changes in the sampler between
            # epochs, and might seed the global generators on another thread while they are in use.
            self._options["epochs"] = None
        self._given = {name: value for name, value in given.items() if value is not None}
        self._can_gather = remainder != "uneven"
        is_fixed = self._order["kind"] in ("sequential", "listed") and repeats == 1
        self._epochs = Epochs(shuffles=not is_fixed)
        self._made_for: dict[str, int] = {}
        self._handover = _trainers.Handover()
        self._current()

    def _placement(self) -> dict[str, int]:
        """A trainer may start its ranks long after the loader was made."""
        place = {**_trainers.placement(), **self._given}
        gathers = place["world"] > 1 and self._can_gather and _trainers.accelerate_is_running()
        return {**place, "split": int(gathers)}

    def _current(self) -> _core.Loader:
        """The library's loader for the ranks that are in force."""
        place = self._placement()
        if place != self._made_for:
            kind = _core.FloatLoader if self._pipeline.gives_floats else _core.Loader
            options = {**self._options, **place}
            self._loader = kind(self.dataset._source, self._pipeline.views, self._order, options)
            self._lengths: dict[int, int] = {}  # Of the latest epoch that was asked about.
            self._made_for = place
        return self._loader

    @property
    def rank(self) -> int:
        """This process's, in a pass that begins now."""
        return self._placement()["rank"]

    @property
    def world_size(self) -> int:
        """The number of ranks that share a pass that begins now."""
        return self._placement()["world"]

    def __len__(self) -> int:
        """This rank's batches in the whole of the current epoch."""
        loader, epoch = self._current(), self._epochs.reached.epoch
        if epoch not in self._lengths:
            self._lengths = {epoch: unwrapping(loader.batches, epoch)}
        return self._lengths[epoch]

    @property
    def epoch(self) -> int:
        """The number of the epoch that the next pass gives."""
        return self._epochs.upcoming(self.world_size).epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's epoch. A state that was loaded for that epoch still holds."""
        number, upcoming = _checks.integer("epoch", epoch), self._epochs.upcoming(self.world_size)
        self._epochs.choose(upcoming if number == upcoming.epoch else Place(number, 0))

    def state_dict(self) -> dict[str, str]:
        """The place after the last batch that was handed out, or after a pass that has ended.

        It is the same on every rank, and holds for any number of ranks and any batch size.
        """
        return {"state": self._loader.state(*self._epochs.reached)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """The next pass is then the rest of that epoch. The data, order and seed must agree."""
        if not isinstance(state_dict, Mapping):
            raise _checks.wrong_type("state_dict", "a dict from Loader.state_dict", state_dict)
        if "state" not in state_dict:
            raise ValueError('state_dict has no "state": it must come from Loader.state_dict')
        state = _checks.text("state", state_dict["state"])
        self._epochs.choose(Place(*unwrapping(self._loader.place_of, state)))

    @property
    def times(self) -> Times:
        """Summed over all batches so far."""
        return Times(*self._loader.times())

    def __iter__(self) -> Iterator[Batch]:
        """A pass, which begins when its first batch is asked for."""
        return self._pass()

    def _pass(self, skipped_batches: int = 0) -> Pass:
        def begin() -> Start:
            loader, world = self._current(), self._made_for["world"]
            epoch, consumed = self._epochs.upcoming(world)
            place = Place(epoch, max(consumed, loader.consumed_after(epoch, skipped_batches)))
            return Start(loader.epoch(*place), place, world, self.batch_size * world)

        return Pass(begin, self._epochs, self._maker)

    @property
    def sampler(self) -> Any:
        """Has `set_epoch`, like DistributedSampler. Lightning gives the epoch through it."""
        return _trainers.sampler(self.set_epoch, self._order["kind"] == "sequential", self.dataset)

    @property
    def batch_sampler(self) -> _trainers.BatchSampler:
        """With `collate_fn`, what Accelerate's `skip_first_batches` builds a DataLoader from."""
        return _trainers.BatchSampler(len(self), self._pass, self.set_epoch, self._handover)

    @property
    def collate_fn(self) -> _trainers.Handover:
        """See `batch_sampler`."""
        return self._handover

    def __reduce__(self) -> Any:
        raise TypeError(
            "a Loader cannot be pickled: make one in each process, or save state_dict()"
        )
