"""A small TIFF writer, for the kinds that neither Pillow nor Debian's tifffile can write."""

import struct

import numpy as np

GREY, RGB, PALETTE, CMYK, YCBCR, CIELAB = 1, 2, 3, 5, 6, 8
WHITE_IS_ZERO = 0
BAND, PREMULTIPLIED, ALPHA = 0, 1, 2


def container(tags, blocks, tiled=False, order="<"):
    """A file of one page. `tags` maps numbers to lists of values."""
    body = b"".join(blocks)
    sizes = [len(block) for block in blocks]
    offsets = [8 + sum(sizes[:at]) if size else 0 for at, size in enumerate(sizes)]
    tags = tags | ({324: offsets, 325: sizes} if tiled else {273: offsets, 279: sizes})
    entries = b""
    for number, values in sorted(tags.items()):
        kind, code = (4, "I") if max(values) > 65535 or number in (513, 514) else (3, "H")
        data = struct.pack(f"{order}{len(values)}{code}", *values)
        if len(data) > 4:
            body += bytes(len(body) % 2)
            data, body = struct.pack(f"{order}I", 8 + len(body)), body + data
        entries += struct.pack(f"{order}HHI4s", number, kind, len(values), data)
    body += bytes(len(body) % 2)
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def pieces(samples, tiled, planar):
    """The tiles of 16x16, or the strips of 8 rows, of (height, width, samples)."""
    height, width, count = samples.shape
    rows, columns = (16, 16) if tiled else (8, width)
    if tiled:
        samples = np.pad(samples, ((0, -height % 16), (0, -width % 16), (0, 0)))
    for plane in np.split(samples, count if planar else 1, axis=2):
        for top in range(0, height, rows):
            for left in range(0, width, columns):
                yield plane[top : top + rows, left : left + columns]


def packed_bits(block, bits, order):
    if bits == 16:
        return block.astype(f"{order}u2").tobytes()
    digits = block[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(block), -1).astype(np.uint8), axis=1).tobytes()


def tiff(samples, bits, photometric, extras=(), tiled=False, planar=False, order="<", **more):
    """`more` may have further `tags`, and `encode`, which turns a tile or strip into bytes."""
    height, width, count = samples.shape
    tags = {256: [width], 257: [height], 258: [bits] * count, 259: [1], 262: [photometric]}
    tags |= {277: [count], 284: [2 if planar else 1]}
    tags |= {322: [16], 323: [16]} if tiled else {278: [8]}
    tags |= {338: extras} if extras else {}
    encode = more.get("encode", lambda block: packed_bits(block, bits, order))
    blocks = [encode(block) for block in pieces(samples, tiled, planar)]
    return container(tags | more.get("tags", {}), blocks, tiled, order)
