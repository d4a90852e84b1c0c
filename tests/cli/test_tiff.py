"""TIFFs over a grid of depths, samples, tiles, planar layouts and colour spaces."""

import io
from itertools import product

import numpy as np
import tifffile
from PIL import Image, ImageCms
from target_files import TargetTest
from tiff_files import (
    ALPHA,
    BAND,
    CIELAB,
    CMYK,
    GREY,
    PALETTE,
    PREMULTIPLIED,
    RGB,
    WHITE_IS_ZERO,
    YCBCR,
    container,
    tiff,
)

HEIGHT, WIDTH = 22, 38  # The last tiles and the last strip are partial.
LAYOUTS = [{"tiled": tiled, "planar": planar} for tiled, planar in product((False, True), repeat=2)]


def narrowed(values, bits):
    return (values >> 8 if bits == 16 else np.floor(values / (2**bits - 1) * 255 + 0.5)).astype("B")


def in_pillow(levels, mode):
    return Image.frombytes(mode, (WIDTH, HEIGHT), levels.tobytes())


def jpeg(pixels, mode="RGB", **options):
    file = io.BytesIO()
    Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(file, "JPEG", **options)
    return file.getvalue()


def by_tifffile(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


class Tiff(TargetTest):
    def samples(self, count, bits=8):
        return self.noise(HEIGHT, WIDTH, count, below=2**bits, seed=bits)

    def save_all(self, files):
        for number, contents in enumerate(files):
            self.place(f"in/{number:04}.tif").write_bytes(contents)

    def check_all(self, cases, tolerance=0):
        """Each case is a name, a file, and its pixels as grey or RGB."""
        self.save_all(contents for _, contents, _ in cases)
        self.packed("in")
        for number, (name, _, expected) in enumerate(cases):
            with self.subTest(name):
                apart = np.abs(self.array(number).astype(int) - np.asarray(expected))
                self.assertLessEqual(apart.max(), tolerance)

    def test_grey_rgb_and_cmyk_of_every_depth_and_layout_give_their_samples(self):
        kinds = [(GREY, 1, ()), (GREY, 1, (ALPHA,)), (WHITE_IS_ZERO, 1, ())]
        kinds += [(RGB, 3, each) for each in ((), (ALPHA,), (ALPHA, BAND), (ALPHA, ALPHA))]
        kinds += [(CMYK, 4, ()), (CMYK, 4, (ALPHA,))]
        cases = []
        for bits, (space, colors, extras), layout, order in product(
            (1, 2, 4, 8, 10, 12, 16), kinds, LAYOUTS, "<>"
        ):
            if order == ">" and bits < 12:
                continue
            samples = self.samples(colors + len(extras), bits)
            contents = tiff(samples, bits, space, extras, order=order, **layout)
            if bits in (8, 16):  # tifffile vouches for the writer.
                read = tifffile.imread(io.BytesIO(contents))
                read = np.moveaxis(read, 0, -1) if layout["planar"] and read.ndim == 3 else read
                np.testing.assert_array_equal(read.reshape(samples.shape), samples)
            levels = narrowed(samples[..., :colors], bits)
            if space == CMYK:
                levels = in_pillow(levels, "CMYK").convert("RGB")
            name = (bits, space, extras, layout, order)
            cases.append((name, contents, 255 - levels if space == WHITE_IS_ZERO else levels))
        self.check_all(cases)

    def test_compressed_files_from_tifffile_give_their_samples(self):
        cases = []
        for bits, count, tile, planar, big in product(
            (8, 16), (1, 3), (None, (16, 32)), ("contig", "separate"), (False, True)
        ):
            samples = self.samples(count, bits)
            stored = np.moveaxis(samples, 2, 0) if planar == "separate" else samples
            options = {"tile": tile, "bigtiff": big, "compression": "zlib", "predictor": True}
            options |= {"photometric": "rgb", "planarconfig": planar} if count == 3 else {}
            contents = by_tifffile(stored.squeeze(), **options)
            cases.append(((bits, options), contents, narrowed(samples, bits)))
        self.check_all(cases)

    def test_a_palette_of_any_depth_gives_its_colours(self):
        cases = []
        for bits, tiled, depth in product((1, 2, 4, 8, 16), (False, True), (8, 16)):
            indices, colors = self.samples(1, bits), self.noise(2**bits, 3, below=2**depth)
            contents = tiff(indices, bits, PALETTE, tiled=tiled, tags={320: colors.T.ravel()})
            cases.append(((bits, tiled, depth), contents, narrowed(colors[indices[..., 0]], depth)))
        self.check_all(cases)

    def test_premultiplied_alpha_is_divided_out(self):
        cases = []
        for bits, colors, layout in product((8, 16), (1, 3), LAYOUTS):
            straight = self.samples(colors).astype(float)
            alpha = 128 + self.noise(HEIGHT, WIDTH, 1, below=128)
            samples = np.dstack([np.round(straight * alpha / 255), alpha]).astype(np.uint16)
            samples *= 257 if bits == 16 else 1
            contents = tiff(samples, bits, GREY if colors == 1 else RGB, (PREMULTIPLIED,), **layout)
            cases.append(((bits, colors, layout), contents, straight))
        self.check_all(cases, tolerance=1)

    def test_cielab_gives_the_colours_of_littlecms(self):
        spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
        exact = 0x100  # cmsFLAGS_NOOPTIMIZE: no coarse lookup table.
        to_lab = ImageCms.buildTransform(*spaces, "RGB", "LAB", flags=exact)
        to_rgb = ImageCms.buildTransform(*spaces[::-1], "LAB", "RGB", flags=exact)
        lab = to_lab.apply(Image.fromarray(self.samples(3)))
        file = io.BytesIO()
        lab.save(file, "TIFF")
        samples = tifffile.imread(io.BytesIO(file.getvalue())).astype(np.uint16)
        files = [file.getvalue()] + [
            tiff(samples << bits - 8, bits, CIELAB, **layout)
            for bits, layout in product((8, 16), LAYOUTS)
        ]
        self.check_all([(at, each, to_rgb.apply(lab)) for at, each in enumerate(files)], 1)

    def test_ycbcr_gives_the_colours_of_pillow(self):
        cases = []
        for (across, down), layout in product(((1, 1), (2, 1), (2, 2)), LAYOUTS):
            if layout["planar"] and across > 1:
                continue
            samples = self.samples(3)
            samples[..., 1:] = samples[::down, ::across, 1:].repeat(down, 0).repeat(across, 1)

            def subsampled(block, across=across, down=down):
                cells = block.reshape(len(block) // down, down, -1, across, 3).swapaxes(1, 2)
                luma = cells[..., 0].reshape(*cells.shape[:2], -1)
                return np.dstack([luma, cells[:, :, 0, 0, 1:]]).tobytes()

            more = {"tags": {530: [across, down]}} | ({"encode": subsampled} if across > 1 else {})
            expected = in_pillow(samples, "YCbCr").convert("RGB")
            cases.append(
                ((across, down, layout), tiff(samples, 8, YCBCR, **layout, **more), expected)
            )
        self.check_all(cases, tolerance=1)

    def test_jpeg_tiles_and_strips_give_the_pixels_of_pillow(self):
        files = []
        for tiled, (subsampling, factors) in product((False, True), ((0, [1, 1]), (2, [2, 2]))):
            more = {"encode": lambda block, each=subsampling: jpeg(block, subsampling=each)}
            more["tags"] = {259: [7], 530: factors}
            files.append(tiff(self.samples(3), 8, YCBCR, tiled=tiled, **more))
        # TIFF 6.0's own JPEG scheme, which old scanners wrote.
        whole = jpeg(self.samples(3), subsampling=0)
        tags = {256: [WIDTH], 257: [HEIGHT], 258: [8] * 3, 259: [6], 262: [YCBCR], 277: [3]}
        files.append(container(tags | {513: [8], 514: [len(whole)], 530: [1, 1]}, [whole]))
        pictures = [Image.open(io.BytesIO(each)).convert("RGB") for each in [*files[:-1], whole]]
        self.check_all(list(zip(range(len(files)), files, pictures, strict=True)), tolerance=1)

    def test_three_bands_are_three_channels_and_padding_is_dropped(self):
        cases = []
        for layout in LAYOUTS:
            bands = self.samples(3, 16)
            padded = np.dstack([bands, np.full((HEIGHT, WIDTH), 65535)])
            cases.append((layout, tiff(bands, 16, GREY, (BAND, BAND), **layout), bands >> 8))
            cases.append((layout, tiff(padded, 16, RGB, (BAND,), **layout), bands >> 8))
        self.check_all(cases)

    def test_a_valid_kind_that_is_not_read_is_refused_by_name_and_never_called_damaged(self):
        grey, three = self.samples(1), self.samples(3)
        cases = [
            (f"{count} bands", tiff(self.samples(count), 8, space, extras, **layout))
            for layout in LAYOUTS
            for count, space, extras in (
                (2, GREY, (BAND,)),
                (4, GREY, (BAND,) * 3),
                (13, GREY, (BAND,) * 12),
                (3, GREY, (ALPHA, BAND)),
                (4, RGB, (BAND,)),
                (5, GREY, ()),
            )
        ]
        stack = np.moveaxis(self.samples(5), 2, 0)
        sparse = iter([b"", *[bytes(256)] * 5])
        cases += [
            *(("stack", by_tifffile(stack, **{kind: True})) for kind in ("imagej", "ome")),
            ("stack", by_tifffile(self.samples(5))),
            ("stack", by_tifffile(stack, volumetric=True, tile=(16, 16), metadata=None)),
            ("32-bit unsigned", by_tifffile(grey[..., 0].astype(np.uint32))),
            ("16-bit signed", by_tifffile(grey[..., 0].astype(np.int16))),
            ("16-bit floating", by_tifffile(grey[..., 0].astype(np.float16))),
            ("compression 34712", tiff(grey, 8, GREY, tags={259: [34712]})),
            ("12-bit JPEG", tiff(grey, 12, GREY, tags={259: [7]})),
            ("Predictor", tiff(grey, 12, GREY, tags={259: [8], 317: [2]})),
            ("interpretation 32803", tiff(grey, 8, 32803)),
            ("inks", tiff(self.samples(4), 8, CMYK, tags={332: [2]})),
            ("subsampled 4x4", tiff(three, 8, YCBCR, tiled=True, tags={530: [4, 4]})),
            ("16-bit samples", tiff(three, 16, YCBCR, tags={530: [1, 1]})),
            ("sparse", tiff(grey, 8, GREY, tiled=True, encode=lambda _: next(sparse))),
            ("over the limit", tiff(grey, 8, GREY, tiled=True, tags={322: [32768], 323: [32768]})),
        ]
        self.save_all([*(contents for _, contents in cases), tiff(grey, 8, GREY)])
        skipped = self.json("pack", "in", "--on-bad", "skip")["skipped"]
        self.assertEqual(len(skipped), len(cases))
        for (words, _), bad in zip(cases, skipped, strict=True):
            with self.subTest(words):
                self.assertIn(words, bad["reason"])
                self.assertNotIn("damaged", bad["reason"])
