"""Rasters and half floats, against NumPy, tifffile and torchvision."""

import io
import unittest

import numpy as np
from PIL import Image
from support import Case, encoded, needs, noise

import millrace
from millrace import Raster
from millrace import transforms as T


def planes(dtype, channels=5, height=30, width=43, seed=0):
    """(C, H, W) over the whole range of an integer type."""
    values = np.random.default_rng(seed).random((channels, height, width))
    return (values * (1 if dtype == "float32" else np.iinfo(dtype).max)).astype(dtype)


def first(data, steps=(), **options):
    return next(iter(millrace.Loader(data, steps, shuffle=False, **options)))


def alone(value, **options):
    return millrace.prepare([value], rasters="image", **options)


def tiff(values, **options):
    import tifffile

    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


class Sources(Case):
    def check(self, given, wanted):
        for store in ("original", "raw"):
            data = alone(given, store=store)
            found = first(data).images[0]
            self.assertEqual(found.dtype, wanted.dtype)
            self.assertSame(found, wanted)
            self.assertSame(data[0][0], wanted.transpose(1, 2, 0))
            self.assertSame(data.image_sizes, [wanted.shape[1:]])

    def test_arrays_npy_and_png_keep_every_value(self):
        for dtype in ("uint8", "uint16", "float32"):
            values = planes(dtype)
            for given in (values, values.transpose(1, 2, 0), npy(np.asfortranarray(values))):
                self.check(given, values)
            self.check(values[0], values[:1])
        depth = planes("uint16", 1)
        self.check(encoded(depth[0]), depth)
        self.check(Image.fromarray(depth[0]), depth)
        self.check(encoded(noise(1, channels=4)[0]), noise(1, channels=4)[0].transpose(2, 0, 1))
        for dtype in ("int16", "float16", "float64", ">i4"):
            values = (planes("float32") * 2000 - 1000).astype(dtype)
            self.check(values, values.astype(np.float32))

    @needs("tifffile")
    def test_tiffs_of_any_bands_type_and_arrangement(self):
        for dtype in ("uint8", "uint16", "float32", "int16"):
            values = planes(dtype, 8)
            wanted = values.astype("float32" if dtype == "int16" else dtype)
            pixels, grey = values.transpose(1, 2, 0), {"photometric": "minisblack"}
            self.check(tiff(pixels, planarconfig="contig", compression="zlib", **grey), wanted)
            self.check(tiff(values, planarconfig="separate", tile=(16, 16), **grey), wanted)
            self.check(tiff(values, byteorder=">"), wanted)  # A page for each band,
            self.check(tiff(pixels), wanted)  # and for each row.
        turned = tiff(values[0], extratags=[(274, "H", 1, 6)])
        self.check(turned, np.rot90(wanted[:1], -1, (1, 2)))

    @needs("tifffile")
    def test_masks_may_be_tiffs(self):
        indices = planes("uint16", 1, 12, 16)[0]
        for given in (indices, indices.astype("int32"), (indices >> 9).astype("uint8")):
            data = millrace.prepare([{"image": noise(1)[0], "mask": tiff(given)}])
            self.assertSame(first(data, T.RandomHorizontalFlip(1)).masks[0], given[:, ::-1])
        with self.assertRaisesRegex(millrace.BadImagesError, "holds 0.5"):
            millrace.prepare([{"image": noise(1)[0], "mask": tiff(np.full((12, 16), 0.5))}])

    def test_a_layout_that_the_shape_does_not_show_must_be_given(self):
        cube = planes("uint8", 40, 36, 50)
        for unclear in (cube, planes("uint8", 200, 25, 30), planes("uint8", 16, 24, 100)):
            with self.assertRaisesRegex(millrace.BadImagesError, "chw or hwc"):
                alone(unclear)
        data = millrace.prepare([cube], rasters=Raster("image", layout="hwc"))
        self.assertSame(data[0][0], cube)
        beside = millrace.prepare([(noise(1, 36, 50)[0], cube)], rasters="cube")
        self.assertSame(first(beside).field("cube")[0], cube)

    def test_every_raster_of_other_proportions_is_listed(self):
        sizes = [(12, 16), (16, 12), (6, 8), (12, 17), (48, 64), (6, 16)]
        samples = [{"image": noise(1)[0], "depth": np.ones(size, "f")} for size in sizes]
        with self.assertRaises(millrace.BadImagesError) as caught:
            millrace.prepare(samples, rasters=["depth"])
        for at, (height, width) in enumerate(sizes):
            line = f'sample {at}: its raster "depth": it is {width}x{height}, which has not'
            self.assertEqual(line in str(caught.exception), at % 2 == 1)
        data = millrace.prepare(samples, rasters=["depth"], on_bad="skip")
        with self.assertRaisesRegex(ValueError, "scales differ"):
            first(data)
        batch = first(data, rasters=Raster("depth", at_image_size=True))
        self.assertNear(batch.field("depth"), np.ones((3, 1, 12, 16)), 1e-6)


class Following(Case):
    def pairs(self, scale):
        """Each raster is its image with every pixel repeated."""
        images = noise(6, 24, 32)
        large = images.repeat(scale, 1).repeat(scale, 2).astype("uint16")
        return millrace.prepare(list(zip(images, large, strict=True)), rasters=["large"])

    def test_a_raster_keeps_its_scale_in_every_kind_of_batch_and_ignores_colour_steps(self):
        data = self.pairs(4)
        steps = [T.RandomCrop(20, 3, padding_mode="edge"), T.RandomHorizontalFlip(), T.Pad(2)]
        steps += [T.RandomVerticalFlip(), T.RandomInvert(1)]
        plain = first(data, steps[:-1])
        wanted = plain.images.repeat(4, 2).repeat(4, 3)
        self.assertSame(first(data, [*steps, T.ToTensor()]).field("large"), wanted)
        self.assertSame(first(data, steps, ragged=True).field("large"), wanted)
        self.assertSame(first(data, steps, layout="hwc").field("large"), np.moveaxis(wanted, 1, 3))
        padded = first(data, steps, padded=True, size_multiple=16).field("large")
        self.assertSame(padded, np.pad(wanted, [(0, 0), (0, 0), (0, 32), (0, 32)]))
        views = first(data, T.Views(steps[:-1], T.RandomCrop(8)))
        for images, rasters in zip(views.images, views.field("large"), strict=True):
            self.assertSame(rasters, images.repeat(4, 2).repeat(4, 3))

    def test_a_raster_whose_sides_were_rounded_keeps_its_values_until_a_step_sets_the_size(self):
        image = noise(1, 25, 33)[0]
        for size in ((12, 16), (13, 17), (103, 135)):
            depth = planes("float32", 1, *size)
            data = millrace.prepare([(image, depth)] * 8, rasters="d")
            self.assertSame(first(data, T.RandomVerticalFlip(1)).field("d")[0], depth[:, ::-1])
            self.assertEqual(first(data, T.RandAugment(1)).field("d").shape[2:], size)
        halves = [(image, np.ones((12, 16), "f")), (noise(1, 50, 66)[0], np.ones((25, 33), "f"))]
        data = millrace.prepare(halves, rasters="d")
        for step in (T.Resize((25, 33)), T.CenterCrop((25, 33))):
            self.assertNear(first(data, step).field("d"), np.ones((2, 1, 13, 17)), 1e-6)

    def test_a_lone_raster_is_the_second_of_a_pair_that_has_no_other(self):
        data = self.pairs(2)
        small, large = first(data)
        self.assertSame(large, small.repeat(2, 2).repeat(2, 3))
        images, nothing = first(data, image_field="large")
        self.assertSame(images, large)
        self.assertIsNone(nothing)

    def test_a_smaller_raster_stays_aligned_to_a_fraction_of_its_pixels(self):
        def ramps(height, width, unit):
            return (np.mgrid[:height, :width][::-1] + 0.5).astype("float32") * unit

        samples = [{"image": ramps(60, 90, 1), "coarse": ramps(20, 30, 3)}] * 16
        data = millrace.prepare(samples, rasters=["image", "coarse"])
        steps = [T.RandomCrop((40, 52)), T.RandomHorizontalFlip(), T.RandomCrop((30, 45))]
        batch = first(data, steps)
        wanted = batch.images[:, :, 1::3, 1::3]
        self.assertNear(batch.field("coarse")[..., 1:-1, 1:-1], wanted[..., 1:-1, 1:-1], 1e-3)

    def test_nearest_invents_no_depth_and_a_hole_does_not_spread_without_resampling(self):
        depth = np.where(planes("float32", 1, 12, 16) < 0.5, np.nan, 7).astype("float32")
        data = millrace.prepare(
            [(noise(1)[0], depth)], rasters=Raster("d", interpolation="nearest")
        )
        self.assertSame(first(data, T.RandomHorizontalFlip(1)).field("d")[0], depth[..., ::-1])
        steps = [T.Resize(19), T.RandomRotation((30, 30), T.InterpolationMode.BILINEAR)]
        found = first(data, steps).field("d")
        self.assertEqual(set(found[~np.isnan(found)]), {0, 7})

    def test_prepare_moves_rasters_as_the_loader_would(self):
        samples = [{"image": planes("uint16", 5, 24, 32), "high": planes("float32", 2, 48, 64)}]
        whole = millrace.prepare(samples, rasters=["image", "high"])
        for fit, size in (("stretch", (12, 12)), ("crop", (12, 16)), ("pad", (9, 12))):
            data = millrace.prepare(samples, rasters=["image", "high"], size=12, fit=fit)
            wanted = first(whole, [T.Resize(size), T.CenterCrop(12)])
            self.assertSame(first(data).images, wanted.images)
            self.assertSame(first(data).field("high"), wanted.field("high"))

    def test_what_a_raster_cannot_follow_is_refused(self):
        data = alone(planes("uint16"))
        for steps, words in (
            ([T.ColorJitter(0.5)], "the image is a raster"),
            ([T.Normalize([0.1, 0.2, 0.3, 0.4], 0.5)], "is for 4 channels, but the image has 5"),
            ([T.Normalize(1300, 900)], "scale=false"),
            ([T.ToTensor(), T.RandomErasing()], "raster"),
            ([T.ToDtype(np.uint8, scale=True)], "cannot convert to uint8"),
            ([T.Pad(1, fill=(1, 200, 3))], "three values does not suit a raster of 5"),
        ):
            with self.assertRaisesRegex(ValueError, words):
                first(data, steps)
        with self.assertRaisesRegex(ValueError, "would not mix"):
            first(self.pairs(1), T.MixUp())
        with self.assertRaisesRegex(ValueError, "cannot follow"):
            first(self.pairs(1), lambda image: image[1:])


@needs("torch", "torchvision")
class AgainstTorchvision(Case):
    def setUp(self):
        super().setUp()
        import torch

        if not hasattr(torch, "uint16"):
            raise unittest.SkipTest("torchvision v2 with uint16 is not installed")

    def test_each_geometric_step_on_the_same_parameters(self):
        import torch
        from torchvision.transforms import InterpolationMode as Mode
        from torchvision.transforms import v2

        cases = [
            *(
                ("Resize", size, mode)
                for size in ((11, 17), (30, 20), (47, 61))
                for mode in (Mode.BILINEAR, Mode.BICUBIC)
            ),
            ("Resize", (14, 62), Mode.NEAREST_EXACT),  # No ties, which go as in Pillow.
            ("CenterCrop", (21, 50)),
            ("RandomHorizontalFlip", 1),
            ("RandomVerticalFlip", 1),
            *(("Pad", [1, 2, 9, 4], 1, mode) for mode in ("constant", "edge", "reflect")),
            ("RandomRotation", (25, 25), Mode.NEAREST),
            ("RandomRotation", (-70, -70), Mode.BILINEAR, True, None, 1),
            ("RandomAffine", (10, 10), None, (1.3, 1.3), (8, 8), Mode.BILINEAR),
        ]
        for dtype, within in (("uint8", 0.51), ("uint16", 1.5), ("float32", 2e-5)):
            values = planes(dtype)
            data = alone(values)
            for name, *arguments in cases:
                with self.subTest(dtype=dtype, step=name, arguments=arguments):
                    theirs = getattr(v2, name)(*arguments)
                    wanted = theirs(torch.from_numpy(values.astype("float32"))).numpy()
                    if dtype != "float32":
                        wanted = wanted.clip(0, np.iinfo(dtype).max)
                    found = first(data, getattr(T, name)(*arguments)).images[0]
                    self.assertEqual(found.dtype, dtype)
                    self.assertNear(found, wanted, within)

    def test_normalize_has_the_same_bits_and_half_floats_round_alike(self):
        import torch
        from torchvision.transforms import v2

        for dtype in ("uint8", "uint16", "float32"):
            values = torch.from_numpy(planes(dtype))
            for scale, unit in ((True, 1), (False, 900)):
                mean, std = ([unit * each / 7 for each in range(1, 6)] for _ in range(2))
                for kind in (torch.float32, torch.float16, torch.bfloat16):
                    ours, theirs = (
                        each.Compose(
                            [
                                each.ToDtype(torch.float32, scale),
                                each.Normalize(mean, std),
                                each.ToDtype(kind),
                            ]
                        )
                        for each in (T, v2)
                    )
                    found = first(alone(values), ours, tensors="torch").images[0]
                    self.assertEqual(found.dtype, kind)
                    self.assertTrue(torch.equal(found, theirs(values)), (dtype, scale, kind))

    def test_half_floats_of_every_size_and_after_mixing(self):
        import torch

        bits = np.random.default_rng(0).integers(0, 2**32, (2, 100, 101), np.uint32)
        bits[1] &= 0xFFFFF000  # Ties.
        values = torch.from_numpy(bits.view("float32"))
        photos = millrace.prepare([(image, 0) for image in noise(4)])
        for kind in (torch.float16, torch.bfloat16):
            found = first(alone(values), T.ToDtype(kind), tensors="torch").images[0]
            self.assertSame(found.float(), values.to(kind).float())
            plain = first(photos, T.ToDtype(kind, True), tensors="torch").images.double()
            batch = first(photos, [T.ToDtype(kind, True), T.MixUp(num_classes=1)], tensors="torch")
            wanted = plain * batch.mix_weight + plain.roll(1, 0) * (1 - batch.mix_weight)
            self.assertTrue(torch.equal(batch.images, wanted.float().to(kind)))


class LabelVectors(Case):
    def test_mixup_and_cutmix_mix_vectors_and_reals_by_the_images_weight(self):
        random = np.random.default_rng(0)
        for labels in (random.random((4, 7)), random.integers(0, 2, (4, 7)), random.random(4)):
            data = millrace.prepare(list(zip(noise(4), labels, strict=True)))
            for step in (T.MixUp(), T.CutMix()):
                batch = first(data, step)
                weight = batch.mix_weight
                self.assertTrue(0 < weight < 1)
                self.assertEqual(batch.labels.dtype, np.float32)
                wanted = weight * labels + (1 - weight) * np.roll(labels, 1, 0)
                self.assertNear(batch.labels, wanted, 1e-6)
