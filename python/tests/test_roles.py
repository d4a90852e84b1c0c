import io
import tarfile

import numpy as np
from PIL import Image
from support import Case, needs

import millrace
from millrace import transforms as T

RANDOM = np.random.default_rng(0)
PHOTO = RANDOM.integers(0, 256, (30, 40, 3), np.uint8)
MASK = RANDOM.integers(0, 9, (30, 40), np.uint8)
FLIP = [T.RandomHorizontalFlip(1)]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def first_batch(data, steps=FLIP, **options):
    return next(iter(millrace.Loader(data, steps, shuffle=False, **options)))


class Roles(Case):
    @needs("pyarrow")
    def test_a_parquet_column_that_is_named_like_a_mask_follows(self):
        import pyarrow.parquet

        file = self.folder / "a.parquet"
        for cell in (png, lambda pixels: {"bytes": png(pixels), "path": "a.png"}):
            columns = {"segmentation_mask": [cell(MASK)], "image": [cell(PHOTO)]}
            pyarrow.parquet.write_table(pyarrow.table(columns), file)
            self.assertSame(first_batch(millrace.prepare(file)).masks[0], MASK[:, ::-1])

    def test_a_webdatasets_mask_is_the_target(self):
        with tarfile.open(self.folder / "a.tar", "w") as tar:
            for name, pixels in ("a.mask.png", MASK), ("a.png", PHOTO):
                (self.folder / name).write_bytes(png(pixels))
                tar.add(self.folder / name, name)
        data = millrace.open(self.folder / "a.tar")
        self.assertSame(data[0][1], MASK)
        self.assertSame(first_batch(data)[1][0], MASK[:, ::-1])
        self.assertIsNone(first_batch(data, still="mask.png").masks)

    def test_a_second_image_needs_a_role_before_pixels_move(self):
        for value in (Image.fromarray(MASK), png(MASK), MASK):
            samples = [{"image": PHOTO, "roads": value}]
            data = millrace.prepare(samples)
            first_batch(data, [T.ColorJitter(0.4)])
            self.assertRaisesRegex(ValueError, "roads.*still", first_batch, data)
            self.assertRaisesRegex(ValueError, "roads.*still", millrace.prepare, samples, size=9)
            self.assertIsNone(first_batch(data, still=["roads"]).masks)
            self.assertIsNone(first_batch(millrace.prepare(samples, still="roads")).masks)
            named = millrace.prepare(samples, mask_field="roads")
            self.assertSame(first_batch(named).masks[0], MASK[:, ::-1])
        data = millrace.prepare([{"image": PHOTO, "roads": Image.fromarray(MASK)}])
        self.assertSame(first_batch(data, mask_field="roads").masks[0], MASK[:, ::-1])

    def test_a_coloured_mask_can_be_left_still(self):
        samples = [{"image": PHOTO, "mask": Image.fromarray(PHOTO)}]
        self.assertRaisesRegex(ValueError, "still", millrace.prepare, samples)
        self.assertSame(millrace.prepare(samples, still="mask")[0]["mask"], PHOTO)

    def test_masks_of_0_and_255_are_padded_with_0(self):
        masks = [0 * MASK, (MASK > 4) * np.uint8(255)]
        data = millrace.prepare([(PHOTO, mask) for mask in masks])
        self.assertEqual(data.mask_fill, 0)
        self.assertSame(first_batch(data, [T.Pad(2)]).masks, [np.pad(mask, 2) for mask in masks])
        for mask in masks:
            self.assertSame(T.Pad(2)(PHOTO, mask)[1], np.pad(mask, 2))

    def test_prepare_pads_blank_masks_as_it_does_the_rest(self):
        for last, fill in ((MASK > 4) * np.uint8(255), 0), (MASK, 255):
            masks = [0 * MASK] * 100 + [last]
            data = millrace.prepare([(PHOTO, mask) for mask in masks], size=40, fit="pad")
            for at in (0, 100):
                self.assertSame(
                    data[at][1], np.pad(masks[at], [(5, 5), (0, 0)], constant_values=fill)
                )

    def test_a_png_beside_a_webp_is_not_the_image(self):
        sample = {"png": Image.fromarray(MASK), "webp": Image.fromarray(PHOTO)}
        self.assertSame(millrace.prepare([sample])[0][0], PHOTO)

    def test_boxes_in_shares_are_refused(self):
        sample = {"image": PHOTO, "boxes": [[0.3, 0.4, 0.7, 0.6]]}
        self.assertRaisesRegex(millrace.BadImagesError, "shares", millrace.prepare, [sample])
