"""Write PNGs of every layout as NAME.png, odd but readable ones too, and damaged ones as NAME.bad.

Any bytes are valid after a row's filter type, so the rows are random. png.cpp runs this.
"""

import itertools
import random
import struct
import zlib
from pathlib import Path

DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
TRANSPARENT = {0: b"\0\1", 2: b"\0\1" * 3, 3: b"\0\x80"}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]
draws = random.Random(1)


def write(name, *chunks):
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed) + b"\0\0\0\0IEND\xaeB`\x82")


def header(size, color=0, depth=8, interlace=0):
    return b"IHDR" + struct.pack(">IIBBBBB", *size, depth, color, 0, 0, interlace)


def rows(size, bits=8, interlace=0):
    filtered = b""
    for left, top, across, down in ADAM7 if interlace else [(0, 0, 1, 1)]:
        length = (len(range(left, size[0], across)) * bits + 7) // 8
        for _ in range(top, size[1] if length else 0, down):
            filtered += bytes(
                [draws.randrange(5), *draws.choices((0, 0, 1, 7, 130, 255), k=length)]
            )
    return filtered


def idat(data, step=8192):
    return [b"IDAT" + data[at : at + step] for at in range(0, len(data), step)]


for color, interlace, size in itertools.product(DEPTHS, (0, 1), ((1, 1), (3, 2), (37, 19))):
    for depth in DEPTHS[color]:
        chunks = [header(size, color, depth, interlace)]
        if color in (2, 3):
            chunks.append(b"PLTE" + draws.randbytes(3 * draws.choice((2, 3, 200))))
        if color in TRANSPARENT and size[0] != 3:
            chunks.append(b"tRNS" + TRANSPARENT[color])
        data = zlib.compress(rows(size, SAMPLES[color] * depth, interlace), draws.randrange(10))
        write(f"{color}-{depth}-{interlace}-{size[0]}.png", *chunks, *idat(data, 97))

write("large.png", header((400, 300), 2), *idat(zlib.compress(rows((400, 300), 24))))
write("apple.png", b"CgBI\0\0\0\0", header((9, 9), 6), *idat(zlib.compress(rows((9, 9), 32))[2:]))

start, pixels = header((20, 20)), rows((20, 20))
data = zlib.compress(pixels)
write("single_bytes.png", start, b"IDAT", *idat(data, 1), b"IDAT")
write("parted.png", start, *idat(data[:50]), b"tEXta\0b", *idat(data[50:]))
write("late_header.png", b"tEXta\0b", start, *idat(data))
write("wrong_adler.png", start, *idat(data[:-4] + bytes(4)))
write("spare_rows.png", start, *idat(zlib.compress(pixels * 2)))
write("spare_data.png", start, *idat(data + b"junk"))

unfinished = zlib.compressobj()
unfinished = unfinished.compress(pixels) + unfinished.flush(zlib.Z_SYNC_FLUSH)
write("no_last_block.bad", start, *idat(unfinished))
write("wrong_last_block.bad", start, *idat(unfinished + b"\x07" + bytes(8)))
write("half_the_data.bad", start, *idat(data[: len(data) // 2]))
write("short_row.bad", start, *idat(zlib.compress(pixels[:-1])))
write("last_filter.bad", start, *idat(zlib.compress(pixels[:-21] + b"\5" + pixels[-20:])))
write("zlib_header.bad", start, *idat(b"\x78\x9d" + data[2:]))
write("zlib_dictionary.bad", start, *idat(b"\x78\xbb" + data[2:]))
write("no_data.bad", start)
write("empty_data.bad", start, b"IDAT")
write("two_headers.bad", start, start, *idat(data))
write("data_first.bad", *idat(data), start)
write("no_palette.bad", header((20, 20), 3), *idat(data))
write("long_palette.bad", header((20, 20), 3), b"PLTE" + bytes(771), *idat(data))
write("depth.bad", header((2, 2), 2, 4), *idat(data))
write("interlace.bad", header((20, 20), interlace=2), *idat(data))
write("bomb.bad", start, *idat(zlib.compress(bytes(1 << 22))))
