import copy
import inspect
import re
import subprocess
from functools import partial

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from support import PROGRAM, Case, encoded, images_of, needs, noise

import millrace
from millrace import transforms as T

PIXELS = noise(12, 24, 32) // 2 + 20
FIRST = Image.fromarray(PIXELS[0])


def loader(steps, samples=None, **options):
    data = millrace.prepare(samples or [(image, n % 3) for n, image in enumerate(PIXELS)])
    return millrace.Loader(data, steps, **{"shuffle": False, "layout": "hwc", **options})


class Meanings(Case):
    def test_a_jpegs_bytes_are_decoded_as_a_loader_decodes_them(self):
        jpeg = encoded(noise(1, 200, 300)[0], "JPEG")
        decoded = T.Compose([])(jpeg)
        self.assertSame(T.CenterCrop(20)(jpeg), decoded[90:110, 140:160])
        shrink = T.Resize((10, 15))
        self.assertSame(shrink(jpeg), images_of(loader([shrink], [jpeg]))[0])
        self.assertFalse(np.array_equal(shrink(jpeg), shrink(decoded)), "it is decoded at 1/8")

    def test_steps_give_pillows_pixels(self):
        for step, expected in [
            (T.Resize((10, 20)), FIRST.resize((20, 10), Image.BILINEAR)),
            (T.Resize(12, T.InterpolationMode.BICUBIC), FIRST.resize((16, 12), Image.BICUBIC)),
            (T.Resize(None, "nearest", max_size=16), FIRST.resize((16, 12), Image.NEAREST)),
            (T.Resize(15, max_size=16), FIRST.resize((16, 12), Image.BILINEAR)),
            (T.CenterCrop((10, 20)), FIRST.crop((6, 7, 26, 17))),
            (T.Pad((1, 2), (9, 8, 7)), ImageOps.expand(FIRST, (1, 2), (9, 8, 7))),
            (T.RandomCrop((30, 36), (1, 2, 3, 4)), ImageOps.expand(FIRST, (1, 2, 3, 4))),
            (
                T.RandomResizedCrop((6, 8), (1, 1), (4 / 3, 4 / 3)),
                FIRST.resize((8, 6), Image.BILINEAR),
            ),
            (T.ScaleJitter((99, 12), (1, 1)), FIRST.resize((16, 12), Image.BILINEAR)),
            (T.RandomHorizontalFlip(1), ImageOps.mirror(FIRST)),
            (T.RandomVerticalFlip(1), ImageOps.flip(FIRST)),
            (T.RandomRotation((180, 180)), FIRST.rotate(180)),
            (T.RandomAffine((90, 90)), FIRST.rotate(-90)),
            (T.Grayscale(3), FIRST.convert("L").convert("RGB")),
            (T.RandomGrayscale(1), FIRST.convert("L").convert("RGB")),
            (T.RandomInvert(1), ImageOps.invert(FIRST)),
            (T.RandomInvert(0), FIRST),
            (T.RandomSolarize(99, 1), ImageOps.solarize(FIRST, 99)),
            (T.RandomPosterize(3, 1), ImageOps.posterize(FIRST, 3)),
            (T.RandomAutocontrast(1), ImageOps.autocontrast(FIRST)),
            (T.RandomEqualize(1), ImageOps.equalize(FIRST)),
            (T.RandomAdjustSharpness(2, 1), ImageEnhance.Sharpness(FIRST).enhance(2)),
            (
                T.RandomChoice([T.Grayscale(), [T.Pad(0), T.RandomInvert(1)]], [0, 1]),
                255 - PIXELS[0],
            ),
        ]:
            with self.subTest(step):
                self.assertNear(images_of(loader([step]))[0], np.asarray(expected), 1)
                self.assertNear(copy.deepcopy(step)(FIRST), np.asarray(expected), 1)

    def test_steps_that_torchvision_lacks(self):
        half = FIRST.resize((16, 12), Image.BILINEAR)
        self.assertNear(T.CropToFit((12, 10))(FIRST), half.crop((3, 0, 13, 12)), 1)
        self.assertNear(T.PadToFit(16, fill=9)(FIRST), ImageOps.expand(half, (0, 2), (9, 9, 9)), 1)
        self.assertSame(T.Affine(0, (3, 5))(FIRST)[5:, 3:], PIXELS[0, :-5, :-3])

    def test_every_step_of_the_program_is_here_with_the_same_parameters(self):
        listed = subprocess.check_output([PROGRAM, "load", "--help"], text=True)
        rows = dict(re.findall(r"^ +([a-z][a-z-]+)(?:[:\[]\S+)?  (.*)$", listed, re.M))
        classes = {getattr(each, "_row", ""): each for each in map(vars(T).get, T.__all__)}
        self.assertEqual(rows.keys() ^ classes.keys(), {"", "to-float", "mixup-or-cutmix"})
        for row in rows.keys() & classes.keys():
            theirs = {word.partition("=")[0] for word in rows[row].split()}
            ours = inspect.signature(classes[row]).parameters.keys()
            self.assertLessEqual(theirs - ours, {"strength", "noise"}, row)

    def test_random_steps_change_images_by_the_seed_alone(self):
        for step in [
            T.ColorJitter(0.4, (0.6, 1.4), hue=0.1),
            T.GaussianBlur(5),
            T.RandAugment(),
            T.TrivialAugmentWide(),
            T.RandomAffine(10, (0.1, 0.2), (0.8, 1.2), (-5, 5, -9, 9), "bilinear"),
            T.Cutout(8),
            T.RandomErasing(value="random"),
            T.Mosaic(),
        ]:
            with self.subTest(step):
                one, same, other = (
                    images_of(loader(step, seed=seed, threads=threads))
                    for seed, threads in ((0, 1), (0, 3), (1, 1))
                )
                self.assertSame(one, same)
                self.assertTrue((one != other).any())

    def test_the_ways_to_floats_agree(self):
        scaled = PIXELS / np.float32(255)
        mean, std = np.float32([0.1, 0.2, 0.3]), np.float32([0.5, 0.6, 0.7])
        for scale in ([T.ToTensor()], [T.ToImage(), T.ToDtype(np.float32, scale=True)]):
            self.assertSame(images_of(loader(scale)), scaled)
            steps = T.Compose([*scale, T.Normalize(mean, std)])
            self.assertSame(images_of(loader(steps)), (scaled - mean) / std)
            self.assertSame(steps(FIRST), ((scaled[0] - mean) / std).transpose(2, 0, 1))

    def test_erasing_after_normalize_writes_its_own_units(self):
        images = images_of(loader([T.Normalize(0.5, 0.5), T.RandomErasing(1, value=7)]))
        self.assertEqual(images.max(), 7)

    def test_erasing_before_normalize_is_normalized(self):
        steps = [T.ToTensor(), T.RandomErasing(1, value=7), T.Normalize(0.5, 0.25)]
        self.assertEqual(images_of(loader(steps)).max(), (7 - 0.5) / 0.25)

    def test_mixed_labels_are_the_shares_of_the_images(self):
        flat = [(np.full((24, 32, 3), 100 * (n % 3), np.uint8), n % 3) for n in range(12)]
        blend, cut = T.MixUp(num_classes=3), T.CutMix(num_classes=3)
        for step in (blend, cut, T.RandomChoice([cut, blend])):
            for images, labels in loader([T.ToTensor(), step], flat, batch_size=4):
                self.assertNear(images.mean((1, 2, 3)) * 255, labels @ [0, 100, 200], 0.01)
        self.assertRaisesRegex(ValueError, "num_classes", list, loader([T.MixUp()]))

    def test_views_have_their_own_sizes_and_draws(self):
        small = T.RandomResizedCrop(4)
        ((views, _),) = loader(T.Views([], small, small))
        self.assertSame(views[0], PIXELS)
        self.assertEqual(views[1].shape, (12, 4, 4, 3))
        self.assertTrue((views[1] != views[2]).any())

    def test_targets_follow_the_image(self):
        mask = np.zeros((24, 32), np.uint8)
        mask[4:10, 6:20] = 1
        sample = {"image": mask * 200, "mask": mask, "boxes": [[6, 4, 20, 10]], "box_labels": [5]}
        steps = [T.RandomCrop((24, 32), 3), T.RandomHorizontalFlip(), lambda image: image]
        (batch,) = loader(steps, [{**sample, "points": [[7, 5]]}] * 9, mask_fill=0)
        self.assertSame(batch.images[..., 0], batch[1] * 200)
        self.assertSame(batch.box_labels, [5] * 9)
        for at, moved in enumerate(batch.masks):
            rows, columns = np.nonzero(moved)
            corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            self.assertSame(batch.boxes[at], [at, *corners])
            self.assertNear(batch.points[at, 1:], batch.geometry[at] @ [7, 5, 1], 1e-4)
        with self.assertRaisesRegex(ValueError, "targets cannot follow"):
            list(loader([lambda image: image[1:]], [sample]))

    @needs("torchvision")
    def test_torchvisions_transforms_are_refused_however_they_are_wrapped(self):
        import torch
        from torchvision.transforms import v2

        theirs, derived = v2.RandomInvert(), type("Mine", (v2.RandomInvert,), {})()
        for step in theirs, derived, theirs.forward, partial(theirs), torch.nn.Sequential(theirs):
            for wrap in T.Lambda, T.Compose:
                self.assertRaisesRegex(TypeError, "torchvision's", wrap, step)


class OneSample(Case):
    MASK = PIXELS[1, :, :, 0] % 3 * 9

    def test_a_mask_follows_by_nearest_and_keeps_its_type(self):
        expected = np.asarray(Image.fromarray(self.MASK).resize((22, 17), Image.NEAREST))
        for given in self.MASK, self.MASK.astype(np.int64), encoded(self.MASK):
            image, mask = T.Resize(17)(FIRST, given)
            self.assertSame(image, T.Resize(17)(FIRST))
            self.assertSame(mask, expected)
            self.assertEqual(mask.dtype, getattr(given, "dtype", np.uint8))
        self.assertRaisesRegex(ValueError, "mask is 32x23", T.Resize(17), FIRST, self.MASK[1:])
        self.assertRaisesRegex(
            ValueError, "cannot follow", T.Lambda(lambda x: x[1:]), FIRST, self.MASK
        )

    def test_class_indices_are_padded_by_the_masks_type(self):
        wide = self.MASK.astype(np.int64) * 100
        for mask, fill in (self.MASK, 255), (self.MASK > 0, 255), (wide.astype(np.uint16), 65535):
            self.assertEqual(T.Pad(1)(FIRST, mask)[1][0, 0], fill)
        self.assertEqual(T.Pad(1)(FIRST, self.MASK, mask_fill=999)[1][0, 0], 999)
        self.assertSame(T.Pad(0)(FIRST, wide)[1], wide)
        self.assertRaisesRegex(ValueError, "mask_fill", T.Pad(1), FIRST, wide)

    def test_a_second_image_is_refused_if_it_would_no_longer_line_up(self):
        flip = T.RandomHorizontalFlip(1)
        for depth in np.ones((24, 32)), np.ones((1, 24, 32)), FIRST:
            sample = {"image": FIRST, "depth": depth}
            self.assertRaisesRegex(ValueError, '"depth" is a second image', flip, sample)
            self.assertIs(T.RandomInvert(1)(sample)["depth"], depth)
        self.assertSame(flip({"image": FIRST, "camera": np.eye(3)})["camera"], np.eye(3))

    def test_a_lost_box_goes_with_its_label(self):
        boxes = [[0, 0, 2, 2], [8, 8, 30, 12]]
        target = {"boxes": boxes, "labels": [4, 5], "points": [[0, 0], [7, 9]], "id": "x"}
        crop = T.CenterCrop((10, 20))
        for moved in crop(FIRST, target)[1], crop({"image": FIRST, **target}):
            self.assertSame(moved["boxes"], [[2, 1, 20, 5]])
            self.assertSame(moved["points"], [[np.nan, np.nan], [1, 2]])
            self.assertEqual((moved["labels"].tolist(), moved["id"]), ([5], "x"))
        self.assertEqual(crop((FIRST, 3))[1], 3)

    @needs("torchvision")
    def test_torchvisions_targets_are_moved_even_alone(self):
        from torchvision import tv_tensors
        from torchvision.transforms import v2

        mask = tv_tensors.Mask(self.MASK[None])
        self.assertSame(T.Resize(17)(mask), T.Resize(17)(FIRST, self.MASK)[1][None])
        self.assertSame(T.Compose([T.RandomInvert(1), T.ToTensor()])(mask), mask)
        boxes = tv_tensors.BoundingBoxes([[2.0, 4, 8, 10]], format="XYXY", canvas_size=(24, 32))
        self.assertSame(T.Resize(12)(boxes), v2.Resize(12)(boxes))
        self.assertSame(T.Resize(12)(FIRST, boxes, [7])[1], v2.Resize(12)(boxes))


class PythonSteps(Case):
    def test_a_function_runs_between_the_librarys_steps(self):
        steps = [T.RandomHorizontalFlip(1), lambda image: image[2:, :, 1], T.RandomInvert(1)]
        self.assertSame(images_of(loader(steps)), 255 - PIXELS[:, 2:, ::-1, 1:2])

    def test_only_to_image_puts_its_channels_first(self):
        shapes = []
        steps = [T.ToDtype(np.uint8), T.ToPureTensor(), T.ToImage(), T.RandomInvert()]
        for step in steps:
            T.Compose([step, lambda image: shapes.append(image.shape) or image])(FIRST)
        self.assertEqual([shape[0] for shape in shapes], [24, 24, 3, 24])

    def test_it_may_keep_its_argument_and_return_a_pillow_image(self):
        kept = []
        steps = [lambda image: kept.append(image) or Image.fromarray(image)]
        self.assertSame(images_of(loader(steps)), PIXELS)
        self.assertEqual({each.tobytes() for each in kept}, {each.tobytes() for each in PIXELS})

    def test_its_generator_depends_on_the_sample_and_not_on_threads(self):
        step = T.Lambda(lambda image, rng: rng.integers(0, 256, image.shape, np.uint8), random=True)
        one, three = (images_of(loader([step], threads=threads)) for threads in (1, 3))
        self.assertSame(one, three)
        self.assertEqual(len({each.tobytes() for each in one}), 12)

    def test_its_exception_reaches_the_loop(self):
        def fail_on_one(image):
            if (image == PIXELS[7]).all():
                raise LookupError("seven")
            return image

        self.assertRaisesRegex(LookupError, "seven", list, loader([fail_on_one], batch_size=2))

    def test_a_wrong_result_is_refused(self):
        for function in (lambda x: None, lambda x: x / 2, lambda x: x[None], lambda x: x[:0]):
            self.assertRaises((TypeError, ValueError), lambda f=function: list(loader([f])))


class Mistakes(Case):
    def test_a_wrong_argument_is_refused_at_once(self):
        for make in [
            lambda: T.Resize(0),
            lambda: T.Resize((1, 2, 3)),
            lambda: T.Resize(22.5),
            lambda: T.Resize(8, "lanczos"),
            lambda: T.RandomResizedCrop(8, scale=(1, 0.5)),
            lambda: T.RandomCrop(8, padding_mode="wrap"),
            lambda: T.SanitizeBoundingBoxes(labels_getter=None),
            lambda: T.AugMix(chain_depth=-2),
            lambda: T.RandomHorizontalFlip(float("nan")),
            lambda: T.ColorJitter(hue=0.6),
            lambda: T.ColorJitter((0.9, 1.5)),
            lambda: T.GaussianBlur(4),
            lambda: T.Normalize([0.5, 0.5], [1, 1, 1]),
            lambda: loader([T.Normalize(124, 58)]),
            lambda: T.ToDtype("float64", True),
            lambda: T.RandomApply([T.ToTensor()]),
            lambda: T.Compose([T.ToTensor]),
            lambda: T.Compose(["flip"]),
        ]:
            with self.subTest(make.__code__.co_firstlineno):
                self.assertRaises((TypeError, ValueError), make)

    def test_a_wrong_order_is_explained(self):
        with self.assertRaisesRegex(ValueError, "center_crop .* before .* ToTensor"):
            loader([T.ToTensor(), T.Normalize(0, 1), T.CenterCrop(2)])
        self.assertRaises(ValueError, loader, [T.MixUp(), T.CenterCrop(2)])

    def test_what_would_be_ignored_is_refused(self):
        class Mine(T.RandomInvert):
            def forward(self, image):
                return image

        for cause, make in [
            ("back to uint8", lambda: loader([T.ToTensor(), T.ToDtype(np.uint8, scale=True)])),
            ("antialias", lambda: loader([T.ToImage(), T.Resize(8, antialias=None)])),
            ("cannot hold ToImage", lambda: T.RandomApply([T.ToImage()])),
            ("height, width", lambda: T.Compose([T.ToImage(), np.transpose])(FIRST)),
            ("classes", lambda: T.RandomChoice([T.MixUp(num_classes=3), T.CutMix(num_classes=4)])),
            ("Mine.forward", lambda: loader([Mine()])),
            ("cannot assign", lambda: setattr(T.Resize(8), "size", 9)),
        ]:
            self.assertRaisesRegex((TypeError, ValueError, AttributeError), cause, make)

    def test_a_size_past_the_limit_is_refused_at_once(self):
        for step in T.Resize, T.Pad, T.RandomCrop, T.RandomResizedCrop, T.Mosaic:
            self.assertRaisesRegex(ValueError, "limit of 268435456", step, 30000)
        self.assertRaisesRegex(ValueError, "65536 a side", T.Resize, (1, 2**20))
        # These pass the limit only for an image of this shape.
        for step in T.Resize(16000), T.Resize(None, max_size=30000), T.ScaleJitter(30000, (1, 1)):
            self.assertRaisesRegex(ValueError, "limit of 268435456", step, FIRST)
            self.assertRaisesRegex(ValueError, "limit of 268435456", list, loader(step))
