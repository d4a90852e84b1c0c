"""Turning images into a record file, once."""

import codecs
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from . import _checks, _core, _objects, _tables
from ._checks import PathLike, Size
from ._dataset import Dataset
from ._rasters import Rasters, rasters_of
from ._roles import role_settings
from ._samples import Keys, Rows
from ._step_arguments import filter_of
from ._work import Progress, Work


@dataclass(frozen=True)
class Report:
    """What one call of `prepare` did."""

    decoded: int
    reused: int
    source_bytes_read: int
    skipped: list[tuple[str, str]]  # Each bad image's name, and the reason.
    changes: list[str]  # What differs from the last build from the same place.
    bytes: int  # The size of the .mill file,
    source_bytes: int  # and of the source, or 0 if that is not known.


class PreparedDataset(Dataset):
    """An open .mill file, at `path`, and a `report` on how it came about."""

    def __init__(self, source: _core.Source, path: Path, report: Report) -> None:
        super().__init__(source)
        self.path = path
        self.report = report


def _resizing(size: Any, min_side: Any, max_side: Any, fit: str) -> dict[str, Any]:
    if sum(each is not None for each in (size, min_side, max_side)) > 1:
        raise ValueError("give only one of size, min_side and max_side")
    if fit != "stretch" and size is None:
        raise ValueError("fit needs a size")
    return {
        "size": _checks.optional(_checks.size, "size", size),
        "min_side": _checks.optional(
            _checks.integer, "min_side", min_side, 1, _checks.LARGEST_SIDE
        ),
        "max_side": _checks.optional(
            _checks.integer, "max_side", max_side, 1, _checks.LARGEST_SIDE
        ),
        "fit": _checks.choice("fit", fit, ("stretch", "crop", "pad")),
    }


def _refuse(what: str, **given: object) -> None:
    if names := [name for name, value in given.items() if value is not None]:
        raise ValueError(f"{' and '.join(names)} cannot be used with {what}")


def _encoding(name: str) -> str:
    """Python's own name for any of its aliases. The others are iconv's."""
    try:
        return codecs.lookup(name).name
    except LookupError:
        return name


def _opened_by_library(source: Any) -> _core.Source | list[bytes] | None:
    """A dataset, a path, or the files of a dataset. Any other list holds samples."""
    if isinstance(source, Dataset):
        return source._source
    if _checks.is_path(source):
        return [_checks.path("source", source)]
    first = source[0] if isinstance(source, list | tuple) and source else None
    if isinstance(first, str | os.PathLike) and _core.is_dataset(_checks.path("source", first)):
        return _checks.items("source", source, _checks.path)
    return None


def prepare(
    source: Any,
    *,
    output: PathLike | None = None,
    size: Size | None = None,
    min_side: int | None = None,
    max_side: int | None = None,
    fit: Literal["stretch", "crop", "pad"] = "stretch",
    interpolation: Any = "bilinear",
    channels: int = 3,
    max_value: int | None = None,
    store: Literal["automatic", "raw", "original", "jpeg"] = "automatic",
    quality: int | None = None,
    classes: Sequence[str] | None = None,
    on_bad: Literal["fail", "skip"] = "fail",
    key: str | None = None,
    masks: PathLike | None = None,
    mask_fill: int | None = None,
    drawn_on: Literal["automatic", "upright", "stored"] = "automatic",
    captions: bool | None = None,
    yolo: bool = True,
    yolo_yaml: PathLike | None = None,
    yolo_rows: Literal["automatic", "boxes", "polygons"] = "automatic",
    root: PathLike | None = None,
    encoding: str | None = None,
    path_column: str | None = None,
    mask_column: str | None = None,
    label_column: str | None = None,
    image_field: str | None = None,
    mask_field: str | None = None,
    still: str | Sequence[str] | None = None,
    rasters: Rasters = None,
    boxes_only: bool = False,
    box_format: Literal["xywh", "xyxy"] | None = None,
    flip_pairs: Sequence[Sequence[int]] | Literal["none"] | None = None,
    class_ids: Sequence[int] | None = None,
    columns: Sequence[str] | None = None,
    cache: PathLike | None = None,
    threads: int | None = None,
    decoder: Literal["builtin", "stb", "turbo"] = "builtin",
    progress: Progress = None,
) -> PreparedDataset:
    """Checks every image and stores it in a .mill file. Only what has changed is decoded again.

    Args:
        source: A folder of class folders, a YOLO folder, a manifest, COCO's JSON, Parquet files, a
            `Dataset` or its files, or any iterable or indexable of samples, such as a torch Dataset
            or a pyarrow table. A sample is an image, (image, target), or a dict with "image" and
            any of "label", "mask", "boxes", "box_labels", "points" and further fields. An image is
            Pillow's, a uint8 array, the bytes of a file, or a path. Beside boxes, "masks" may be
            (N, H, W) and "keypoints" (N, K, 3). "objects" holds all of these in COCO's terms.
        output: Where to put the file. By default it lies in the cache, and may be evicted later.
        size: Resizes to a square, or to (height, width), in the way that `fit` says.
        min_side, max_side: Shrinks the shorter or the longer side to this. Neither enlarges.
        channels: 1 stores grey.
        max_value: The value of white in 16-bit images, such as 4095 for 12-bit scans. Without it,
            data that seem to have 14 bits or fewer are refused.
        store: "raw" pixels, the "original" files, or "jpeg". By default raw only if the pixels
            change. With "jpeg", a JPEG that nothing changes keeps its bytes, and masks are PNG.
        quality: For "jpeg", from 1 to 100. By default 90.
        classes: The names in label order, such as a training set's `classes`.
        on_bad: "skip" leaves out bad images, and lists them in `report.skipped`.
        key: For samples in Python: text that changes whenever they do, on your word. If the cache
            knows it, only the first sample is read. With no key, all are read and hashed.
        masks: A folder of masks, paired with the images by path less extension.
        mask_fill: The index of padding in masks, here and later in a Loader. By default 255, or
            65535 if any mask is uint16, a 16-bit PNG, or has an index over 255, or 0 if the masks
            have white objects on black.
        drawn_on: What masks and boxes were drawn on, where an image has an EXIF orientation.
        captions: Whether a .txt beside each image becomes the field "caption". By default it does
            in a folder, unless such files hold boxes. An image with no such file gets "".
        yolo: False does not look for YOLO's label files or Pascal VOC's XML.
        yolo_yaml: The YOLO dataset's YAML, or "none". By default one near the images.
        yolo_rows: What label rows of over five numbers start with, if nothing else settles it.
        root: Where the paths of a manifest or of COCO's JSON start.
        encoding, path_column, mask_column: For a manifest.
        label_column, image_field: Where the label and the image are, if their names are unusual.
            A `label_column` of "none" means no labels.
        mask_field, still: A second image of a sample's size must be named as the mask, as a
            raster, or as one of the fields that stay still, before any step moves the image.
        rasters: The fields, such as a depth map, that follow the image's geometry in their own
            type, channels and scale. "image" makes the image itself one. Each is a name or a
            `Raster`, and holds an array, or a .npy, TIFF or other image file.
        boxes_only: Leaves out the masks and keypoints of COCO's and YOLO's boxes.
        box_format: Of "bbox" in Hugging Face's `objects`. By default COCO's "xywh", and an error if
            the boxes read better as corners.
        flip_pairs: The keypoints of a box that swap in a flip, such as [(1, 2), (3, 4)], or "none".
            By default the dataset's. Without any, flipping keypoints is an error.
        class_ids: The id of each class in `Batch.targets`. By default the source's own.
            torchvision's detectors take 0 for the background.
        columns: Of Parquet files or a table, those to keep, with the image's. By default all.
        cache: A folder to use in place of $XDG_CACHE_HOME/millrace or ~/.cache/millrace.
        progress: By default a bar shows on a terminal and in a notebook. True or False decides;
            a function is called with (stage, done, total), where a total of 0 is unknown.

    Raises:
        BadImagesError: Lists every image that cannot be used, after all have been tried.
    """
    options = {
        **_resizing(size, min_side, max_side, fit),
        "filter": filter_of(interpolation),
        "channels": _checks.channels(channels),
        "max_value": _checks.optional(_checks.integer, "max_value", max_value, 1, 65535),
        "store": _checks.choice("store", store, ("automatic", "raw", "original", "jpeg")),
        "quality": _checks.optional(_checks.integer, "quality", quality, 1, 100),
        "on_bad": _checks.choice("on_bad", on_bad, ("fail", "skip")),
        "drawn_on": _checks.choice("drawn_on", drawn_on, ("automatic", "upright", "stored")),
        "mask_fill": _checks.optional(_checks.integer, "mask_fill", mask_fill, 0, 65535),
        "captions": _checks.optional(_checks.flag, "captions", captions),
        **role_settings(mask_field, still, rasters, flip_pairs, class_ids),
        "boxes_only": _checks.flag("boxes_only", boxes_only),
        "yolo": _checks.flag("yolo", yolo),
        "yolo_yaml": _checks.optional(_checks.path, "yolo_yaml", yolo_yaml),
        "yolo_rows": _checks.choice("yolo_rows", yolo_rows, ("automatic", "boxes", "polygons")),
        "decoder": _checks.choice("decoder", decoder, _checks.DECODERS),
        "threads": _checks.optional(_checks.integer, "threads", threads, 1) or 0,
        "classes": _checks.optional(_checks.items, "classes", classes, _checks.raw_text),
    }
    for name, path in {"output": output, "cache": cache, "masks": masks, "root": root}.items():
        options[name] = _checks.optional(_checks.path, name, path)
    for_manifests = {"encoding": encoding, "path_column": path_column, "mask_column": mask_column}
    words = {"key": key, "label_column": label_column, "image_field": image_field}
    for name, word in {**words, **for_manifests}.items():
        options[name] = _checks.optional(_checks.text, name, word)
    options["encoding"] = encoding and _encoding(encoding)
    _checks.optional(_checks.choice, "box_format", box_format, _objects.BOX_FORMATS)

    work = Work(progress)
    is_table = _tables.as_table(source) is not None
    if not is_table:
        _refuse("anything but a table", columns=columns)
    if not is_table and (files := _opened_by_library(source)) is not None:
        _refuse("files, which are known by their content", key=key)
        _refuse("files", box_format=box_format)
        made = work.run(_core.prepare_source, work.job, options, files)
    elif coco := _objects.as_coco_file(source):
        options["root"] = _checks.path("root", coco.root)
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            file.write(coco.text)
            file.flush()
            made = work.run(_core.prepare_source, work.job, options, [os.fsencode(file.name)])
    else:
        for_yolo = {"yolo_yaml": yolo_yaml, "yolo_rows": options["yolo_rows"] or None}
        _refuse("samples in Python", captions=captions or None, boxes_only=boxes_only or None)
        _refuse("samples in Python", masks=masks, root=root, **for_manifests, **for_yolo)
        kept = _checks.optional(_checks.items, "columns", columns, _checks.text)
        names = [each.decode(errors="surrogateescape") for each in options["classes"] or []]
        keys = Keys(image_field, label_column, mask_field, options["still"], rasters_of(rasters))
        rows = Rows(source, names, keys, kept, box_format)
        options |= {"mask_field": None, "still": rows.still}  # The rows name their mask "mask".
        options["rasters"] = [each._role() for each in rows.rasters]
        options |= {"image_field": None, "expected": rows.expected, "inputs": rows.inputs}
        options["classes"] = _checks.items("classes", rows.classes or [], _checks.raw_text)
        options["points_are_indices"] = rows.has_keypoints
        if key is not None:
            options["key"] = repr((key, image_field, label_column, mask_field, kept)) + (
                box_format or ""
            )
        take = partial(work.on_caller, rows.take)
        made = work.run(_core.prepare_rows, work.job, options, rows.fields, take)
    return PreparedDataset(made[0], Path(made[1]), Report(*made[2:]))
