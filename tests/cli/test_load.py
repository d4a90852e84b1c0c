import ctypes

import numpy as np
from PIL import Image
from program import ProgramTest

COUNT = 37


class Digest(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def digest_of(pixels):
    """XXH3-128 of images in NCHW, by the xxHash library itself."""
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Digest
    data = pixels.transpose(0, 3, 1, 2).tobytes()
    result = function(data, ctypes.c_size_t(len(data)))
    return f"{result.high:016x}{result.low:016x}"


class LoadingTest(ProgramTest):
    """Starts with `pixels`, random images of 20x16, packed into set.mill."""

    def setUp(self):
        super().setUp()
        self.pixels = np.random.default_rng(0).integers(0, 256, (COUNT, 16, 20, 3), np.uint8)
        (self.folder / "set" / "only").mkdir(parents=True)
        for index, image in enumerate(self.pixels):
            Image.fromarray(image).save(self.folder / "set" / "only" / f"{index:02}.png")
        self.output("pack", "set", "-o", "set.mill")

    def epochs(self, *flags, data="set.mill"):
        return self.json("load", data, "--trace", *flags)["epochs"]


class Load(LoadingTest):
    def test_the_digest_is_that_of_the_pixels_in_the_order_of_the_indices(self):
        first, second = self.epochs("--batch", 8, "--epochs", 2, "--crop", "center:10x8")
        self.assertEqual((first["samples"], first["batches"]), (COUNT, 5))
        self.assertEqual(sorted(first["indices"]), list(range(COUNT)))
        self.assertNotEqual(first["indices"], second["indices"])
        self.assertEqual(first["digest"], digest_of(self.pixels[first["indices"], 4:12, 5:15]))

    def test_turbo_decodes_a_crop_as_pillow_does(self):
        photo = self.folder / "jpegs" / "only" / "0.jpg"
        photo.parent.mkdir(parents=True)
        Image.fromarray(self.pixels[0]).resize((96, 80)).save(photo)
        self.output("pack", "jpegs", "-o", "jpegs.mill")
        (epoch,) = self.epochs("--decoder", "turbo", "--crop", "center:20", data="jpegs.mill")
        expected = np.asarray(Image.open(photo))[None, 30:50, 38:58]
        self.assertEqual(epoch["digest"], digest_of(expected))

    def test_normalize_uses_imagenets_figures(self):
        (epoch,) = self.epochs("--order", "sequential", "--normalize")
        mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        expected = (self.pixels / np.float32(255) - mean) / deviation
        self.assertEqual(epoch["digest"], digest_of(expected))

    def test_only_the_seed_changes_random_transforms(self):
        def digest(*flags):
            steps = ("--resize", 12, "--crop", "padded:12:2", "--flip", "--order", "windowed")
            return self.epochs(*steps, *flags)[0]["digest"]

        usual = digest()
        self.assertEqual(digest("--threads", 1, "--batch", 3), usual)
        self.assertEqual(digest("--threads", 5, "--storage", "streamed", "--memory", 9999), usual)
        self.assertNotEqual(digest("--seed", 1), usual)

    def test_ranks_share_what_is_left_of_the_first_epoch_and_all_of_the_next(self):
        whole = self.epochs("--epochs", 2)
        for rank in range(3):
            flags = ("--rank", rank, "--world", 3, "--start", 12, "--batch", 4, "--epochs", 2)
            first, second = self.epochs(*flags)
            self.assertEqual(first["indices"], whole[0]["indices"][12 + rank :: 3])
            self.assertEqual(second["indices"], whole[1]["indices"][rank::3])
            self.assertEqual((first["batches"], first["padding"]), (3, min(rank, 1)))
            self.assertEqual(first["digest"], digest_of(self.pixels[first["indices"]]))

    def test_a_preview_shows_the_first_batch(self):
        self.output(
            "load", "set.mill", "--order", "sequential", "--normalize", "--preview", "p.png"
        )
        sheet = np.asarray(Image.open(self.folder / "p.png"))
        np.testing.assert_array_equal(sheet[2:18, 24:44], self.pixels[1])

    def test_a_damaged_record_fails_or_is_substituted(self):
        path = self.folder / "set.mill"
        stored = bytearray(path.read_bytes())
        stored[stored.index((self.folder / "set/only/05.png").read_bytes()) + 99] ^= 1
        path.write_bytes(stored)
        self.check_refused(["load", "set.mill"], "record 5", "set.mill")
        (epoch,) = self.epochs("--on-bad", "substitute")
        self.assertEqual([bad["index"] for bad in epoch["substituted"]], [5])
        self.assertEqual(epoch["digest"], digest_of(self.pixels[epoch["indices"]]))

    def test_bad_input_and_wrong_usage_are_told_apart(self):
        load = ["load", "set.mill"]
        self.check_refused([*load, "--batch", 0], "batch size")
        self.check_refused([*load, "--rank", 2, "--world", 2], "rank 2", "world of 2")
        self.check_refused([*load, "--start", 38], "38", "37")
        self.check_refused([*load, "--crop", "padded:18:0", "--preview", "p.png"], "18x18", "20x16")
        self.check_refused([*load, "--preview", "set.mill"], "would replace")
        for crop in ("center", "center:0", "center:8:", "padded:8", "padded:8:-1", "middle:8"):
            self.check_refused([*load, "--crop", crop], "--crop", status=2)
        self.check_refused([*load, "--batch", -1], "negative", status=2)
