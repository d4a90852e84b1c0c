"""The arguments of `prepare` and `Loader` that say what a dataset's fields are."""

from collections.abc import Iterable, Sequence
from typing import Any

from . import _checks, _instances
from ._rasters import Rasters, rasters_of


def role_settings(
    mask_field: str | None,
    still: Iterable[str] | None,
    rasters: Rasters,
    flip_pairs: Sequence[Sequence[int]] | str | None,
    class_ids: Sequence[int] | None,
) -> dict[str, Any]:
    """The checked arguments, as the binding's `roles_in` reads them."""
    return {
        "mask_field": _checks.optional(_checks.text, "mask_field", mask_field),
        "still": _checks.names("still", still),
        "rasters": [each._role() for each in rasters_of(rasters)],
        "flip_pairs": _instances.flip_pairs(flip_pairs),
        "class_ids": _checks.optional(
            _checks.items,
            "class_ids",
            class_ids,
            lambda name, each: _checks.integer(name, each, -1),
        ),
    }
