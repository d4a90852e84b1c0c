"""Each transform beside torchvision's, made from the same arguments."""

import inspect
import itertools
from functools import partial
from importlib import import_module

import numpy as np
from PIL import Image
from support import Case, images_of, needs, noise

import millrace
from millrace import transforms as T

HEIGHT, WIDTH = 24, 32
# Smooth, with some grain, and with channels that differ.
PHOTO = np.asarray(Image.fromarray(noise(1, 4, 5)[0]).resize((WIDTH, HEIGHT), Image.BICUBIC))
PHOTO = PHOTO // np.uint8([2, 3, 4]) + noise(1, HEIGHT, WIDTH)[0] // 8 + np.uint8([80, 40, 10])
POINTS = [[15, 11], [18.5, 10], [13, 14.25]]
BOXES = np.float32([[2, 3, 14, 20], [10, 2, 30, 22], [24, 16, 31, 23], [5, 5, 8, 9], [1, 1, 3, 20]])
PLACES = np.arange(HEIGHT * WIDTH, dtype=np.uint16).reshape(HEIGHT, WIDTH)  # A mask: each its own.
DRAWS = 200

# Both `T` and torchvision's `v2` can be given to these. Each argument differs from its default and
# from its neighbours, so that one which is dropped, or swapped with another, changes the result.
FIXED_GEOMETRY = [
    lambda m: m.Resize((10, 20)),
    lambda m: m.Resize(37, m.InterpolationMode.BICUBIC),
    lambda m: m.Resize(15, max_size=17),
    lambda m: m.Resize(None, m.InterpolationMode.NEAREST_EXACT, max_size=16),
    lambda m: m.CenterCrop((13, 21)),
    lambda m: m.CenterCrop((29, 21)),
    lambda m: m.CenterCrop((25, 37)),
    lambda m: m.RandomShortestSize(17, interpolation=m.InterpolationMode.BICUBIC),
    lambda m: m.RandomShortestSize([30], 35),
    lambda m: m.Pad((1, 2), (9, 99, 199)),
    lambda m: m.Pad((1, 2, 3, 4)),
    lambda m: m.RandomCrop((30, 36), (1, 2, 3, 4), fill=(9, 99, 199)),
    lambda m: m.RandomResizedCrop((9, 14), (1, 1), (4 / 3, 4 / 3), m.InterpolationMode.BICUBIC),
    lambda m: m.RandomResizedCrop((9, 14), (2, 2), (1, 1)),
    lambda m: m.ScaleJitter((99, 12), (1.5, 1.5), m.InterpolationMode.BICUBIC),
    lambda m: m.ScaleJitter((16, 99), (1, 1)),
    lambda m: m.RandomHorizontalFlip(1),
    lambda m: m.RandomVerticalFlip(1),
    lambda m: m.RandomRotation((25, 25), m.InterpolationMode.BILINEAR, center=(14, 9)),
    lambda m: m.RandomRotation((90, 90), fill=(9, 99, 199)),
    lambda m: m.RandomRotation((90, 90), expand=True),
    lambda m: m.RandomAffine((90, 90), fill=(9, 99, 199)),
    lambda m: m.RandomAffine(
        (20, 20), None, (0.8, 0.8), (5, 5, -9, -9), m.InterpolationMode.BILINEAR, center=(14, 9)
    ),
    lambda m: m.Compose([m.Resize(12), m.RandomHorizontalFlip(1), m.Pad(2), m.Resize((40, 30))]),
]
FIXED_COLORS = [
    lambda m: m.Grayscale(),
    lambda m: m.Grayscale(3),
    lambda m: m.GaussianBlur((3, 7), 1.5),
    lambda m: m.RandomSolarize(99, 1),
    lambda m: m.RandomPosterize(3, 1),
    lambda m: m.RandomAdjustSharpness(3, 1),
]
RANDOM_GEOMETRY = [
    lambda m: m.RandomCrop((20, 22), (1, 5)),
    lambda m: m.RandomCrop((30, 40), pad_if_needed=True),
    lambda m: m.RandomResizedCrop((20, 30), (0.5, 0.7), (1.5, 2)),
    lambda m: m.ScaleJitter((32, 24), (0.5, 1.5)),
    lambda m: m.RandomShortestSize([12, 20, 40], 45),
    lambda m: m.RandomZoomOut((9, 99, 199), (1.5, 3), 0.85),
    lambda m: m.RandomHorizontalFlip(0.15),
    lambda m: m.RandomVerticalFlip(0.85),
    lambda m: m.RandomRotation(60),
    lambda m: m.RandomRotation((10, 80)),
    lambda m: m.RandomAffine(0, translate=(0.3, 0.05)),
    lambda m: m.RandomAffine((10, 80), scale=(0.5, 2)),
    lambda m: m.RandomAffine(0, shear=50),
    lambda m: m.RandomAffine(0, shear=(0, 10, -50, -20)),
]
RANDOM_COLORS = [
    lambda m: m.ColorJitter(brightness=0.5),
    lambda m: m.ColorJitter(contrast=0.9),
    lambda m: m.ColorJitter(saturation=(0.1, 1.9)),
    lambda m: m.ColorJitter(hue=0.3),
    lambda m: m.GaussianBlur(9, (0.3, 3)),
    lambda m: m.RandomGrayscale(0.8),
    lambda m: m.RandomInvert(0.15),
    lambda m: m.RandomSolarize(99, 0.15),
    lambda m: m.RandomPosterize(2, 0.85),
    lambda m: m.RandomAutocontrast(0.15),
    lambda m: m.RandomEqualize(0.85),
    lambda m: m.RandomAdjustSharpness(4, 0.15),
    lambda m: m.RandomErasing(0.85, (0.3, 0.5), (0.3, 0.6), (250, 0, 90)),
    lambda m: m.RandAugment(1, 3, 4, fill=255),
    lambda m: m.RandAugment(5, 1, 31, m.InterpolationMode.BILINEAR),
    lambda m: m.TrivialAugmentWide(2, fill=255),
    lambda m: m.Compose([m.TrivialAugmentWide(fill=255)] * 4),
    lambda m: m.RandomPhotometricDistort(),
    lambda m: m.RandomPhotometricDistort((0.4, 0.6), (1.5, 2), (0, 0.3), (0.1, 0.3), 0.8),
    lambda m: m.AutoAugment(),
    lambda m: m.AutoAugment(m.AutoAugmentPolicy.SVHN, fill=255),
    lambda m: m.AugMix(),
    lambda m: m.AugMix(10, 2, 4, 0.2, False, fill=255),
    lambda m: m.AugMix(8, 6, 1, 5.0),
    lambda m: m.RandomCrop((26, 36), 5, padding_mode="reflect"),
    lambda m: m.RandomApply([m.RandomInvert(1), m.Grayscale(3)], 0.15),
    lambda m: m.RandomChoice([m.RandomInvert(1), m.Grayscale(3)], [1, 6]),
]


def measures(image, points=()):
    """Numbers that the arguments of a random transform bear on, in levels and tenths of pixels."""
    image = np.asarray(image, float)
    roughness = [np.abs(np.diff(image, axis=axis)).mean() * 4 for axis in (0, 1)]
    colorfulness = image.std(2).mean()
    places = np.nan_to_num(np.ravel(points), nan=-1) * 10
    sides = np.multiply(image.shape, 10)
    return [*sides, *image.mean((0, 1)), *image.std((0, 1)), *roughness, colorfulness, *places]


@needs("torchvision")
class BesideTorchvision(Case):
    @classmethod
    def setUpClass(cls):
        cls.torch = import_module("torch")
        cls.v2 = import_module("torchvision.transforms.v2")
        cls.tv = import_module("torchvision.tv_tensors")

    def setUp(self):
        self.torch.manual_seed(0)

    def keypoints(self, rows=POINTS):
        return self.tv.KeyPoints(np.float32(rows), canvas_size=(HEIGHT, WIDTH))

    def theirs(self, step, *targets):
        image, *moved = step([self.v2.ToImage()(PHOTO), *targets])
        return image.permute(1, 2, 0).numpy(), *(each.numpy() for each in moved)

    def assertAlikeAtRandom(self, ours, theirs, slack=1.0):
        """By Kolmogorov and Smirnov's distance, of which chance gives 0.23 once in 20,000."""
        for first, second in (ours, theirs), (theirs, ours):
            first, second = np.asarray(first), np.asarray(second)
            below = (first[:, None] <= first[None]).mean(0)
            others_below = (second[:, None] <= first[None] + slack).mean(0)
            self.assertLess((below - others_below).max(), 0.23)

    def test_signatures_and_defaults(self):
        shared = set(T.__all__) & set(dir(self.v2))
        for name in shared - {"Lambda", "InterpolationMode", "AutoAugmentPolicy", "Transform"}:
            ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (T, self.v2))
            for mine, other in zip(ours.values(), theirs.values(), strict=False):
                defaults = [getattr(each.default, "value", each.default) for each in (mine, other)]
                self.assertEqual((mine.name, defaults[0]), (other.name, defaults[1]), name)

    def test_fixed_arguments_give_the_same_pixels(self):
        for make in FIXED_GEOMETRY + FIXED_COLORS:
            with self.subTest(make(T)):
                self.assertNear(make(T)(PHOTO), self.theirs(make(self.v2))[0], 1)

    def test_fixed_arguments_give_the_same_keypoints(self):
        data = millrace.prepare([(PHOTO, self.keypoints())])
        for make in FIXED_GEOMETRY:
            with self.subTest(make(T)):
                expected = self.theirs(make(self.v2), self.keypoints())[1]
                self.assertNear(make(T)(PHOTO, self.keypoints())[1], expected, 1e-4)
                (batch,) = millrace.Loader(data, make(T))
                self.assertNear(batch.points[:, 1:3], expected, 1e-4)

    def test_keypoints_and_plain_points_each_keep_their_own_flip(self):
        corners, flip = [[0, 0], [31.5, 23]], T.RandomHorizontalFlip(1)
        indices = millrace.prepare([(PHOTO, self.keypoints(corners))])
        places = millrace.prepare([{"image": PHOTO, "points": corners}])
        for data, across in [
            (indices, [31, -0.5]),
            (millrace.prepare(indices, size=(HEIGHT, WIDTH), store="raw"), [31, -0.5]),
            (places, [32, 0.5]),
        ]:
            (batch,) = millrace.Loader(data, flip)
            self.assertSame(batch.points[:, [1, 3]], [[x, 1] for x in across])
        self.assertRaisesRegex(ValueError, "KeyPoints", lambda: indices + places)

    def test_a_keypoint_one_past_the_last_pixel_is_out_of_view(self):
        moved = T.CenterCrop((12, 16))(PHOTO, self.keypoints([[23, 17], [24, 17], [23, 18]]))[1]
        self.assertSame(moved, [[15, 11], [np.nan] * 2, [np.nan] * 2])

    def test_random_arguments_give_the_same_distributions(self):
        for make in RANDOM_GEOMETRY + RANDOM_COLORS:
            targets = [self.keypoints()] if make in RANDOM_GEOMETRY else []
            mine, other = make(T), make(self.v2)
            with self.subTest(mine):
                self.assertAlikeAtRandom(
                    [measures(*mine([PHOTO, *targets], seed=seed)) for seed in range(DRAWS)],
                    [measures(*self.theirs(other, *targets)) for _ in range(DRAWS)],
                )

    def boxes(self):
        return self.tv.BoundingBoxes(BOXES, format="XYXY", canvas_size=(HEIGHT, WIDTH))

    def with_targets(self, step, seed=0):
        sample = {"image": PHOTO, "mask": PLACES, "boxes": BOXES, "box_labels": np.arange(5)}
        return step(sample | {"points": self.keypoints()}, seed=seed, mask_fill=0)

    def assertMovedAs(self, ours, step, levels=0):
        """`step` takes one of torchvision's types at a time."""
        functional = self.v2.functional
        self.assertNear(ours["image"], step(self.v2.ToImage()(PHOTO)).permute(1, 2, 0), levels)
        if not levels:  # torchvision resizes masks half a pixel off.
            self.assertSame(ours["mask"], step(self.tv.Mask(PLACES.astype(np.int32))))
        boxes, is_kept = functional.sanitize_bounding_boxes(step(self.boxes()))
        self.assertNear(ours["boxes"], boxes, 1e-4)
        self.assertSame(ours["box_labels"], np.flatnonzero(is_kept))
        in_view = ~np.isnan(ours["points"][:, 0])
        self.assertNear(ours["points"][in_view], step(self.keypoints()).numpy()[in_view], 1e-4)

    def test_padding_modes(self):
        for mode, padding in itertools.product(("edge", "reflect", "symmetric"), (3, 70)):
            margins = (padding, 2, 0, padding + 1)
            ours = self.with_targets(T.Pad(margins, padding_mode=mode))
            step = self.v2.Pad(margins, padding_mode=mode)
            self.assertSame(ours["image"], step(Image.fromarray(PHOTO)))
            self.assertSame(ours["mask"], np.pad(PLACES, [(2, padding + 1), (padding, 0)], mode))
            self.assertSame(ours["boxes"], np.add(BOXES, [padding, 2, padding, 2]))
            self.assertSame(ours["points"], np.add(POINTS, [padding, 2]))

    def test_margins_of_many_vectors(self):
        wide = noise(1, 3, 75)[0]
        places = np.arange(3 * 75, dtype=np.uint16).reshape(3, 75)
        for mode, image in itertools.product(
            ("edge", "reflect", "symmetric"), (wide, wide[..., :1])
        ):
            ours = T.Pad((70, 0, 200, 0), padding_mode=mode)({"image": image, "mask": places})
            self.assertSame(ours["image"], np.pad(image, [(0, 0), (70, 200), (0, 0)], mode))
            self.assertSame(ours["mask"], np.pad(places, [(0, 0), (70, 200)], mode))

    def test_a_center_crop_that_pads_moves_the_targets(self):
        for size in (29, 21), (13, 37):
            self.assertMovedAs(self.with_targets(T.CenterCrop(size)), self.v2.CenterCrop(size))

        # Here torchvision pads the image by 3 on the left, but moves boxes by 4.
        ours = self.with_targets(T.CenterCrop((HEIGHT, WIDTH + 7)))
        self.assertSame(ours["mask"][:, 3:-4], PLACES)
        self.assertSame(ours["boxes"][:, 0], BOXES[:, 0] + 3)

    def test_letterbox_is_a_resize_and_a_padding(self):
        for step, size, padding in [
            (T.Letterbox((40, 21)), (16, 21), (0, 12, 0, 12)),
            (T.Letterbox((19, 60), stride=8), (19, 25), (1, 0, 2, 0)),
            (T.Letterbox(41, scaleup=False), (24, 32), (4, 8, 5, 9)),
            (T.Letterbox(48, center=False), (36, 48), (0, 0, 0, 12)),
        ]:
            theirs = self.v2.Compose([self.v2.Resize(size), self.v2.Pad(padding, 114)])
            self.assertMovedAs(self.with_targets(step), theirs, levels=1)

    def test_zoom_out_on_the_same_draw(self):
        theirs = self.v2.RandomZoomOut({self.tv.Image: (9, 99, 199), "others": 0})
        for seed in range(10):
            ours = self.with_targets(T.RandomZoomOut((9, 99, 199), p=1), seed)
            (top, left), (height, width) = np.argwhere(ours["mask"] == 1)[0], ours["mask"].shape
            padding = [left - 1, top, width - WIDTH - left + 1, height - HEIGHT - top]
            drawn = {"padding": list(map(int, padding))}
            self.assertMovedAs(ours, partial(theirs.transform, params=drawn))

    def test_iou_crop_on_the_same_draw_and_in_distribution(self):
        centers = (BOXES[:, :2] + BOXES[:, 2:]) / 2
        for arguments in (), (0.4, 0.8, 1.2, 3.0, [0.45, 0.6], 5):
            mine, other = T.RandomIoUCrop(*arguments), self.v2.RandomIoUCrop(*arguments)
            our_draws, their_draws = [], []
            for seed in range(DRAWS):
                ours = self.with_targets(mine, seed)
                (top, left), (height, width) = (
                    divmod(int(ours["mask"][0, 0]), WIDTH),
                    ours["mask"].shape,
                )
                inside = ((centers > (left, top)) & (centers < (left + width, top + height))).all(1)
                drawn = {"top": top, "left": left, "height": height, "width": width}
                our_draws.append([*drawn.values(), inside.sum()])
                if seed < 20:
                    drawn["is_within_crop_area"] = self.torch.from_numpy(inside)
                    self.assertMovedAs(ours, partial(other.transform, params=drawn))
                drawn = other.make_params([self.boxes()])
                *block, inside = drawn.values() or (0, 0, HEIGHT, WIDTH, np.ones(5))
                their_draws.append([*block, int(inside.sum())])
            self.assertAlikeAtRandom(our_draws, their_draws, slack=0)

    def test_sanitizing_drops_the_same_boxes_with_their_labels(self):
        for arguments in (), (3,), (3.5,), (1, 38), (1, 39), (2, 50):
            ours = self.with_targets(T.SanitizeBoundingBoxes(*arguments))
            theirs = self.v2.SanitizeBoundingBoxes(*arguments)(
                {"boxes": self.boxes(), "labels": self.torch.arange(5)}
            )
            self.assertSame(ours["boxes"], theirs["boxes"])
            self.assertSame(ours["box_labels"], theirs["labels"])

    def test_the_end_of_the_detection_recipes_runs_as_it_is_written(self):
        def ending(m):
            to_corners = m.ConvertBoundingBoxFormat(self.tv.BoundingBoxFormat.XYXY)
            return m.Compose([m.CenterCrop((12, 20)), m.ClampBoundingBoxes(), to_corners])

        self.assertMovedAs(self.with_targets(ending(T)), ending(self.v2))
        with self.assertRaisesRegex(ValueError, "XYXY"):
            self.with_targets(T.ConvertBoundingBoxFormat("CXCYWH"))

    def assertSameResults(self, step, possible, draws, tolerance):
        """Each result is one of those that are possible, and each of those comes up."""
        results = {step(PHOTO, seed=seed).tobytes() for seed in range(draws)}
        ours = np.int16([np.frombuffer(each, np.uint8) for each in results])
        theirs = np.float32([np.ravel(each) for each in possible])
        apart = np.array([np.abs(theirs - each).mean(1) for each in ours])
        self.assertLessEqual(max(apart.min(0).max(), apart.min(1).max()), tolerance)

    def test_photometric_distortion_on_the_same_amounts(self):
        amounts = {"brightness": 1.2, "contrast": 1.9, "saturation": 1.6, "hue": 0.1}
        theirs, image = self.v2.RandomPhotometricDistort(), self.v2.ToImage()(PHOTO)
        factors = {f"{name}_factor": amount for name, amount in amounts.items()}
        possible = [
            theirs.transform(
                image, factors | {"contrast_before": early, "channel_permutation": order}
            )
            .permute(1, 2, 0)
            .numpy()
            for early in (False, True)
            for order in itertools.permutations(range(3))
        ]
        step = T.RandomPhotometricDistort(*[(each, each) for each in amounts.values()], p=1)
        self.assertSameResults(step, possible, DRAWS, tolerance=1)

    def operated(self, step, image, name, bins):
        """What torchvision's `step` can make of `image` by one operation, at any of `bins`."""
        magnitudes_of, signed = step._AUGMENTATION_SPACE[name]
        magnitudes = magnitudes_of(10, HEIGHT, WIDTH)
        amounts = {0.0} if magnitudes is None else {float(magnitudes[at]) for at in bins}
        # Ours agree with Pillow on these three, and with tensors on the rest.
        on_pillow = name in ("Brightness", "Color", "Contrast")
        given = Image.fromarray(image) if on_pillow else self.v2.ToImage()(image)
        for amount in amounts | {-amount for amount in amounts if signed}:
            made = step._apply_image_or_video_transform(
                given, name, amount, step.interpolation, step._fill
            )
            yield np.array(made) if on_pillow else made.permute(1, 2, 0).contiguous().numpy()

    def test_auto_augment_has_the_same_sub_policies(self):
        for policy in self.v2.AutoAugmentPolicy:
            theirs, possible = self.v2.AutoAugment(policy), []
            for pair in theirs._policies:
                images = [PHOTO]
                for name, probability, at in pair:
                    done = [x for each in images for x in self.operated(theirs, each, name, [at])]
                    images = done * (probability > 0) + images * (probability < 1)
                possible += images
            with self.subTest(policy):
                self.assertSameResults(T.AutoAugment(policy), possible, 10000, tolerance=1)

    def test_aug_mix_blends_with_the_same_operations(self):
        theirs = self.v2.AugMix(4, fill=0)
        halves = [
            PHOTO / 2 + each / 2 - 0.5  # The blend is rounded down.
            for name in theirs._AUGMENTATION_SPACE
            for each in self.operated(theirs, PHOTO, name, range(4))
        ]
        # So large an alpha gives both the same weight.
        step = T.AugMix(4, mixture_width=1, chain_depth=1, alpha=1e6)
        self.assertSameResults(step, halves, 1500, tolerance=0.6)

    def test_erasing_between_scaling_and_normalizing(self):
        for value in (0.2, 0.9, 0.5), "random":
            mine, other = (
                m.Compose(
                    [
                        m.ToImage(),
                        m.ToDtype(self.torch.float32, scale=True),
                        m.RandomErasing(1, (0.3, 0.4), value=value),
                        m.Normalize((0.1, 0.6, 0.3), (0.2, 0.5, 0.9)),
                    ]
                )
                for m in (T, self.v2)
            )
            self.assertAlikeAtRandom(
                [measures(mine(PHOTO, seed=seed).T * 100) for seed in range(DRAWS)],
                [measures(other(PHOTO).numpy().T * 100) for _ in range(DRAWS)],
            )

    def test_mixing_gives_the_same_distributions_of_weights(self):
        data = millrace.prepare([(PHOTO, n % 2) for n in range(2 * DRAWS)])
        images, labels = self.torch.zeros(2, 3, HEIGHT, WIDTH), self.torch.tensor([0, 1])
        for make in [
            lambda m: m.MixUp(alpha=0.1, num_classes=2),
            lambda m: m.CutMix(alpha=0.05, num_classes=2),
            lambda m: m.RandomChoice(
                [m.CutMix(alpha=0.05, num_classes=2), m.MixUp(alpha=50.0, num_classes=2)], [1, 4]
            ),
        ]:
            ours = [batch[1][0] for batch in millrace.Loader(data, make(T), 2, shuffle=False)]
            theirs = [make(self.v2)(images, labels)[1][0].numpy() for _ in range(DRAWS)]
            self.assertAlikeAtRandom(ours, theirs, 0.01)

    def test_a_function_gets_the_same_axes(self):
        def channels_first(image):
            return image[[2, 0, 1]][:, :3, 1:4]

        for make in [
            lambda m: [m.ToImage(), m.Lambda(channels_first)],
            lambda m: [m.PILToTensor(), m.RandomApply([m.Lambda(channels_first)], 1)],
            lambda m: [m.ToImage(), m.Lambda(channels_first), m.Lambda(lambda x: x[[1, 0, 2]])],
        ]:
            expected = self.v2.Compose(make(self.v2))(Image.fromarray(PHOTO))
            self.assertSame(T.Compose(make(T))(PHOTO), expected)
            self.assertSame(
                images_of(millrace.Loader(millrace.prepare([PHOTO]), make(T)))[0], expected
            )
