import io

import numpy as np
from PIL import Image
from target_files import TargetTest

JPEG = ("--store", "jpeg")


def through_pillow(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file).convert("RGB"))


class StoredAsJpeg(TargetTest):
    def test_images_are_what_pillow_would_save_of_the_raw_ones(self):
        self.photos("in/0.png", "in/1.jpg")
        self.save("in/2.jpg", self.noise(30, 40, 3), orientation=6)
        for flags in (("--max-side", 33), ("--channels", 1)):
            self.packed("in", *flags, "-o", "raw.mill")
            raw = [self.array(number).squeeze() for number in range(3)]
            for source, quality in (
                (("in", *flags), ()),
                (("raw.mill", *flags), ("--quality", 60)),
            ):
                self.packed(*source, *JPEG, *quality)
                for number, pixels in enumerate(raw):
                    self.check_array(number, through_pillow(pixels, 60 if quality else 90))

    def test_only_unchanged_jpegs_keep_their_bytes(self):
        self.save("in/colour.jpg", self.noise(30, 40, 3))
        self.save("in/grey.jpg", self.noise(30, 40))
        self.save("in/large.jpg", self.noise(30, 60, 3))
        self.save("in/lossless.png", self.noise(30, 40, 3))
        self.save("in/turned.jpg", self.noise(30, 40, 3), orientation=3)
        for flags, kept in {
            (): "colour grey large turned",
            ("--max-side", 50): "colour grey turned",
            ("--channels", 1): "grey",
            ("--ignore-orientation",): "colour grey large",
        }.items():
            self.json("pack", "in", *JPEG, *flags, "-o", "set.mill")
            stored = self.place("set.mill").read_bytes()
            files = sorted(self.place("in").iterdir())
            self.assertEqual([f.stem for f in files if f.read_bytes() in stored], kept.split())

    def test_the_report_has_the_size_beside_the_source_s(self):
        self.photos("in/0.png", "in/1.png")
        source = sum(path.stat().st_size for path in self.place("in").iterdir())
        for _ in ("made", "reused"):
            report = self.json("pack", "in", *JPEG, "-o", "set.mill")
            self.assertEqual(report["bytes"], self.place("set.mill").stat().st_size)
            self.assertEqual(report["source_bytes"], source)
        self.assertIn(f" from {source / 1000:.1f} kB", self.output("pack", "in", *JPEG)[0])

    def masked(self):
        for number, step in enumerate((20, 9000)):
            self.save(f"in/{number}.jpg", np.full((300, 400, 3), 99, np.uint8))
            blocks = np.kron(self.noise(3, 4, below=7), np.ones((100, 100), np.uint16)) * step
            self.save(f"masks/{number}.png", blocks.astype(np.uint8 if step < 256 else np.uint16))
        return ("in", "--masks", "masks")

    def test_masks_lose_nothing_and_are_compressed(self):
        source = self.masked()
        for flags in ((), ("--size", 350, "--fit", "pad")):
            self.packed(*source, *flags)
            exact = [self.array(f"{number}.mask") for number in range(2)]
            self.assertLess(self.packed(*source, *flags, *JPEG, "--quality", 5)["bytes"], 20000)
            for number, mask in enumerate(exact):
                self.assertEqual(self.array(f"{number}.mask").dtype, mask.dtype)
                self.check_array(f"{number}.mask", mask)

    def test_a_mask_is_refused_as_the_image_to_encode(self):
        self.json("pack", *self.masked(), "-o", "set.mill")
        for command in ("pack", "augment"):
            flags = ["set.mill", *JPEG, "--image-field", "mask", "-o", "lossy.mill"]
            self.check_refused([command, *flags], "is a mask", "--store raw")

    def test_a_quality_needs_jpeg(self):
        self.photos("in/0.png")
        self.check_refused(["pack", "in", "--quality", 80], "--quality", "--store jpeg")
        self.check_refused(["pack", "in", *JPEG, "--quality", 101], "--quality", status=2)

    def test_augmented_copies_are_what_pillow_would_save_and_their_masks_are_exact(self):
        source = self.masked()
        self.save("in/0.jpg", self.noise(300, 400, 3))
        self.json("pack", *source, "-o", "set.mill")
        for channels in (3, 1):
            steps = ("--crop", "random-resized:64", "--flip", "--channels", channels)
            sizes = {}
            for name, store in {"raw": (), "jpeg": (*JPEG, "--quality", 75)}.items():
                sizes[name] = self.json("augment", "set.mill", *steps, *store, "-o", name)["bytes"]
                self.json("load", name, "--channels", channels, "--save", f"out/{name}")
            self.assertLess(3 * sizes["jpeg"], sizes["raw"])
            self.check_array("jpeg/masks", self.array("raw/masks"))
            for raw, found in zip(self.array("raw/images"), self.array("jpeg/images"), strict=True):
                saved = through_pillow(raw.transpose(1, 2, 0).squeeze(), 75)
                np.testing.assert_array_equal(found, saved.transpose(2, 0, 1)[:channels])
