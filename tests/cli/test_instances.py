import json

import numpy as np
from PIL import Image
from target_files import TargetTest

BLOCK = np.pad(np.ones((6, 20)), ((12, 12), (10, 10)))  # What the outlines below enclose.
CORNERS = [10, 12, 30, 12, 30, 18, 10, 18]


class Instances(TargetTest):
    def coco(self, *annotations):
        names = [f"{number}.png" for number in range(len(annotations))]
        self.photos(*names)
        images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
        shared = {"bbox": [10, 12, 20, 6], "category_id": 4}
        rows = [
            {"id": 50 + n, "image_id": n, **shared, **each} for n, each in enumerate(annotations)
        ]
        categories = [{"id": 4, "name": "cat", "keypoints": ["L ear", "R ear"]}]
        self.write(
            "a.json", json.dumps({"annotations": rows, "images": images, "categories": categories})
        )

    def load(self, *flags):
        self.json("load", "a.mill", "--order", "sequential", "--save", "out", *flags)

    def test_coco_is_saved_previewed_and_augmented(self):
        runs = {"counts": [312, *[6, 24] * 19, 6, 312], "size": [30, 40]}
        ears = {"keypoints": [12, 13, 2, 25, 14, 1]}
        self.coco(
            {"segmentation": [CORNERS], **ears},
            {"segmentation": runs},
            {"segmentation": CORNERS},
            {},
        )
        self.json("pack", "a.json", "-o", "a.mill")
        self.assertEqual(self.json("info", "a.mill")["class_ids"], [4])
        self.load("--preview", "a.png")
        self.check_array("box_masks", [BLOCK, BLOCK, BLOCK, 0 * BLOCK])
        shown = np.asarray(Image.open(self.folder / "a.png"))[2:32, 2:42]
        is_changed = (shown != self.noise(30, 40, 3)).any(axis=2)
        self.assertTrue((is_changed == BLOCK).all())
        self.json(
            "augment", "a.mill", "-o", "b.mill", "--step", "vertical-flip:1", "--step", "pad:1"
        )
        (self.folder / "b.mill").rename(self.folder / "a.mill")
        self.load()
        self.check_array("box_keypoints", [[[26, 17, 1], [13, 18, 2]], *np.zeros((3, 2, 3))])
        self.check_array(
            "box_masks", [np.pad(each, 1) for each in (BLOCK, BLOCK, BLOCK, 0 * BLOCK)]
        )

    def test_all_malformed_instances_are_listed_and_can_be_left_out(self):
        faults = {
            "50: a polygon has 7 numbers": {"segmentation": [CORNERS[1:]]},
            "51: a polygon holds something": {"segmentation": [[*CORNERS, 1, None]]},
            "52: run lengths add up to 9": {"segmentation": {"size": [30, 40], "counts": [4, 5]}},
            "53: the counts of run lengths": {"segmentation": {"size": [30, 40], "counts": "a b"}},
            "54: its keypoints are 3 numbers": {"keypoints": [1, 2, 2]},
            "an image of 2x3, but the image is 40x30": {
                "segmentation": {"size": [3, 2], "counts": [6]}
            },
        }
        self.coco(*faults.values())
        self.check_refused(["pack", "a.json"], *faults, "5.png", "--boxes-only reads")
        self.assertEqual(self.json("pack", "a.json", "--boxes-only")["samples"], 6)

    def test_panoptic_segments_are_instances(self):
        segments = [{"id": each, "bbox": [10, 12, 20, 6], "category_id": 4} for each in (66051, 9)]
        self.coco({"segments_info": segments, "file_name": "ids.png"})
        self.check_refused(["pack", "a.json"], "a/ids.png")
        self.save("a/ids.png", np.where(BLOCK[..., None], [3, 2, 1], [9, 0, 0]).astype(np.uint8))
        self.json("pack", "a.json", "-o", "a.mill")
        self.load()
        self.check_array("box_masks", [BLOCK, 1 - BLOCK])

    def test_yolos_segments_and_poses_are_instances(self):
        self.photos("d/images/a.png", "d/images/b.png")
        self.write("d/data.yaml", "names: {2: cat, 5: dog}")
        self.write("d/labels/a.txt", "5 0.25 0.4 0.5 0.4 0.75 0.4 0.75 0.6 0.25 0.6\n")
        self.write("d/labels/b.txt", "2 0.5 0.5 0.5 0.2\n")
        self.json("pack", "d", "-o", "a.mill", "--yolo-rows", "polygons")
        self.assertEqual(self.json("info", "a.mill")["class_ids"], [2, 5])
        self.load()
        self.check_array("box_masks", [BLOCK, 0 * BLOCK])

        self.write("d/labels/a.txt", "5 0.5 0.5 0.5 0.2 0.3 0.5 2 0.6 0.4 1\n")
        self.json("pack", "d", "-o", "a.mill")
        self.check_refused(["load", "a.mill", "--step", "flip:1"], "--flip-pairs none")
        swapped = [[[16, 12, 1], [28, 15, 2]], np.zeros((2, 3))]
        self.load("--step", "flip:1", "--flip-pairs", "0-1")
        self.check_array("box_keypoints", swapped)
        self.write("d/data.yaml", "names: {2: cat, 5: dog}\nkpt_shape: [2, 3]\nflip_idx: [1, 0]")
        self.json("pack", "d", "-o", "a.mill")
        self.load("--step", "flip:1")
        self.check_array("box_keypoints", swapped)
        self.write("d/labels/b.txt", "2 0.5 0.5 0.5 0.2 0.3 0.5 2\n")
        self.check_refused(["pack", "d"], ".txt, line 1", "keypoints take")

    def test_masks_that_were_drawn_on_the_stored_pixels_are_turned(self):
        self.coco(
            {"segmentation": [[0, 0, 30, 0, 30, 18, 0, 18]], "keypoints": [12, 13, 2, 0, 0, 0]}
        )
        self.save("0.png", self.noise(30, 40, 3), orientation=6)
        self.json("pack", "a.json", "-o", "a.mill", "--drawn-on", "stored")
        self.load()
        self.check_array("box_masks", [np.rot90(np.pad(np.ones((18, 30)), ((0, 12), (0, 10))), -1)])
        self.check_array("box_keypoints", [[[17, 12, 2], [0, 0, 0]]])
