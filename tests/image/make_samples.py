"""Write image files of every kind into the current folder, each with Pillow's reading of it.

samples.hpp runs this after its own prelude. `PHOTO` is the path of a photograph.
"""
# ruff: noqa: F821

import io
import struct
import subprocess
import zlib
from pathlib import Path

from PIL import ImageOps

photo = Image.open(PHOTO).resize((75, 53))
photo.save("photo.ppm")


def keep(name, data, expected=None):
    Path(name).write_bytes(data)
    if expected is None:
        expected = ImageOps.exif_transpose(Image.open(name))
    give(name, expected.convert("RGB"))
    give(f"{name}.grey", expected.convert("L"))


def saved(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def cjpeg(*flags):
    return subprocess.check_output(["cjpeg", "-quality", "90", *flags, "photo.ppm"])


def exif(order, code):
    entries = [(0x0100, 3, 1, 75, 0), (0x0112, 3, 1, code, 0)]
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(entries))
    fields = b"".join(struct.pack(f"{order}HHIHH", *entry) for entry in entries)
    return b"Exif\0\0" + start + fields + bytes(4)


def png(width, height, data, depth=8):
    def chunk(text):
        return struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(data), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def jpegs():
    for sampling in ["1x1", "2x1", "1x2", "2x2", "4x1"]:
        keep(f"sampled_{sampling}.jpg", cjpeg("-sample", sampling))
    keep("grey.jpg", cjpeg("-grayscale"))
    keep("rgb.jpg", cjpeg("-rgb"))
    keep("progressive.jpg", cjpeg("-progressive"))
    keep("restarts.jpg", cjpeg("-restart", "2B"))
    keep("progressive_restarts.jpg", cjpeg("-progressive", "-restart", "1"))
    Path("scans.txt").write_text("0; 1; 2;")
    keep("separate_scans.jpg", cjpeg("-scans", "scans.txt"))

    inks = Image.merge("CMYK", [*ImageOps.invert(photo).split(), photo.convert("L").rotate(90)])
    cmyk = bytearray(saved(inks, "JPEG", quality=90))
    keep("cmyk.jpg", cmyk)
    cmyk[cmyk.index(b"Adobe") + 11] = 2
    keep("ycck.jpg", cmyk)

    for code in [*range(10), 300]:
        for order, name in [("<", "little"), (">", "big")]:
            keep(f"{name}_{code}.exif", saved(photo, "JPEG", quality=90, exif=exif(order, code)))
    broken = saved(photo, "JPEG", quality=90, exif=b"Exif\0\0MM\0*\xff\xff\xff\xff")
    keep("broken.exif", broken, Image.open("big_1.exif"))

    plain = cjpeg()
    keep("arithmetic.turbo", cjpeg("-arithmetic"), Image.open(io.BytesIO(plain)))
    frame = plain[: plain.index(b"\xff\xc4")] + plain[plain.index(b"\xff\xda") :]
    keep("motion.jpg", frame, Image.open(io.BytesIO(plain)))


def lossless():
    alpha = photo.convert("L").rotate(180)
    for mode in ["1", "L", "LA", "RGB", "RGBA", "P"]:
        image = photo.convert(mode)
        if mode.endswith("A"):
            image.putalpha(alpha)
        keep(f"{mode}.png", saved(image, "PNG"))
        if mode != "LA":
            keep(f"{mode}.bmp", saved(image, "BMP"))
    palette = photo.convert("P")
    clear = palette.getpixel((30, 30))
    keep("transparent.png", saved(palette, "PNG", transparency=clear), palette)
    keep("transparent.gif", saved(palette, "GIF", transparency=clear, optimize=False), palette)
    keep("frames.gif", saved(palette, "GIF", save_all=True, append_images=[palette.rotate(180)]))
    keep("turned.png", saved(photo, "PNG", exif=exif(">", 6)), photo.rotate(-90, expand=True))
    keep("L.pnm", saved(photo.convert("L"), "PPM"))
    keep("RGB.pnm", saved(photo, "PPM").replace(b"\n", b" # a comment\n", 1))
    keep("really_png.JPEG", saved(photo, "PNG"))

    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    rows = [b"\0" + (row.astype(int) * 256 + 128).astype(">u2").tobytes() for row in ramp]
    keep("deep.png", png(16, 16, b"".join(rows), depth=16), Image.fromarray(ramp))
    for white in [100, 1023, 65535]:
        values = np.linspace(0, white, 256).astype(int).reshape(16, 16)
        data = values.astype(">u2" if white > 255 else "u1").tobytes()
        expected = Image.fromarray((values * 255 / white + 0.5).astype(np.uint8))
        keep(f"white_{white}.pnm", b"P5 16 16 %d\n" % white + data, expected)


def refused():
    Path("huge.bad").write_bytes(png(60000, 60000, bytes(100)))
    Path("bomb.bad").write_bytes(png(4, 4, bytes(20_000_000)))
    Path("tiff.bad").write_bytes(saved(photo, "TIFF"))


jpegs()
lossless()
refused()
