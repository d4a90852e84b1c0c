"""Boxes with masks and keypoints, beside pycocotools and torchvision."""

import contextlib
import io
import json

import numpy as np
from PIL import Image
from support import Case, encoded, needs, noise

import millrace
from millrace import transforms as T

HEIGHT, WIDTH = 45, 60
IDS = [1, 7, 90]
JOINTS = ["nose", "left_eye", "right_eye"]
FLIP = T.RandomHorizontalFlip(1)


def targets_of(data, steps=None, **options):
    loader = millrace.Loader(data, steps, ragged=True, shuffle=False, **options)
    return [each for batch in loader for each in batch.targets]


def blocks(count):
    """A sample in torchvision's form, whose masks fill their boxes."""
    boxes = np.array([[4 + 14 * n, 6, 12 + 14 * n, 30] for n in range(count)], float).reshape(-1, 4)
    masks = np.zeros((count, HEIGHT, WIDTH), bool)
    for mask, (left, top, right, bottom) in zip(masks, boxes.astype(int), strict=True):
        mask[top:bottom, left:right] = True
    keypoints = [[[box[0] + n, 10 + n, 2 - n] for n in range(3)] for box in boxes]
    return noise(1, HEIGHT, WIDTH)[0], {
        "boxes": boxes,
        "labels": np.arange(count) + 1,
        "masks": masks,
        "keypoints": np.reshape(keypoints, (count, 3, 3)),
    }


@needs("pycocotools")
class Coco(Case):
    def setUp(self):
        from pycocotools import mask as rle
        from pycocotools.coco import COCO

        super().setUp()
        draws = np.random.default_rng(0)
        images, annotations = [], []
        for number, pixels in enumerate(noise(8, HEIGHT, WIDTH)):
            Image.fromarray(pixels).save(self.folder / f"{number}.png")
            size = {"height": HEIGHT, "width": WIDTH}
            images.append({"id": 100 + 3 * number, "file_name": f"{number}.png", **size})
            for count in range(20 if number else 0):
                # Tenths make ties, and these polygons cross themselves and leave the image.
                sizes = 2 * draws.integers(3, 9, 1 + count % 3)
                outline = [draws.uniform(-8, 66, each).round(1).tolist() for each in sizes]
                if count % 10 == 8:
                    outline = rle.encode(np.asfortranarray(pixels[..., 0] > 99).view(np.uint8))
                    outline["counts"] = outline["counts"].decode()
                if count % 10 == 9:
                    outline = {"size": [HEIGHT, WIDTH], "counts": [0, 50, 0, 3, 1000, 1647]}
                box = [*draws.uniform(0, 25, 2), *draws.uniform(6, 20, 2)]
                row = {"id": len(annotations) + 1, "image_id": images[-1]["id"], "bbox": box}
                row |= {"category_id": IDS[count % 3], "iscrowd": int(count == 9), "area": 99}
                row |= {"segmentation": outline, "keypoints": [9, 8, 2, 5, 6, 1, 0, 0, 0]}
                annotations.append(row)
        categories = [{"id": each, "name": f"c{each}", "keypoints": JOINTS} for each in IDS[::-1]]
        self.file = self.folder / "a.json"
        tables = {"images": images, "annotations": annotations, "categories": categories}
        self.file.write_text(json.dumps({"info": {}, **tables}))
        quiet = contextlib.redirect_stdout(io.StringIO())
        quiet.__enter__()
        self.addCleanup(quiet.__exit__, None, None, None)
        self.coco = COCO(self.file)

    def check(self, targets, change=lambda mask: mask):
        self.assertEqual([each["image_id"] for each in targets], list(self.coco.imgs))
        for each in targets:
            rows = self.coco.imgToAnns[each["image_id"]]
            self.assertSame(each["labels"], [row["category_id"] for row in rows])
            self.assertSame(each["iscrowd"], [row["iscrowd"] for row in rows])
            for mask, row in zip(each["masks"], rows, strict=True):
                self.assertSame(mask, change(self.coco.annToMask(row)))

    def test_masks_are_those_of_pycocotools_and_resize_as_in_pillow(self):
        def resized(mask):
            return np.asarray(Image.fromarray(mask).resize((97, 31), Image.NEAREST))

        data = millrace.prepare(self.file)
        self.assertEqual(data.class_ids, IDS)
        self.check(targets_of(data))
        self.check(targets_of(millrace.prepare(data[i] for i in range(8)), class_ids=IDS))
        self.check(targets_of(data, [T.Resize((31, 97)), FLIP]), lambda m: resized(m)[:, ::-1])
        self.check(targets_of(millrace.prepare(self.file, size=(31, 97))), resized)
        self.check(
            targets_of(millrace.prepare(data, size=(31, 97), classes=["c90", "c1", "c7"])), resized
        )
        self.assertSame(
            targets_of(data, FLIP)[1]["keypoints"][0], [[51, 8, 2], [0, 0, 0], [55, 6, 1]]
        )
        self.assertNotIn("masks", targets_of(millrace.prepare(self.file, boxes_only=True))[1])

    def test_the_ground_truth_through_a_resizing_loader_scores_in_full(self):
        from pycocotools.cocoeval import COCOeval

        found = []
        data = millrace.prepare(self.file, max_side=50)
        for batch in millrace.Loader(data, [T.RandomShortestSize([64, 80])], 3, padded=True):
            for each, way in zip(batch.targets, np.linalg.inv(batch.geometry), strict=True):
                self.assertEqual(each["masks"].shape[1:], batch.images.shape[2:])
                corners = each["boxes"].reshape(-1, 2, 2) @ way[:2, :2].T + way[:2, 2]
                for (start, end), label in zip(corners, each["labels"], strict=True):
                    row = {"image_id": each["image_id"], "category_id": label, "score": 1}
                    found.append({**row, "bbox": [*start, *(end - start)]})
        scores = COCOeval(self.coco, self.coco.loadRes(found), "bbox")
        scores.evaluate()
        scores.accumulate()
        scores.summarize()
        self.assertGreater(scores.stats[0], 0.99)

    @needs("torchvision")
    def test_torchvisions_dataset_gives_the_same_plain_transformed_or_wrapped(self):
        from torchvision import datasets

        plain = datasets.CocoDetection(self.folder, self.file)
        self.assertEqual(millrace.prepare(plain).classes, ["c1", "c7", "c90"])
        keys = ["image_id", "boxes", "labels", "masks", "iscrowd"]
        for source in (
            plain,
            datasets.CocoDetection(self.folder, self.file, transform=np.array),
            datasets.wrap_dataset_for_transforms_v2(plain, target_keys=keys),
        ):
            self.check(targets_of(millrace.prepare(source)))


class Samples(Case):
    def test_an_instance_is_kept_or_dropped_whole(self):
        for counts in ([1, 0, 3], [0, 1, 3]):
            data = millrace.prepare(map(blocks, counts))
            last = targets_of(data, T.CenterCrop((HEIGHT, 30)))[2]
            given = blocks(3)[1]
            self.assertEqual([last["image_id"], last["labels"].tolist()], [2, [2, 3]])
            self.assertSame(last["boxes"], given["boxes"][1:] - [15, 0, 15, 0])
            self.assertSame(last["masks"], given["masks"][1:, :, 15:45])
            self.assertSame(last["keypoints"][:, :2], given["keypoints"][1:, :2] - [15, 0, 0])
            self.assertSame(last["area"], [192, 192])
        _, alone = T.CenterCrop((HEIGHT, 30))(*blocks(3))
        for key in given:
            self.assertSame(alone[key], last[key])

    def test_a_flip_of_keypoints_needs_their_pairs(self):
        data = millrace.prepare([blocks(1)])
        with self.assertRaisesRegex(ValueError, 'flip_pairs="none"'):
            targets_of(data, FLIP, on_bad="substitute")
        with self.assertRaisesRegex(ValueError, "keypoint 3, but an object has 3"):
            targets_of(data, FLIP, flip_pairs=[(0, 3)])
        flipped = [[56, 10, 2], [55, 11, 1], [0, 0, 0]]
        self.assertSame(targets_of(data, FLIP, flip_pairs="none")[0]["keypoints"], [flipped])
        paired = millrace.prepare([blocks(1)], flip_pairs=[(0, 2)])
        self.assertSame(targets_of(paired, FLIP)[0]["keypoints"], [flipped[::-1]])
        self.assertSame(FLIP(*blocks(1), flip_pairs=[(0, 2)])[1]["keypoints"], [flipped[::-1]])

    def test_bad_instances_are_listed_at_once(self):
        samples = [blocks(2) for _ in range(4)]
        samples[1][1]["keypoints"] = np.ones((2, 4, 3))
        samples[2][1]["masks"] = samples[2][1]["masks"][:1]
        samples[3][1]["masks"] = samples[3][1]["masks"][:, 1:]
        causes = r"(?s)sample 1.*\(N, 3, 3\).*sample 2.*2 boxes but 1 instance.*sample 3.*60x44"
        with self.assertRaisesRegex(millrace.BadImagesError, causes):
            millrace.prepare(samples)

    def test_boxes_with_no_labels_are_not_the_background(self):
        image, given = blocks(2)
        data = millrace.prepare([(image, {"boxes": given["boxes"]})])
        self.assertSame(targets_of(data)[0]["labels"], [1, 1])
        self.assertSame(targets_of(data, class_ids=[5])[0]["labels"], [5, 5])

    def test_one_mask_of_a_class_and_ignored_pixels_is_no_instance(self):
        image, given = blocks(1)
        indices = given["masks"].astype(np.uint8)
        sample = {"image": image, "boxes": given["boxes"], "masks": indices}
        self.assertIn("box_masks", millrace.prepare([sample]).fields)
        indices[0, 0] = 255
        self.assertSame(millrace.prepare([sample])[0]["mask"], indices[0])

    def test_datasets_whose_ids_differ_need_new_ones_for_targets(self):
        both = millrace.prepare([blocks(1)], class_ids=[5, 6]) + millrace.prepare([blocks(1)])
        self.assertIsNone(both.class_ids)
        self.assertSame(next(iter(millrace.Loader(both))).box_labels, [1, 1])
        with self.assertRaisesRegex(ValueError, "class_ids"):
            targets_of(both)
        self.assertSame([each["labels"] for each in targets_of(both, class_ids=[3, 4])], [[4], [4]])

    @needs("torchvision")
    def test_tv_tensors_come_in_any_format_and_move_as_in_torchvision(self):
        import torch
        from torchvision import tv_tensors
        from torchvision.transforms.v2 import functional as reference

        image, given = blocks(3)
        boxes = tv_tensors.BoundingBoxes(given["boxes"], format="XYXY", canvas_size=(HEIGHT, WIDTH))
        masks = tv_tensors.Mask(torch.tensor(given["masks"]).byte())
        for form in ("XYWH", "CXCYWH"):
            other = reference.convert_bounding_box_format(boxes, new_format=form)
            data = millrace.prepare([(image, {"boxes": other, "masks": masks})])
            moved = targets_of(data, T.RandomRotation((20, 20)), tensors="torch")[0]
            self.assertNear(moved["boxes"], reference.rotate(boxes, 20), 0.01)
            self.assertSame(moved["masks"], reference.rotate(masks, 20))
            self.assertNear(FLIP(image, other)[1], reference.horizontal_flip(other), 1e-4)
        turned = tv_tensors.BoundingBoxes(
            [[30.0, 20, 10, 4, 90]], format="CXCYWHR", canvas_size=(HEIGHT, WIDTH)
        )
        self.assertNear(millrace.prepare([(image, turned)])[0]["boxes"], [[28, 15, 32, 25]], 1e-4)

    @needs("datasets")
    def test_hugging_faces_objects_are_instances(self):
        import datasets

        def table(*boxes):
            kinds = {"bbox": datasets.List(datasets.Value("float32"))}
            kinds["category"] = datasets.ClassLabel(names=["cat", "dog"])
            kinds["segmentation"] = datasets.List(kinds["bbox"])
            objects = {key: datasets.List(kind) for key, kind in kinds.items()}
            outlines = [[[2, 1, 6, 1, 6, 4, 2, 4]]] * len(boxes)
            filled = {"bbox": boxes, "category": [1] * len(boxes), "segmentation": outlines}
            file = {"bytes": encoded(noise(1)[0]), "path": None}
            rows = [
                {"image": file, "objects": each} for each in ({key: [] for key in kinds}, filled)
            ]
            features = datasets.Features({"image": datasets.Image(), "objects": objects})
            return datasets.Dataset.from_list(rows, features)

        table([2, 1, 4, 3]).to_parquet(self.folder / "a.parquet")
        for source in (table([2, 1, 4, 3]), self.folder / "a.parquet"):
            data = millrace.prepare(source)
            empty, filled = targets_of(data)
            self.assertEqual([data.classes, empty["masks"].shape], [["cat", "dog"], (0, 12, 16)])
            self.assertSame(filled["boxes"], [[2, 1, 6, 4]])
            self.assertSame(filled["masks"][0], np.pad(np.ones((3, 4)), ((1, 8), (2, 10))))
        corners = table([9, 5, 15, 11])
        with self.assertRaisesRegex(ValueError, 'box_format="xyxy"'):
            millrace.prepare(corners)
        self.assertSame(millrace.prepare(corners, box_format="xyxy")[1]["boxes"], [[9, 5, 15, 11]])
