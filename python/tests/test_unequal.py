"""Batches whose images differ in size."""

import numpy as np
from PIL import Image
from support import Case, encoded, needs, noise, order_of, program

import millrace
from millrace import transforms as T


def unequal(count=11):
    for index in range(count):
        image = noise(1, 33 + index * 5 % 13, 34 + index * 7 % 11, seed=index)[0]
        yield {
            "image": image,
            "mask": image[:, :, 0] % 5,
            "boxes": [[1, 2, 20 + index, 25]],
            "box_labels": [1 + index % 2],
        }


class Unequal(Case):
    def setUp(self):
        super().setUp()
        self.samples = list(unequal())
        self.path = self.folder / "unequal.mill"
        self.data = millrace.prepare(self.samples, output=self.path)

    def test_a_ragged_batch_is_a_list_of_the_images_as_they_are(self):
        batches = list(millrace.Loader(self.data, batch_size=4, ragged=True))
        self.assertEqual([len(batch.images) for batch in batches], [4, 4, 3])
        for batch in batches:
            for at, index in enumerate(batch.indices):
                wanted = self.samples[index]
                np.testing.assert_array_equal(batch[0][at].transpose(1, 2, 0), wanted["image"])
                np.testing.assert_array_equal(batch.masks[at], wanted["mask"])
                np.testing.assert_array_equal(batch.sizes[at], wanted["mask"].shape)

    @needs("torch", "torchvision")
    def test_padding_is_that_of_torchvisions_detectors(self):
        import torch
        from torchvision.models.detection.transform import GeneralizedRCNNTransform

        steps = [T.Resize(40), T.RandomHorizontalFlip(), T.Normalize([0.4] * 3, [0.2] * 3)]
        options = {"batch_size": 4, "tensors": "torch"}
        ragged = millrace.Loader(self.data, steps, ragged=True, **options)
        padded = millrace.Loader(self.data, steps, padded=True, size_multiple=32, **options)
        join = GeneralizedRCNNTransform(1, 1, None, None).batch_images
        for apart, together in zip(ragged, padded, strict=True):
            self.assertTrue(torch.equal(together.images, join(apart.images, 32)))
            shifted = [mask[None] - 255 for mask in apart.masks]
            self.assertTrue(torch.equal(together.masks, join(shifted, 32)[:, 0] + 255))
            self.assertTrue(torch.equal(together.boxes, apart.boxes))
            self.assertEqual(together.sizes.tolist(), [list(each.shape) for each in apart.masks])

    @needs("torch")
    def test_ragged_views_move_to_a_device_with_their_attributes(self):
        views = T.Views([T.Resize(20)], [T.Resize(10)])
        batch = next(iter(millrace.Loader(self.data, views, 3, ragged=True))).to("meta")
        self.assertEqual([min(view[2].shape[1:]) for view in batch.images], [20, 10])
        self.assertEqual(batch.masks[1][2].device.type, "meta")
        self.assertEqual(batch.sizes[1].device.type, "meta")

    def test_the_program_saves_ragged_images_flat_with_their_sizes(self):
        saved = self.folder / "saved"
        flags = ("--batch", 4, "--save", saved, "--preview", self.folder / "a.png")
        program("load", self.path, "--ragged", *flags)
        found = {path.stem: np.load(path) for path in saved.iterdir()}
        wanted = [self.samples[index] for index in found["indices"]]
        planes = [each["image"].transpose(2, 0, 1) for each in wanted]
        np.testing.assert_array_equal(found["images"], np.concatenate(planes, None))
        masks = [each["mask"] for each in wanted]
        np.testing.assert_array_equal(found["masks"], np.concatenate(masks, None))
        np.testing.assert_array_equal(found["sizes"], [mask.shape for mask in masks])

        program("load", self.path, "--padded", "--size-multiple", 64, *flags)
        self.assertEqual(np.load(saved / "images.npy").shape, (11, 3, 64, 64))
        np.testing.assert_array_equal(np.load(saved / "sizes.npy"), found["sizes"])

    def test_sizes_are_upright_and_labels_are_stacked(self):
        turned = Image.Exif()
        turned[0x0112] = 6
        files = [encoded(noise(1)[0], "JPEG", exif=turned), encoded(noise(1, 5, 9)[0])]
        for labels in ([3, 1], [0.5, 2.5], np.eye(2, 3, dtype=np.float32)):
            data = millrace.prepare(
                zip(files, labels, strict=True), output=self.folder / "two.mill"
            )
            self.assertSame(data.labels, labels)
            self.assertSame(data[::-1].image_sizes, [(5, 9), (16, 12)])
            listed = program("info", self.folder / "two.mill", "--sizes", "--labels")
            self.assertSame(listed["labels"], labels)
            self.assertSame(listed["sizes"], [(12, 16), (9, 5)])
        self.assertIsNone(self.data.labels)

    def test_grouping_by_aspect_ratio_saves_padding(self):
        images = (noise(1, *[(8, 16), (16, 8)][at % 2])[0] for at in range(40))
        data = millrace.prepare(images, output=self.folder / "shapes.mill")
        loader = millrace.Loader(data, batch_size=4, padded=True, order="aspect_grouped")
        self.assertEqual({batch.images.shape[2:] for batch in loader}, {(8, 16), (16, 8)})
        flags = ("--padded", "--order", "aspect-grouped", "--pool", 16, "--trace")
        (epoch,) = program("load", self.folder / "shapes.mill", *flags)["epochs"]
        loader = millrace.Loader(data, padded=True, order=millrace.AspectGrouped(16))
        self.assertEqual(epoch["indices"], order_of(loader))

    def test_ragged_and_padded_exclude_each_other(self):
        with self.assertRaisesRegex(ValueError, "not both"):
            millrace.Loader(self.data, ragged=True, padded=True)
