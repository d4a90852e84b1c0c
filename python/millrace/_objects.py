"""Objects in COCO's terms: Hugging Face's `objects` column, and torchvision's CocoDetection."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _checks
from ._checks import Array
from ._instances import Outlines, rank_of, size_of

BOX_FORMATS = ("xywh", "xyxy")
LABEL_KEYS = ("category", "category_id", "categories", "label", "labels")
# If this many boxes are all valid as corners too, that is no accident, and the check need not wait.
BOXES_TO_JUDGE = 100


def are_objects(value: Any) -> bool:
    """Whether `value` is a list of objects with a "bbox", or a dict of such lists."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, Mapping) and "bbox" in first


def _columns(objects: Any) -> Mapping[str, Any]:
    if isinstance(objects, Mapping):
        return {key: [] if column is None else column for key, column in objects.items()}
    keys = {key for each in objects or [] for key in each}
    return {key: [each.get(key) for each in objects] for key in keys}


def _first_filled(column: Any) -> Any:
    return next((each for each in column if each is not None and len(each) != 0), None)


def is_bare(sample: Mapping[str, Any]) -> bool:
    """Whether `sample` may have no objects, in a form that hides the fields of other samples."""
    if "boxes" in sample:
        lists = [sample[key] for key in ("masks", "keypoints") if rank_of(sample.get(key)) == 1]
        return any(len(each) == 0 for each in lists)
    if are_objects(sample.get("objects")):
        return len(_columns(sample["objects"])["bbox"]) == 0
    has_empty_list = any(
        isinstance(sample.get(key), list) and not sample[key] for key in ("objects", "label")
    )
    return has_empty_list or sample.keys() == {"image", "image_id"}


class Objects:
    """Turns "objects" into a sample's boxes, labels, crowd flags, masks and keypoints."""

    def __init__(self, example: Any, box_format: str | None) -> None:
        columns = _columns(example)
        self.label_key = next((key for key in LABEL_KEYS if key in columns), None)
        self.classes: list[str] | None = None
        self._has_crowd = "iscrowd" in columns
        self._has_masks = _first_filled(columns.get("segmentation", [])) is not None
        first = _first_filled(columns.get("keypoints", []))
        self._joints = 0 if first is None else np.size(first) // 3
        self._are_corners = box_format == "xyxy"
        self._is_format_known = box_format is not None or "category_id" in columns
        self._boxes_seen = 0
        self._may_be_corners = False

    def expand(self, sample: Mapping[str, Any]) -> dict[str, Any]:
        parts = dict(sample)
        columns = _columns(parts.pop("objects" if "objects" in parts else "label", None))
        boxes = self._given_boxes(columns)
        if not self._are_corners:
            boxes[:, 2:] += boxes[:, :2]
        parts["boxes"] = boxes
        if self.label_key:
            parts["box_labels"] = [self._label(each) for each in columns.get(self.label_key, [])]
        if self._has_crowd:
            parts["box_crowd"] = columns.get("iscrowd", [0] * len(boxes))
        for key, is_kept in (("segmentation", self._has_masks), ("keypoints", self._joints)):
            if not is_kept and _first_filled(columns.get(key, [])) is not None:
                raise ValueError(f'its objects have "{key}", but the first objects have none')
        absent = [None] * len(boxes)
        if self._has_masks:
            parts["box_masks"] = Outlines(columns.get("segmentation", absent))
        if self._joints:
            parts["box_keypoints"] = [
                self._keypoints(each) for each in columns.get("keypoints", absent)
            ]
        return parts

    def weigh_format(self, sample: Mapping[str, Any], image: bytes | Array) -> None:
        """Some datasets hold corners under COCO's name, which their sizes or areas betray."""
        if self._is_format_known:
            return
        columns = _columns(sample.get("objects"))
        boxes = self._given_boxes(columns)
        try:
            extent = np.array(size_of(image)[::-1])
        except ValueError:  # The library lists it as a bad image.
            return
        starts, ends = boxes[:, :2], boxes[:, 2:]
        self._is_format_known = bool((ends < starts).any())
        areas = np.array(columns.get("area", np.nan), float)
        fits = [np.abs(areas - sides.prod(axis=1)) <= 1 for sides in (ends - starts, ends)]
        self._may_be_corners |= bool(
            (starts + ends > extent + 1).any() or (fits[0] & ~fits[1]).any()
        )
        self._boxes_seen += len(boxes)
        if self._boxes_seen >= BOXES_TO_JUDGE:
            self.check_format()

    def check_format(self) -> None:
        if self._may_be_corners and not self._is_format_known:
            raise ValueError(
                'each "bbox" so far reads better as corners than as COCO\'s left, top, width and '
                'height: give box_format="xyxy" or box_format="xywh"'
            )

    @staticmethod
    def _given_boxes(columns: Mapping[str, Any]) -> Array:
        boxes = _checks.array('"bbox"', columns.get("bbox", [])).astype(float)
        if boxes.size != 0 and boxes.shape[1:] != (4,):
            raise ValueError(f'"bbox" must have the shape (N, 4), not {boxes.shape}')
        return boxes.reshape(-1, 4)

    def _label(self, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if given not in (self.classes or []):
            raise ValueError(f"the label {given!r} is not in `classes`")
        return (self.classes or []).index(given)

    def _keypoints(self, given: Any) -> Any:
        """Rows of three. A last one that is short is left for the field to refuse."""
        numbers = np.ravel([] if given is None else given).tolist() or [0] * (3 * self._joints)
        return [numbers[at : at + 3] for at in range(0, len(numbers), 3)]


def coco_selection(source: Any) -> tuple[Any, list[Any]] | None:
    """torchvision's CocoDetection, also inside a Subset, and the ids of the images in order."""
    if type(source).__name__ == "Subset" and (whole := coco_selection(source.dataset)):
        return whole[0], [whole[1][int(index)] for index in source.indices]
    is_coco = type(source).__name__ == "CocoDetection" and hasattr(source, "coco")
    return (source, list(source.ids)) if is_coco else None


class CocoFile(NamedTuple):
    text: str
    root: Any


def as_coco_file(source: Any) -> CocoFile | None:
    """The JSON of a CocoDetection with no transforms, which the library reads without Pillow."""
    if (selection := coco_selection(source)) is None:
        return None
    dataset, ids = selection
    if not ids or dataset.transforms is not None or len(set(ids)) != len(ids):
        return None
    tables = {
        "images": [dataset.coco.imgs[each] for each in ids],
        "annotations": [row for each in ids for row in dataset.coco.imgToAnns.get(each, [])],
        "categories": list(dataset.coco.cats.values()),
    }
    text = json.dumps(tables, default=lambda v: v.decode() if isinstance(v, bytes) else v.tolist())
    return CocoFile(text, dataset.root)
