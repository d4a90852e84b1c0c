"""Rasters: images of uint8, uint16 or float32, with any number of channels."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

from . import _checks
from ._checks import PathLike
from ._step_arguments import filter_name, filter_of


@dataclass(frozen=True)
class Raster:
    """A field among `rasters` that needs more than its name.

    Attributes:
        field: A sample's key, a manifest's column, a dataset's field, or "image".
        folder: For images in files: where their rasters are, paired by path less extension.
        interpolation: For every step, in place of its own. "nearest" suits sparse depth.
        layout: Of arrays with three axes. By default a PyTorch tensor is "chw", and the shape of
            any other must show it.
        at_image_size: It comes out at the image's size. By default it keeps its scale to the image.
    """

    field: str
    _: KW_ONLY
    folder: PathLike | None = None
    interpolation: Any = None
    layout: Literal["chw", "hwc"] | None = None
    at_image_size: bool = False

    def __post_init__(self) -> None:
        _checks.text("field", self.field)
        _checks.optional(_checks.choice, "layout", self.layout, ("chw", "hwc"))
        _checks.flag("at_image_size", self.at_image_size)
        if self.interpolation is not None:
            filter_of(self.interpolation)

    def _role(self) -> tuple[str, str, bytes | None]:
        """As the library takes it."""
        options = [
            "" if self.interpolation is None else filter_name(self.interpolation),
            self.layout or "",
            "at-image-size" if self.at_image_size else "",
        ]
        return self.field, ":".join(options), _checks.optional(_checks.path, "folder", self.folder)


Rasters: TypeAlias = str | Raster | Sequence[str | Raster] | None


def rasters_of(given: Rasters) -> list[Raster]:
    listed = [given] if isinstance(given, str | Raster) else [] if given is None else given
    return _checks.items(
        "rasters", listed, lambda _, each: each if isinstance(each, Raster) else Raster(each)
    )
