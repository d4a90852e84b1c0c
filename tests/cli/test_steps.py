import json

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from program import ProgramTest

COUNT = 9
WIDTH, HEIGHT = 40, 30


def box_of(index):
    return [4 + index, 5, 20 + index, 15 + index]


class Steps(ProgramTest):
    """Noise with one block each, packed with palette masks and, again, with COCO's boxes."""

    def setUp(self):
        super().setUp()
        random = np.random.default_rng(0)
        self.pixels = random.integers(20, 200, (COUNT, HEIGHT, WIDTH, 3), np.uint8)
        self.masks = np.zeros((COUNT, HEIGHT, WIDTH), np.uint8)
        listed = {"images": [], "annotations": [], "categories": []}
        for name in ("images", "masks"):
            (self.folder / name).mkdir()
        for index in range(COUNT):
            left, top, right, bottom = box_of(index)
            self.masks[index, top:bottom, left:right] = index + 1
            Image.fromarray(self.pixels[index]).save(self.folder / "images" / f"{index}.png")
            mask = Image.fromarray(self.masks[index])
            mask.putpalette(random.bytes(768))
            mask.save(self.folder / "masks" / f"{index}.png")
            listed["images"].append({"id": index, "file_name": f"{index}.png"})
            listed["categories"].append({"id": index, "name": f"class{index}"})
            bbox = [left, top, right - left, bottom - top]
            listed["annotations"].append({"image_id": index, "category_id": index, "bbox": bbox})
        (self.folder / "boxes.json").write_text(json.dumps(listed))
        self.output("pack", "images", "--masks", "masks", "-o", "masks.mill")
        self.output("pack", "boxes.json", "--root", "images", "-o", "boxes.mill")

    def saved(self, data, *flags):
        folder = self.folder / f"saved{len(list(self.folder.iterdir()))}"
        self.output("load", data, "--batch", 4, "--save", folder, *flags)
        return {path.stem: np.load(path) for path in folder.iterdir()}

    def test_a_second_save_deletes_the_first_ones_arrays_and_nobody_elses(self):
        folder = self.folder / "saved"
        self.output("load", "masks.mill", "--save", folder)
        np.save(folder / "points.npy", np.zeros((3, 4), np.float32))
        (folder / "notes.txt").write_text("mine")
        self.output("load", "boxes.mill", "--save", folder)
        names = ["boxes.npy", "images.npy", "indices.npy", "notes.txt", "points.npy"]
        self.assertEqual(sorted(path.name for path in folder.iterdir()), names)

    def test_save_writes_the_first_epoch_in_the_order_loaded_without_padding(self):
        flags = ("--epochs", 2, "--rank", 1, "--world", 2)
        found = self.saved("masks.mill", *flags)
        indices = self.json("load", "masks.mill", "--trace", *flags)["epochs"][0]["indices"]
        self.assertEqual(sorted(found), ["images", "indices", "masks"])
        self.assertEqual(found["indices"].tolist(), indices)
        np.testing.assert_array_equal(found["images"], self.pixels[indices].transpose(0, 3, 1, 2))
        np.testing.assert_array_equal(found["masks"], self.masks[indices])
        boxes = self.saved("boxes.mill", *flags)["boxes"]
        self.assertEqual(boxes.tolist(), [[at, *box_of(i), i] for at, i in enumerate(indices)])

    def test_a_mask_stays_on_its_photo_in_every_orientation(self):
        for code in range(1, 9):
            photo, exif = Image.fromarray(255 * (self.masks[0] != 0).astype(np.uint8)), Image.Exif()
            exif[0x0112] = code
            path = self.folder / "turned" / f"{code}.jpg"
            path.parent.mkdir(exist_ok=True)
            photo.save(path, exif=exif, quality=100)
            upright = np.asarray(ImageOps.exif_transpose(Image.open(path))) > 128
            Image.fromarray(upright.astype(np.uint8)).save(self.folder / "masks" / f"{code}.png")
        (self.folder / "masks" / "0.png").unlink()
        self.output("pack", "turned", "--masks", "masks", "-o", "turned.mill")
        found = self.saved("turned.mill", "--crop", "padded:28:2", "--flip", "--step", "rotate:30")
        np.testing.assert_array_equal(found["images"][:, 0] > 128, found["masks"] == 1)
        self.assertTrue((found["masks"] == 1).any(axis=(1, 2)).all())

    def test_steps_run_in_order_and_match_pillow(self):
        for steps, change in {
            ("invert", "posterize:3"): lambda image: ImageOps.posterize(ImageOps.invert(image), 3),
            ("posterize:3", "invert"): lambda image: ImageOps.invert(ImageOps.posterize(image, 3)),
            ("solarize:100",): lambda image: ImageOps.solarize(image, 100),
            ("equalize", "invert:0"): ImageOps.equalize,
            ("sharpness:0",): lambda image: image.filter(ImageFilter.SMOOTH),
            ("rotate:180:180",): lambda image: image.rotate(180),
            ("Vertical_Flip:1|vertical-flip:1",): ImageOps.flip,
        }.items():
            with self.subTest(steps):
                flags = [word for step in steps for word in ("--step", step)]
                found = self.saved("masks.mill", "--order", "sequential", *flags)["images"]
                expected = [np.asarray(change(Image.fromarray(image))) for image in self.pixels]
                np.testing.assert_array_equal(found.transpose(0, 2, 3, 1), expected)

    def test_parameters_can_be_named_and_steps_can_give_floats(self):
        steps = (
            "resize:15:max_size=16:interpolation=nearest",
            "pad:1:fill=0,51,255",
            "normalize:0.5:2",
        )
        flags = [word for step in steps for word in ("--step", step)]
        found = self.saved("masks.mill", "--order", "sequential", *flags)["images"]
        small = Image.fromarray(self.pixels[0]).resize((16, 12), Image.NEAREST)
        expected = (np.asarray(ImageOps.expand(small, 1, (0, 51, 255))) / 255 - 0.5) / 2
        np.testing.assert_allclose(found[0].transpose(1, 2, 0), expected, atol=1e-6)
        self.check_refused(("augment", "masks.mill", *flags, "-o", "once.mill"), "floats", status=2)

    def test_each_view_has_its_own_mask_and_boxes(self):
        flags = ("--views", 3, "--crop", "padded:32:8", "--flip", "--step", "jitter:0.4")
        with_masks = self.saved("masks.mill", *flags, "--normalize")
        self.assertEqual(with_masks["images"].shape, (COUNT, 3, 3, 32, 32))
        self.assertIn(255, with_masks["masks"])
        expected = []
        for at, mask in enumerate(with_masks["masks"].reshape(-1, 32, 32)):
            index = with_masks["indices"][at // 3]
            rows, columns = np.nonzero(mask == index + 1)
            if len(rows):
                corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
                expected.append([at, *corners, index])
        self.assertEqual(self.saved("boxes.mill", *flags)["boxes"].tolist(), expected)

    def test_cutmix_cuts_the_masks_with_the_images(self):
        found = self.saved("masks.mill", "--step", "cutmix:5", "--order", "sequential")
        before = [3, 0, 1, 2, 7, 4, 5, 6, 8]
        taken = (found["images"].transpose(0, 2, 3, 1) != self.pixels).any(axis=3)
        self.assertTrue(taken.any())
        expected = np.where(taken, self.masks[before], self.masks)
        np.testing.assert_array_equal(found["masks"], expected)

    def test_augment_stores_what_load_gives(self):
        steps = ("scale-jitter:40:0.5:2", "random-crop:24", "randaugment:2:9", "erase:0.5")
        flags = [word for step in steps for word in ("--step", step)]
        for data in ("masks.mill", "boxes.mill"):
            self.output("augment", data, "-o", "once.mill", *flags)
            live, once = self.saved(data, *flags), self.saved("once.mill")
            np.testing.assert_equal(once, live)

    def test_the_preview_draws_masks_and_boxes_and_leaves_the_rest(self):
        inside = self.masks[0] != 0
        interior = np.zeros_like(inside)
        interior[6:14, 5:19] = True
        for data, drawn in (("masks.mill", inside), ("boxes.mill", inside & ~interior)):
            self.output("load", data, "--order", "sequential", "--preview", "seen.png")
            tile = np.asarray(Image.open(self.folder / "seen.png"))[2 : 2 + HEIGHT, 2 : 2 + WIDTH]
            np.testing.assert_array_equal((tile != self.pixels[0]).any(axis=2), drawn)

    def test_a_wrong_step_is_wrong_usage(self):
        for step, words in {
            "swirl": ("no such step", "trivialaugment"),
            "blur": ("blur:SIGMA",),
            "blur:1,5": ("not a number",),
            "erase:2": ("probability",),
            "randaugment:2:31": ("magnitude",),
            "invert|mosaic": ("choice",),
        }.items():
            self.check_refused(("load", "masks.mill", "--step", step), step, *words, status=2)
        mixing = ("masks.mill", "--step", "mixup")
        self.check_refused(("load", *mixing, "--step", "invert"), "last", status=2)
        self.check_refused(("augment", *mixing, "-o", "once.mill"), "batches", status=2)
