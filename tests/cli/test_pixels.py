"""Unusual and damaged image files, beside Pillow and libjpeg."""

import io
import struct
import subprocess
import zlib

import numpy as np
from PIL import Image
from program import ProgramTest


def noise(seed, width=12, height=8):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def encoded(pixels, kind, **options):
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, kind, **options)
    return out.getvalue()


def chunk(name, data, crc=None):
    checksum = zlib.crc32(name + data) if crc is None else crc
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum)


def bmp(header_bytes, width, height, bits, pixels, after=b"", compression=0, colors=0, masks=b""):
    header = struct.pack(
        "<IiiHHIIiiII", header_bytes, width, height, 1, bits, compression, 0, 0, 0, colors, 0
    )
    header = (header + masks).ljust(header_bytes, b"\0")[
        : max(header_bytes, 40 * bool(masks) + len(masks))
    ]
    return b"BM" + struct.pack("<III", 0, 0, 14 + len(header + after)) + header + after + pixels


class PixelTest(ProgramTest):
    def write(self, files):
        (self.folder / "images").mkdir(exist_ok=True)
        for number, data in enumerate(files):
            (self.folder / f"images/{number:03}.png").write_bytes(data)

    def check_pixels(self, cases):
        self.write(data for data, _ in cases)
        self.json("pack", "images", "--store", "raw", "-o", "a.mill")
        self.json("export", "a.mill", "-o", "out")
        for number, (_, expected) in enumerate(cases):
            found = np.load(self.folder / f"out/{number}.npy")
            np.testing.assert_array_equal(found, expected, f"case {number}")

    def bad_ones(self, *flags):
        skipped = self.json("pack", "images", "--on-bad", "skip", *flags)["skipped"]
        return {int(bad["file"][:3]): bad["reason"] for bad in skipped}


class Lossless(PixelTest):
    def test_every_bmp_header_with_and_without_a_gap(self):
        pixels = noise(1)
        rows = pixels[::-1, :, ::-1].tobytes()
        wide = np.dstack([pixels, pixels[..., 0]]).tobytes()
        masks = struct.pack("<III", 0xFF, 0xFF00, 0xFF0000)
        files = []
        for gap in b"", bytes(range(18)):
            files += [bmp(size, 12, 8, 24, rows, gap) for size in (16, 40, 52, 56, 64, 108, 124)]
            files += [
                bmp(size, 12, -8, 32, wide, gap, 3, masks=masks) for size in (40, 52, 56, 124)
            ]
        self.check_pixels([(file, pixels) for file in files])

    def test_an_index_past_the_palette_is_black(self):
        expected = np.zeros((1, 256, 3), np.uint8)
        expected[0, :2] = [(1, 2, 3), (4, 5, 6)]
        indices = bytes(range(256))
        png = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 256, 1, 8, 3, 0, 0, 0))
        png += chunk(b"PLTE", bytes(range(1, 7))) + chunk(b"IDAT", zlib.compress(b"\0" + indices))
        os2 = struct.pack("<IIIIHHHH", 0, 0, 32, 12, 256, 1, 1, 8) + b"\3\2\1\6\5\4"
        files = [
            bmp(40, 256, 1, 8, indices, b"\3\2\1\0\6\5\4\0", colors=2),
            bmp(40, 256, 1, 8, indices, b"\3\2\1\0\6\5\4\0a gap...", colors=2),
            b"BM" + os2 + indices,
            png + chunk(b"IEND", b""),
        ]
        self.check_pixels([(file, expected) for file in files])

    def test_a_gifs_border_is_its_background(self):
        palette = [(0, 0, 255), (200, 30, 10), (0, 255, 0), (9, 9, 9)]
        codes = sum(code << 3 * i for i, code in enumerate([4, 2] * 6 + [5])).to_bytes(5, "little")
        cases = []
        for index in 0, 1:
            screen = (
                b"GIF89a" + struct.pack("<HHBBB", 8, 5, 0x91, index, 0) + bytes(sum(palette, ()))
            )
            frame = b"," + struct.pack("<4HB", 4, 1, 3, 2, 0) + b"\2\5" + codes + b"\0;"
            expected = np.full((5, 8, 3), palette[index])
            expected[1:3, 4:7] = palette[2]
            cases.append((screen + frame, expected))
        self.check_pixels(cases)

    def test_orientation_is_read_from_each_of_its_places(self):
        pixels = noise(2)
        png, jpeg = encoded(pixels, "PNG"), encoded(np.full((8, 16, 3), 128, np.uint8), "JPEG")
        exif = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
        profile = b"\nexif\n32\n" + (b"Exif\0\0" + exif).hex("\n", 8).encode() + b"\n"
        xmp, key = b'<x tiff:Orientation="6"/>', b"XML:com.adobe.xmp\0"
        chunks = [
            chunk(b"eXIf", exif) + chunk(b"tEXt", key + xmp.replace(b"6", b"3")),
            chunk(b"tEXt", b"exif\0Exif\0\0" + exif),
            chunk(b"tEXt", b"Raw profile type exif\0" + profile),
            chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile)),
            chunk(b"iTXt", key + b"\0\0\0\0<tiff:Orientation>6</tiff:Orientation>"),
            chunk(b"iTXt", key + b"\1\0en\0\0" + zlib.compress(xmp)),
        ]
        cases = [(png[:33] + each + png[33:], np.rot90(pixels, -1)) for each in chunks]
        packet = b"http://ns.adobe.com/xap/1.0/\0" + xmp
        segment = b"\xff\xe1" + struct.pack(">H", len(packet) + 2) + packet
        self.check_pixels([*cases, (jpeg[:2] + segment + jpeg[2:], np.full((16, 8, 3), 128))])

    def test_only_chunks_that_are_used_need_their_checksums(self):
        png = encoded(noise(3), "PNG")
        ignored = chunk(b"tEXt", b"a\0b", crc=0)
        self.check_pixels([(png[:at] + ignored + png[at:], noise(3)) for at in (33, -12)])
        self.write([png[:33] + chunk(b"eXIf", b"MM", crc=0) + png[33:]])
        self.assertIn("checksum", self.bad_ones()[0])

    def test_a_valid_kind_that_is_not_read_is_not_called_damaged(self):
        png = encoded(noise(4), "PNG")
        deep = struct.pack("<III", 0x3FF00000, 0xFFC00, 0x3FF)
        files = [bmp(40, 1, 1, bits, bytes(8)) for bits in (2, 64)]
        files += [bmp(56, 1, 1, 32, bytes(4), compression=3, masks=deep)]
        files += [
            bmp(64, 1, 1, 1, bytes(4), compression=3),
            png[:33] + chunk(b"NEWS", b"") + png[33:],
        ]
        self.write([*files, png])
        reasons = self.bad_ones()
        self.assertEqual(len(reasons), len(files))
        for reason in reasons.values():
            self.assertIn("does not decode", reason)


class Jpegs(PixelTest):
    def test_a_hole_that_libjpeg_warns_of_is_damage_whatever_the_crop(self):
        files = []
        for seed in range(24):
            whole = encoded(noise(seed, 160, 320), "JPEG", quality=90, progressive=seed % 3 == 0)
            files.append(whole[:20480] + bytes(4096) + whole[24576:] if seed else whole)
        self.write(files)
        warned = {
            number
            for number, file in enumerate(files)
            if subprocess.run(["djpeg"], input=file, capture_output=True, check=False).stderr
        }
        self.assertGreater(len(warned), 12)
        for decoder in "builtin", "stb", "turbo":
            for flags in [], ["--size", 16, "--fit", "crop"]:
                self.assertEqual(warned - set(self.bad_ones("--decoder", decoder, *flags)), set())

    def test_padding_and_trailers_are_no_damage_and_other_bytes_are(self):
        plain, progressive = (encoded(noise(5), "JPEG", progressive=each) for each in (False, True))
        good = [file[:-2] + bytes(40) + file[-2:] + plain for file in (plain, progressive)]
        self.write(
            good + [file[:-2] + b"left over " * 4 + file[-2:] for file in (plain, progressive)]
        )
        for decoder in "builtin", "stb", "turbo":
            reasons = self.bad_ones("--decoder", decoder)
            self.assertEqual(set(reasons), {2, 3})
            self.assertTrue(all("left over" in reason for reason in reasons.values()), reasons)

    def test_too_many_scans_are_refused(self):
        whole = encoded(np.full((64, 64), 128, np.uint8), "JPEG", progressive=True)
        start = whole.index(b"\xff\xda", whole.index(b"\xff\xda") + 2)
        end = whole.index(b"\xff\xc4", start)
        self.write([whole[:end] + whole[start:end] * 100 + whole[end:]])
        for decoder in "builtin", "stb", "turbo":
            self.check_refused(["pack", "images", "--decoder", decoder], "limit of 100 scans")
