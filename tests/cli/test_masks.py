import struct
import zlib

import numpy as np
from PIL import Image, ImageOps
from target_files import TargetTest


def grey_png(values, bits):
    """Pillow writes no grey of 2 or 4 bits."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    spread = np.unpackbits(values[..., None], axis=2)[..., -bits:].reshape(len(values), -1)
    rows = b"".join(b"\0" + row.tobytes() for row in np.packbits(spread, axis=1))
    header = struct.pack(">IIBBBBB", *values.shape[::-1], bits, 0, 0, 0, 0)
    bodies = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, bodies))


def upright(pixels, orientation):
    picture = Image.fromarray(pixels)
    picture.getexif()[0x0112] = orientation
    picture.info["exif"] = picture.getexif().tobytes()
    return np.asarray(ImageOps.exif_transpose(picture))


class Masks(TargetTest):
    def test_every_kind_of_png_keeps_its_indices_and_resizes_as_in_pillow(self):
        masks = []
        for bits in (1, 2, 4, 8):
            values = self.noise(30, 40, below=2**bits, seed=bits)
            palette = Image.fromarray(values, "P")
            palette.putpalette(self.noise(3 * 2**bits).tobytes())
            self.save(f"masks/{len(masks):02}.png", palette, bits=bits, transparency=0)
            self.place(f"masks/{len(masks) + 1:02}.PNG").write_bytes(grey_png(values, bits))
            masks += [values, values]
        self.save("masks/08.png", Image.fromarray(masks[-1]).convert("RGB"))
        self.save("masks/09_mask.png", Image.fromarray(masks[-1]).convert("LA"))
        masks += [masks[-1], masks[-1], self.noise(30, 40, below=65536)]
        self.save("masks/10.png", masks[-1])
        self.photos(*(f"images/{number:02}.jpg" for number in range(len(masks))))
        for flags, size in [
            ([], (40, 30)),
            (["--size", "24x9"], (24, 9)),
            (["--size", 55], (55, 55)),
        ]:
            self.packed("images", "--masks", "masks", *flags)
            for number, mask in enumerate(masks):
                resized = Image.fromarray(mask.astype(np.int32)).resize(size, Image.NEAREST)
                self.check_array(f"{number}.mask", resized)
                self.assertEqual(self.array(f"{number}.mask").dtype, mask.dtype)

    def test_a_mask_stays_on_its_image_under_every_fit(self):
        values = self.noise(30, 41, below=21)
        self.save("data/images/a.png", values)
        self.save("data/masks/a.png", values)
        for fit in ("crop", "pad"):
            flags = ["--size", 17, "--fit", fit, "--filter", "nearest"]
            self.assertEqual(self.packed("data", "--masks", "data/masks", *flags)["classes"], [])
            mask = self.array("0.mask")
            self.assertEqual((mask == 255).sum(), 17 * 5 if fit == "pad" else 0)
            np.testing.assert_array_equal(np.where(mask == 255, 0, mask), self.array(0)[..., 0])

    def test_masks_follow_every_orientation_however_they_were_drawn(self):
        values = self.noise(30, 40)
        for code in range(1, 9):
            self.save(f"images/{code}.png", values, code)
            self.save(f"upright/{code}.png", upright(values, code))
            self.save(f"stored/{code}.png", values)
            self.save(f"tagged/{code}.png", values, code)
        for masks in ("upright", "stored", "tagged"):
            for flags in ([], ["--ignore-orientation"], ["--size", 13, "--filter", "nearest"]):
                self.packed("images", "--masks", masks, *flags)
                for number in range(8):
                    self.check_array(f"{number}.mask", self.array(number)[..., 0])

        self.save("stored/6.png", upright(values, 6))
        self.check_refused(["pack", "images", "--masks", "stored"], "--drawn-on", "3 more")
        flags = ["--masks", "stored", "--drawn-on", "stored"]
        self.check_refused(["pack", "images", *flags], "6.png", "is 30x40, but the image is 40x30")

    def test_all_faults_are_listed_at_once_or_skipped(self):
        names = ["colour", "cut", "good", "lossy", "missing", "small"]
        self.photos(*(f"images/{name}.jpg" for name in names))
        self.write("images/cut.jpg", "")
        for name in ("cut.png", "good.png", "lossy.jpg"):
            self.save(f"masks/{name}", self.noise(30, 40))
        self.save("masks/small.png", self.noise(15, 20))
        self.photos("masks/colour.png")
        command = ["pack", "images", "--masks", "masks", "-o", "a.mill"]
        words = ["5 images", "colours", "palette", "empty", "JPEG", "missing.png", "20x15", "40x30"]
        self.check_refused(command, *words)
        for _ in range(2):
            result = self.json(*command, "--on-bad", "skip")
            self.assertEqual([result["samples"], len(result["skipped"])], [1, 5])
        self.check_refused(["pack", "images", "--masks", "images"], "cannot be told")

    def test_a_manifest_has_masks_only_in_a_column_of_image_files(self):
        self.photos("a.jpg", "b.jpg")
        self.save("m/a.png", self.noise(30, 40))
        for text in ("image,Mask Path\r\na.jpg,m\\a.png\r\n", "mask;scan\nm/a.png;a.jpg\n"):
            self.write("list.csv", text, "utf-8-sig")
            self.packed("list.csv")
            self.check_array("0.mask", self.noise(30, 40))
        self.write("list.csv", "image,label\na.jpg,m/a.png\nb.jpg,\n")
        self.check_refused(["pack", "list.csv", "--mask-column", "label"], "b.jpg: it has no mask")
        self.write("list.csv", "image,mask\na.jpg,1\nb.jpg,0\n")
        fields = self.json("info", self.json("pack", "list.csv")["path"])["fields"]
        self.assertIn({"name": "mask", "type": "integer"}, fields)

    def test_an_export_replaces_its_own_masks_and_no_file_of_yours(self):
        self.photos("images/a.jpg")
        self.save("masks/a.png", self.noise(30, 40))
        self.packed("images", "--masks", "masks")
        plain = self.packed("images")["path"]
        self.assertFalse(self.place("out/0.mask.npy").exists())
        self.write("out/boxes.npy", "mine")
        self.check_refused(["export", plain, "-o", "out"], "boxes.npy")

    def padding_in(self, *arguments):
        """The indices in the corner of each mask, once the loader has padded it."""
        self.json("load", *arguments, "--crop", "padded:60:15", "--save", "saved")
        return set(np.load(self.folder / "saved/masks.npy")[:, 0, 0].tolist())

    def test_one_index_pads_all_masks_whatever_their_bits(self):
        self.photos("images/a.png", "images/b.png")
        self.save("masks/a.png", self.noise(30, 40, below=9))
        self.save("masks/b.png", self.noise(30, 40, below=900))
        command = ["pack", "images", "--masks", "masks"]
        self.json(*command, "-o", "mixed.mill")
        self.assertEqual(self.padding_in("mixed.mill"), {65535})
        self.assertEqual(self.padding_in("mixed.mill", "--mask-fill", 7), {7})
        for size in (20, 20, 24):
            self.packed(*command[1:], "--size", size, "--fit", "pad")
            self.assertEqual([self.array(f"{at}.mask")[0, 0] for at in (0, 1)], [65535, 65535])
        self.json(*command, "--mask-fill", 0, "-o", "zero.mill")
        self.check_refused(["load", "mixed.mill", "zero.mill"], "padded with 0, not 65535")

    def test_padding_is_never_an_object(self):
        self.photos("images/a.png", "images/b.png", "images/c.png")
        spot = np.pad(np.ones((10, 20), np.uint8), 10)
        ramp = np.linspace(0, 255, 1200).reshape(30, 40).astype(np.uint8)
        white, wide = spot * 255, spot * np.uint16(65535)
        for others, fill in [
            ([white, white], 0),
            ([white, spot * 128], 0),
            ([white, ramp], 0),
            ([wide, wide], 0),
            ([white, spot * 15], 255),  # As in VOC, where 255 is no class.
        ]:
            for name, mask in zip("abc", [0 * spot, *others], strict=True):
                self.save(f"masks/{name}.png", mask)
            whole = self.json("pack", "images", "--masks", "masks")["path"]
            self.assertEqual(self.padding_in(whole), {fill})
            self.archive(
                "a.tar",
                {
                    f"{n}.{end}": f"{folder}/{n}.png"
                    for n in "abc"
                    for end, folder in (("png", "images"), ("mask.png", "masks"))
                },
            )
            self.assertEqual(self.padding_in("a.tar"), {fill})
            for source in (["images", "--masks", "masks"], ["a.tar"]):
                self.packed(*source, "--size", 40, "--fit", "pad")
                for at, mask in enumerate([0 * spot, *others]):
                    self.check_array(
                        f"{at}.mask",
                        np.pad(mask.astype(int), [(5, 5), (0, 0)], constant_values=fill),
                    )

    def test_mask_fill_reaches_the_padding_of_pack_and_then_of_the_loader(self):
        self.photos("images/a.png")
        self.save("masks/a.png", np.ones((30, 40), np.uint8))
        whole = self.json("pack", "images", "--masks", "masks")["path"]
        for source in (["images", "--masks", "masks"], [whole]):
            for fill in (None, 0, 1000):
                flags = [] if fill is None else ["--mask-fill", fill]
                path = self.packed(*source, "--size", 40, "--fit", "pad", *flags)["path"]
                index = 255 if fill is None else fill
                expected = np.pad(np.ones((30, 40)), [(5, 5), (0, 0)], constant_values=index)
                self.check_array("0.mask", expected)
                self.assertEqual(self.padding_in(path), {index})
                self.packed(path, "--size", "44x40", "--fit", "pad")
                self.assertEqual(self.array("0.mask")[20, 0], index)
        plain = self.json("pack", "images")["path"]
        self.assertEqual(self.json("pack", "images", "--mask-fill", 0)["path"], plain)

    def test_a_mask_that_is_drawn_only_in_alpha_is_refused(self):
        self.photos("images/a.png")
        for channels, level in (4, 0), (4, 255), (2, 0):
            pixels = np.full((30, 40, channels), level, np.uint8)
            pixels[..., -1] = 255
            self.save("masks/a.png", pixels)
            self.packed("images", "--masks", "masks")
            self.check_array("0.mask", pixels[..., 0])
            pixels[:9, :, -1] = 0
            self.save("masks/a.png", pixels)
            self.check_refused(["pack", "images", "--masks", "masks"], "a.png", "alpha")

    def test_a_label_that_names_an_image_file_is_a_mask(self):
        self.photos("a 1.jpg", "a.jpg copy.jpg")
        self.save("m/a 1.png", self.noise(30, 40))
        for text in [
            "a 1.jpg,m/a 1.png\n",
            "image,label\na 1.jpg,m/a 1.png\n",
            "a 1.jpg m/a 1.png\n",
            'image mask\n"a 1.jpg"  "m/a 1.png"\n',
            "/a 1.jpg /m/a 1.png\n",
        ]:
            self.write("list.txt", text)
            self.assertEqual(self.packed("list.txt")["classes"], [], text)
            self.check_array("0.mask", self.noise(30, 40))
        self.write("list.txt", "a.jpg copy.jpg\na 1.jpg\n")
        self.assertEqual(self.json("pack", "list.txt")["samples"], 2)
        self.write("list.txt", "a 1.jpg,logo.png\n")
        self.assertEqual(
            self.json("pack", "list.txt", "--mask-column", "none")["classes"], ["logo.png"]
        )

    def test_vocs_lists_of_ids(self):
        self.photos("JPEGImages/2007_01.jpg", "JPEGImages/2007_02.jpg", "JPEGImages/2007_03.jpg")
        for seed in (1, 3):
            self.save(f"SegmentationClass/2007_0{seed}.png", self.noise(30, 40, seed=seed))
        self.write("ImageSets/train.txt", "2007_03\r\n2007_01\r\n")
        self.check_refused(["pack", "ImageSets/train.txt"], "ids", "--root")
        self.check_refused(["pack", "ImageSets/train.txt", "--root", "."], "could be", "--root")
        flags = ["--root", "JPEGImages", "--masks", "SegmentationClass"]
        self.assertEqual(self.packed("ImageSets/train.txt", *flags)["samples"], 2)
        self.check_array("0.mask", self.noise(30, 40, seed=3))
        self.write("ImageSets/cat.txt", "2007_03 -1\n2007_01  1\n")
        self.packed("ImageSets/cat.txt", "--root", "JPEGImages")
        self.check_array("labels", [-1, 1])

    def test_cityscapes_is_paired_and_its_cities_are_no_classes(self):
        for seed, city in enumerate(["aachen", "bonn"]):
            stem = f"train/{city}/{city}_000000_000019"
            self.photos(f"leftImg8bit/{stem}_leftImg8bit.png", f"gtFine/{stem}_gtFine_color.png")
            self.save(f"gtFine/{stem}_gtFine_instanceIds.png", self.noise(30, 40, below=999))
            self.save(f"gtFine/{stem}_gtFine_labelIds.png", self.noise(30, 40, seed=seed))
        command = ["leftImg8bit/train", "--masks", "gtFine/train"]
        self.write("names.txt", "road\nsky\n")
        for flags, classes, labels in [
            ([], [], [-1, -1]),
            (["--classes", "names.txt"], ["road", "sky"], [-1, -1]),
            (["--classes", "leftImg8bit/train"], ["aachen", "bonn"], [0, 1]),
        ]:
            self.assertEqual(self.packed(*command, *flags)["classes"], classes)
            self.check_array("labels", labels)
            self.check_array("1.mask", self.noise(30, 40, seed=1))
        self.check_refused(["pack", "leftImg8bit", "--masks", "gtFine"], "splits")
