"""Each transform beside torchvision's, made from the same arguments."""

import inspect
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
DRAWS = 200

# Both `T` and torchvision's `v2` can be given to these. Each argument differs from its default and
# from its neighbours, so that one which is dropped, or swapped with another, changes the result.
FIXED_GEOMETRY = [
    lambda m: m.Resize((10, 20)),
    lambda m: m.Resize(37, m.InterpolationMode.BICUBIC),
    lambda m: m.Resize(15, max_size=17),
    lambda m: m.Resize(None, m.InterpolationMode.NEAREST_EXACT, max_size=16),
    lambda m: m.CenterCrop((13, 21)),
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
        for name in shared - {"Lambda", "InterpolationMode", "Transform"}:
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
