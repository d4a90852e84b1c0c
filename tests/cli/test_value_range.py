"""Scans of 10 or 12 bits in 16-bit files."""

import io
import tarfile

import numpy as np
import tifffile
from PIL import Image
from target_files import TargetTest

KINDS = ("png", "tif", "pgm")


def encoded(values, kind):
    if kind == "pgm":
        return b"P5 %d %d 65535\n" % values.shape[::-1] + values.astype(">u2").tobytes()
    file = io.BytesIO()
    if kind == "tif":
        tifffile.imwrite(file, values)
    else:
        Image.fromarray(values).save(file, "PNG")
    return file.getvalue()


class ValueRange(TargetTest):
    def scans(self, folder, kind, *depths):
        """Writes a folder, and a WebDataset of the same files."""
        frames = [self.noise(20, 30, below=2**bits, seed=at) for at, bits in enumerate(depths)]
        with tarfile.open(self.place(f"{folder}.tar"), "w") as archive:
            for at, values in enumerate(frames):
                path = self.place(f"{folder}/{at}.{kind}")
                path.write_bytes(encoded(values, kind))
                archive.add(path, path.name)
        return frames

    def refusal(self, *arguments):
        return self.output(*arguments, status=1)[1]

    def test_a_narrow_range_is_refused_with_the_cure_however_it_is_packed(self):
        for kind in KINDS:
            for bits in (10, 12, 14):
                peak = max(map(np.max, self.scans(f"{kind}{bits}", kind, bits, bits)))
                with self.subTest((kind, bits)):
                    errors = self.refusal("pack", f"{kind}{bits}")
                    self.assertIn(f"no value over {peak}", errors)
                    self.assertRegex(errors, "max.value")
        # The cache has every image's result by now.
        for flags in ((), ("--size", 8), ("--on-bad", "skip"), ("-o", "a.mill")):
            for source in ("png12", "png12.tar"):
                self.assertRegex(self.refusal("pack", source, *flags), "max.value")
        self.assertFalse(self.place("a.mill").exists())

    def test_the_range_that_is_given_fills_8_bits_and_is_part_of_the_cache_key(self):
        for kind in KINDS:
            (values,) = self.scans(kind, kind, 10)
            for white in (1023, 4095):
                with self.subTest((kind, white)):
                    self.packed(kind, "--max-value", white, "--channels", 1)
                    self.check_array(0, np.floor(values[..., None] / white * 255 + 0.5))
        self.packed("png.tar", "--max-value", 65535)
        self.check_array(0, np.dstack([values >> 8] * 3))

    def test_a_value_over_the_range_makes_that_image_bad(self):
        frames = self.scans("in", "png", 12, 16, 12)
        self.assertIn("2 of 3", self.refusal("pack", "in"))
        (bad,) = self.json("pack", "in", "--max-value", 4095, "--on-bad", "skip")["skipped"]
        self.assertEqual(bad["file"], "1.png")
        self.assertIn(f"the value {frames[1].max()}", bad["reason"])

    def test_a_dark_frame_among_true_16_bit_ones_keeps_their_scale(self):
        frames = self.scans("in", "png", 9, 16, 16)
        expected = np.stack([[each >> 8] * 3 for each in frames])
        for data in (self.json("pack", "in")["path"], "in.tar"):
            self.json("load", data, "--order", "sequential", "--save", "saved")
            np.testing.assert_array_equal(np.load(self.folder / "saved/images.npy"), expected)

    def test_a_second_scanner_with_12_bits_is_no_dark_frame(self):
        self.scans("in", "png", 12, 12, *[16] * 8)
        self.assertIn("2 of 10", self.refusal("pack", "in"))

    def test_dark_files_are_kept_and_loaded_once_the_full_range_is_given(self):
        frames = self.scans("in", "png", 12, 12, 12)
        self.json("pack", "in", "--max-value", 65535, "--store", "original", "-o", "a.mill")
        self.json("load", "a.mill")
        self.packed("a.mill", "--channels", 1)
        self.check_array(2, frames[2][..., None] >> 8)

    def test_readers_of_unprepared_data_refuse_a_narrow_range_too(self):
        self.scans("in", "png", 8, 8, 12, 12)  # Whichever sample comes first.
        for command in (["load"], ["export", "-o", "out"], ["augment", "--copies", 1, "-o", "a"]):
            with self.subTest(command):
                self.assertIn("prepare the data with", self.refusal(*command, "in.tar"))
