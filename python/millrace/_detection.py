"""The removal of a detector's duplicate boxes."""

from typing import Any

import numpy as np

from . import _checks, _core
from ._checks import Array
from ._work import Work


def non_max_suppression(
    boxes: Any,
    scores: Any,
    labels: Any = None,
    *,
    min_score: float = 0.25,
    max_overlap: float = 0.45,
    max_detections: int = 300,
) -> Array:
    """The indices of the boxes that no better one overlaps too much, the best first.

    Args:
        boxes: One image's, as (N, 4): left, top, right, bottom.
        scores: (N,). Equal ones keep their order, and NaN is dropped.
        labels: (N,). If given, a box suppresses only those of its own label.
        min_score: Lower ones are dropped.
        max_overlap: The intersection over union past which the worse box goes.
        max_detections: At most this many are kept.
    """
    corners, ranks = _checks.array("boxes", boxes), _checks.array("scores", scores)
    classes = np.zeros(ranks.shape, np.int64) if labels is None else _checks.array("labels", labels)
    if ranks.ndim != 1 or corners.shape != (len(ranks), 4) or classes.shape != ranks.shape:
        raise ValueError(
            "boxes, scores and labels must have shapes (N, 4), (N,) and (N,), "
            f"not {corners.shape}, {ranks.shape} and {classes.shape}"
        )
    kept = Work().run(
        _core.non_max_suppression,
        np.column_stack([corners, ranks]).astype(np.float32, order="C"),
        np.unique(classes, return_inverse=True)[1].tolist(),
        _checks.real("min_score", min_score),
        _checks.real("max_overlap", max_overlap, 0, 1),
        _checks.integer("max_detections", max_detections),
    )
    return np.array(kept, np.int64)
