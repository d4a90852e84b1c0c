"""Decoded images keep the bytes of their files, and only where those hold the same pixels."""

import numpy as np
from PIL import Image, ImageOps
from support import Case, encoded, needs, noise

import millrace


def turned(code):
    exif = Image.Exif()
    exif[0x0112] = code
    return exif


def with_dot(picture):
    picture.putpixel((picture.width - 1, picture.height - 1), (1, 2, 3))
    return picture


class OriginCase(Case):
    def setUp(self):
        super().setUp()
        self.paths = [self.folder / "a" / name for name in ("0.jpg", "1.png", "2.jpg", "3.jpg")]
        self.paths[0].parent.mkdir()
        photos = noise(4, 24, 24)
        self.paths[0].write_bytes(encoded(photos[0], "JPEG"))
        self.paths[1].write_bytes(encoded(photos[1]))
        self.paths[2].write_bytes(encoded(photos[2, :, :, 0], "JPEG"))
        self.paths[3].write_bytes(encoded(photos[3], "JPEG", exif=turned(6)))

    def check(self, source, pictures, kept):
        """The pixels are those of `pictures`, and the files numbered in `kept` are stored."""
        data = millrace.prepare(source)
        for (found, _), picture in zip(data, pictures, strict=True):
            self.assertSame(np.broadcast_to(found, (*found.shape[:2], 3)), picture.convert("RGB"))
        stored = data.path.read_bytes()
        self.assertEqual([n for n, p in enumerate(self.paths) if p.read_bytes() in stored], kept)


class Pillow(OriginCase):
    def opened(self):
        return [self.enterContext(Image.open(path)) for path in self.paths]

    def test_a_file_is_kept_unless_its_orientation_would_turn_it(self):
        self.check(self.opened(), self.opened(), [0, 1, 2])

    def test_an_edit_in_place_is_stored(self):
        pictures = self.opened()
        with_dot(pictures[0])
        pictures[1].thumbnail((9, 9))
        pictures[2].paste(7, (0, 0, 2, 2))
        self.check(pictures, pictures, [])

    def test_a_colour_file_does_not_stand_for_its_grey(self):
        picture = self.opened()[0]
        picture.draft("L", None)
        self.check([picture], [picture], [])

    def test_a_file_that_was_replaced_or_removed_does_not_stand_for_its_old_pixels(self):
        pictures = self.opened()[:2]
        for picture in pictures:
            picture.load()
        self.paths[0].write_bytes(self.paths[2].read_bytes())
        self.paths.pop(1).unlink()
        self.check(pictures, pictures, [])

    def test_resizing_to_raw_starts_from_the_pixels(self):
        arrays = [np.asarray(picture) for picture in self.opened()]
        resized = millrace.prepare(self.opened(), size=5)
        self.assertEqual(resized.path, millrace.prepare(arrays, size=5).path)

    def test_jpeg_keeps_what_it_does_not_shrink(self):
        for side, is_kept in ((24, True), (23, False)):
            data = millrace.prepare(self.opened(), max_side=side, store="jpeg", quality=50)
            self.assertEqual(self.paths[0].read_bytes() in data.path.read_bytes(), is_kept)
            self.assertNotIn(self.paths[1].read_bytes(), data.path.read_bytes())
            self.assertEqual(data.report.bytes, data.path.stat().st_size)

    def test_a_mask_keeps_its_file_unless_it_was_edited(self):
        path, indices = self.folder / "mask.png", noise(1, 24, 24, 1)[0, :, :, 0] % 5
        Image.fromarray(indices).convert("P").save(path)
        mask = self.enterContext(Image.open(path))
        for is_kept in (True, False):
            data = millrace.prepare([(self.paths[0], mask)])
            self.assertSame(data[0][1], mask)
            self.assertEqual(path.read_bytes() in data.path.read_bytes(), is_kept)
            mask.putpixel((3, 3), 9)


@needs("torchvision")
class Torchvision(OriginCase):
    def check_dataset(self, source, kept):
        self.check(source, [source[at][0] for at in range(len(source))], kept)

    def test_an_image_folder_keeps_its_files(self):
        from torch.utils.data import Subset
        from torchvision.datasets import ImageFolder

        folder = ImageFolder(self.folder)
        self.check_dataset(folder, [0, 1, 2])
        self.check_dataset(Subset(folder, [2, 3]) + Subset(folder, [0]), [0, 2])

    def test_a_transform_s_result_is_stored(self):
        from torchvision.datasets import ImageFolder

        self.check_dataset(ImageFolder(self.folder, with_dot), [])
        self.check_dataset(ImageFolder(self.folder, ImageOps.grayscale), [2])
        self.check_dataset(ImageFolder(self.folder, ImageOps.exif_transpose), [0, 1, 2, 3])


@needs("datasets")
class HuggingFace(OriginCase):
    def table(self, cells, **options):
        import datasets

        return datasets.Dataset.from_dict({"img": cells}).cast_column(
            "img", datasets.Image(**options)
        )

    def embedded(self, **options):
        return self.table([{"bytes": p.read_bytes(), "path": None} for p in self.paths], **options)

    def check_dataset(self, source, kept):
        self.check(source, [row["img"] for row in source], kept)

    def test_files_are_kept_from_paths_and_from_bytes(self):
        self.check_dataset(self.table(list(map(str, self.paths))), [0, 1, 2, 3])
        self.check_dataset(self.embedded().shuffle(seed=1), [0, 1, 2, 3])
        self.check_dataset(self.embedded().select([3, 1]), [1, 3])

    def test_a_stream_hands_over_its_files_once_it_does_not_decode(self):
        stream = self.embedded().to_iterable_dataset()
        self.check_dataset(stream, [])
        self.check(stream.decode(False), [row["img"] for row in stream], [0, 1, 2, 3])

    def test_a_conversion_or_an_edit_is_stored(self):
        self.check_dataset(self.embedded(mode="L"), [2])
        edited = self.embedded(mode="RGB").with_transform(
            lambda rows: {"img": list(map(with_dot, rows["img"]))}
        )
        self.check_dataset(edited, [])

    def test_targets_lie_on_the_pixels_that_were_handed_over(self):
        source = self.embedded().select([3]).add_column("boxes", [[[1.0, 2.0, 5.0, 9.0]]])
        data = millrace.prepare(source, drawn_on="stored")
        self.assertIn(self.paths[3].read_bytes(), data.path.read_bytes())
        self.assertSame(data[0]["boxes"], [[1, 2, 5, 9]])
