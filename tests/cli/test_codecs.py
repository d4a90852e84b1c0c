import numpy as np
from PIL import Image
from target_files import TargetTest
from test_masks import upright


class Codecs(TargetTest):
    def test_webp_and_tiff_give_the_pixels_of_pillow(self):
        rgba = Image.fromarray(self.noise(21, 34, 4))
        rgb, other = rgba.convert("RGB"), Image.fromarray(self.noise(21, 34, 3, seed=1))
        moving = {"save_all": True, "append_images": [other]}
        cases = [("webp", each, {"lossless": exact}) for each in (rgb, rgba) for exact in (0, 1)]
        cases += [("webp", rgb, moving), ("webp", rgba, moving), ("tif", rgb, moving)]
        cases += [("tiff", rgba.convert(mode), {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
        cases += [("tif", rgb, {"compression": name}) for name in ("tiff_lzw", "jpeg", "packbits")]
        for number, (kind, picture, options) in enumerate(cases):
            self.save(f"in/{number:02}.{kind}", picture, **options)
        self.packed("in")
        for number, path in enumerate(sorted(self.place("in").iterdir())):
            with self.subTest(cases[number]), Image.open(path) as picture:
                self.check_array(number, picture.convert("RGB"))

    def test_both_are_turned_upright(self):
        pixels = self.noise(21, 34, 3)
        for code in range(1, 9):
            self.save(f"in/a{code}.webp", pixels, code, lossless=True)
            self.save(f"in/b{code}.tif", pixels, tiffinfo={0x0112: code})
        self.packed("in")
        for number in range(16):
            self.check_array(number, upright(pixels, number % 8 + 1))

    def test_damaged_files_and_other_samples_are_named_and_nothing_else_is_printed(self):
        for name in ("cut.webp", "cut.tif"):
            self.save(f"in/{name}", self.noise(64, 64, 3))
            path = self.place(f"in/{name}")
            path.write_bytes(path.read_bytes()[:-500])
        self.save("in/depth.tif", np.zeros((4, 4), np.float32))
        self.save("in/raw.dng", self.noise(4, 4), format="TIFF", tiffinfo={254: 1})
        _, errors = self.output("pack", "in", status=1)
        for word in ("WebP is cut short", "TIFF is damaged", "32-bit", "preview"):
            self.assertIn(word, errors)
        self.assertEqual(len(errors.splitlines()), 6, errors)
