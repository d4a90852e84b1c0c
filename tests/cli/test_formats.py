import gzip
import io
import resource
import shutil
import struct
import tarfile

import numpy as np
from PIL import Image
from program import ProgramTest

COUNT = 6
PIXELS = np.random.default_rng(1).integers(0, 256, (COUNT, 32, 32, 3), np.uint8)
LABELS = [3, 1, 4, 1, 5, 9]


def png(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "png")
    return stream.getvalue()


def tar(keys=range(COUNT), more=lambda pixels, label: ()):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for key, pixels, label in zip(keys, PIXELS, LABELS, strict=False):
            for suffix, data in ("png", png(pixels)), ("cls", b"%d" % label), *more(pixels, label):
                info = tarfile.TarInfo(f"{key}.{suffix}")
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
    return stream.getvalue()


def recordio():
    records = [struct.pack("<If2Q", 0, LABELS[i], i, 0) + png(PIXELS[i]) for i in range(COUNT)]
    return b"".join(
        struct.pack("<2I", 0xCED7230A, len(each)) + each + bytes(-len(each) % 4) for each in records
    )


def beton():
    page, size = 2**21, PIXELS[0].size
    head = struct.pack("<2HI2Q", 2, 2, page, COUNT, 2 * page)
    head += struct.pack("<B1040s", 2, b"x") + struct.pack("<B1040s", 1, b"label")
    for i in range(COUNT):
        head += struct.pack("<B2HQ3xq", 1, 32, 32, page + i * size, LABELS[i])
    table = b"".join(struct.pack("<3Q", i, page + i * size, size) for i in range(COUNT))
    return head.ljust(page, b"\0") + PIXELS.tobytes().ljust(page, b"\0") + table


def cifar():
    return b"".join(
        bytes([LABELS[i]]) + PIXELS[i].transpose(2, 0, 1).tobytes() for i in range(COUNT)
    )


def idx():
    return struct.pack(">5I", 0x804, *PIXELS.shape) + PIXELS.tobytes()


FORMATS = {"webdataset": tar, "recordio": recordio, "beton": beton, "cifar10": cifar, "idx": idx}


class Formats(ProgramTest):
    def write(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def each_file(self):
        """The same samples in each format, plain and gzipped, under names that tell nothing."""
        self.write("labels", struct.pack(">2I", 0x801, COUNT) + bytes(LABELS))
        for name, make in FORMATS.items():
            yield name, self.write("images", make())
        yield "webdataset", self.write("images", gzip.compress(tar()))

    def digest(self, *arguments):
        return self.json("load", *arguments, "--trace")["epochs"][0]["digest"]

    def test_every_command_takes_every_format(self):
        digests = set()
        for name, data in self.each_file():
            with self.subTest(name):
                info = self.json("info", data)
                self.assertEqual((info["format"], info["samples"]), (name, COUNT))
                self.assertTrue(self.json("verify", data)["ok"])
                self.assertGreater(self.json("warm", data)["resident_bytes"], 0)
                self.json("pack", data, "-o", "packed.mill")
                digests |= {self.digest(data), self.digest(data, "--storage", "streamed")}
                digests.add(self.digest("packed.mill"))
                self.json("export", data, "-o", "out")
                self.assertEqual(np.load(self.folder / "out/labels.npy").tolist(), LABELS)
                for i in range(COUNT):
                    np.testing.assert_array_equal(np.load(self.folder / f"out/{i}.npy"), PIXELS[i])
                shutil.rmtree(self.folder / "out")
        self.assertEqual(len(digests), 1)

    def test_other_images_and_labels_can_be_chosen(self):
        def more(pixels, label):
            return ("dark.png", png(pixels // 2)), ("cls2", b"%d" % (label + 10))

        data = self.write("a.tar", tar(more=more))
        dark = ("--image-field", "dark.png")
        self.json("export", data, "-o", "out", *dark, "--label-field", "cls2")
        np.testing.assert_array_equal(np.load(self.folder / "out/0.npy"), PIXELS[0] // 2)
        self.assertEqual(np.load(self.folder / "out/labels.npy").tolist(), [13, 11, 14, 11, 15, 19])
        self.check_refused(["augment", data, "-o", "a.mill", "--flip", *dark], "--still image")
        flip_dark = ("--flip", *dark, "--still", "image")
        self.json("augment", data, "-o", "a.mill", *flip_dark)
        self.assertEqual(self.digest("a.mill"), self.digest(data, *flip_dark))
        self.assertNotEqual(
            self.digest("a.mill"), self.digest(data, "--flip", "--still", "dark.png")
        )
        for command in ["load"], ["export", "-o", "more"]:
            self.check_refused([*command, data, "--label-field", "name"], "text, not integer")

    def test_a_brace_range_is_one_dataset(self):
        for name in "s-09.tar", "s-10.tar":
            self.write(name, tar())
        report = self.json("load", "s-{09..10}.tar")
        self.assertEqual(report["served_from"], ["s-09.tar", "s-10.tar"])
        self.assertEqual(report["epochs"][0]["samples"], 2 * COUNT)
        self.assertEqual(self.json("pack", "s-{09..10}.tar")["samples"], 2 * COUNT)
        self.check_refused(["load", "s-{09..11}.tar"], "s-11.tar")

    def test_names_in_an_archive_are_never_paths(self):
        (self.folder / "deep").mkdir()
        self.write("a.tar.gz", gzip.compress(tar(["../escaped", self.folder / "absolute"])))
        self.json("export", "a.tar.gz", "-o", "deep/out", "--cache", "deep/cache")
        self.json("pack", "a.tar.gz", "-o", "deep/a.mill", "--cache", "deep/cache")
        self.assertEqual([*self.folder.rglob("escaped*"), *self.folder.rglob("absolute*")], [])
        self.assertIn("../escaped", (self.folder / "deep/out/index.csv").read_text())

    def test_no_output_replaces_a_file_that_is_read(self):
        labels = struct.pack(">2I", 0x801, COUNT) + bytes(LABELS)
        for name, data in ("images", idx()), ("twin", idx()), ("labels", labels):
            self.write(name, data)
        for command in ["pack", "-o"], ["augment", "-o"], ["load", "--preview"]:
            self.check_refused([*command, "labels", "images"], "would replace")
            if command[0] != "pack":
                self.check_refused(
                    [*command, "twin", "images", "--same-as", "twin"], "would replace"
                )

    def test_residency_of_gzipped_data_is_that_of_its_unpacked_entry(self):
        self.write("a.tgz", gzip.compress(tar()))
        self.assertEqual(self.json("warm", "a.tgz")["resident_bytes"], len(tar()))
        self.assertEqual(self.json("info", "a.tgz")["resident_bytes"], len(tar()))
        evicted = self.json("evict", "a.tgz")
        self.assertEqual(evicted["bytes"], len(tar()) + (self.folder / "a.tgz").stat().st_size)

    def test_huge_claims_are_refused_in_little_memory(self):
        def altered(data, offset, patch):
            return data[:offset] + patch + data[offset + len(patch) :]

        huge = tarfile.TarInfo("a.png")
        huge.size = 2**32
        for data in (
            altered(beton(), 8, b"\xff" * 5),
            altered(beton(), 2 * 2**21 + 16, b"\xff" * 4),
            altered(recordio(), 4, b"\xff\xff\xff\x1f"),
            altered(idx(), 4, b"\xff" * 8),
            huge.tobuf() + tar(),
            gzip.compress(bytes(2**23)) * 512,
        ):
            with self.start("load", self.write("bad", data), "--threads", 1) as process:
                resource.prlimit(process.pid, resource.RLIMIT_AS, (10**9, 10**9))
                self.assertRegex(process.communicate(timeout=60)[1], r"bad, offset \d+: ")
            self.assertEqual(process.returncode, 1)

    def test_the_gzip_limit_can_be_set(self):
        self.write("a.tgz", gzip.compress(tar()))
        self.check_refused(["info", "a.tgz", "--max-unpacked", "1000"], "a.tgz", "1000 bytes")
        self.assertEqual(self.json("info", "a.tgz", "--max-unpacked", "1MB")["samples"], COUNT)


class Copies(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in "a.beton", "b.beton":
            (self.folder / name).write_bytes(beton())

    def served_from(self, *flags):
        if self.json("evict", "b.beton")["resident_bytes"] != 0:
            self.skipTest("files here cannot be evicted")
        return (self.folder / self.json("load", "b.beton", *flags)["served_from"][0]).resolve()

    def test_a_warm_copy_serves_only_through_a_named_cache(self):
        self.json("load", "a.beton", "--cache", "cache")
        self.json("load", "a.beton")
        self.assertEqual(self.served_from("--cache", "cache").name, "a.beton")
        self.assertEqual(self.served_from().name, "b.beton")

    def test_same_as_takes_the_users_word(self):
        self.assertEqual(self.served_from("--same-as", "a.beton").name, "a.beton")
        self.assertIn("copy a.beton", self.output("load", "--same-as", "a.beton", "b.beton")[0])
        (self.folder / "a.beton").write_bytes(beton()[:-1] + b"\1")
        self.check_refused(["load", "b.beton", "--same-as", "a.beton"], "a.beton", "differ")

    def test_stage_reads_from_the_cache(self):
        staged = self.served_from("--stage", "--cache", "cache")
        self.assertTrue(staged.is_relative_to((self.folder / "cache").resolve()))
        self.assertEqual(staged.read_bytes(), beton())
