import os
import pty
import signal
import struct
import subprocess
import time
import zlib

import numpy as np
from photo_folder import PhotoTest
from PIL import Image


class Pack(PhotoTest):
    def test_the_second_run_decodes_nothing_and_then_reads_nothing(self):
        time.sleep(2.1)
        first = self.json("pack", "photos", "--size", 8, "-o", "a.mill")
        self.assertEqual(
            [first[key] for key in ("path", "samples", "classes", "decoded", "reused", "skipped")],
            ["a.mill", 3, ["cat", "dog"], 3, 0, []],
        )
        sizes = [path.stat().st_size for path in self.folder.glob("photos/*/*")]
        self.assertEqual(first["source_bytes_read"], sum(sizes))
        again = self.json("pack", "photos/", "--size", "8x8", "--threads", 1, "--channels", 3)
        self.assertEqual([again["decoded"], again["reused"], again["source_bytes_read"]], [0, 3, 0])
        self.assertIn(str(self.cache_home), again["path"])
        self.assertEqual(again["digest"], first["digest"])
        self.assertIn("resize changed", self.output("pack", "photos", "--size", 9)[0])
        self.assertEqual(
            self.json("pack", "photos", "--size", 8, "--decoder", "turbo")["decoded"], 3
        )

    def test_pixels_are_pillows(self):
        bilinear, bicubic = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
        cases = {
            (): lambda image: image,
            ("--store", "raw"): lambda image: image,
            ("--size", "16x8"): lambda image: image.resize((16, 8), bilinear),
            ("--size", 50, "--filter", "bicubic"): lambda image: image.resize((50, 50), bicubic),
            ("--size", 30, "--fit", "crop"): lambda image: image.crop((5, 0, 35, 30)),
            ("--size", 40, "--fit", "pad"): lambda image: image.crop((0, -5, 40, 35)),
            ("--min-side", 15): lambda image: image.resize((20, 15), bilinear),
            ("--max-side", 20): lambda image: image.resize((20, 15), bilinear),
            ("--min-side", 100): lambda image: image,
            ("--channels", 1): lambda image: image.convert("L"),
        }
        for flags, reference in cases.items():
            with self.subTest(flags):
                images, labels, names = self.exported("photos", *flags)
                self.assertEqual(labels, [0, 0, 1])
                self.assertEqual(names, ["cat/0.png", "cat/1.png", "dog/2.png"])
                for image, photo in zip(images, self.photos, strict=True):
                    expected = np.atleast_3d(reference(photo)).astype(int)
                    self.assertEqual(image.shape, expected.shape)
                    self.assertLessEqual(np.abs(image - expected).max(), 1)

    def test_manifests_and_class_lists(self):
        (self.folder / "photos/val.csv").write_text("File;Kind\r\ndog\\2.png;dog\r\n", "utf-16")
        (self.folder / "list.txt").write_text("dog/2.png 5\n")
        (self.folder / "classes.txt").write_text("ant\nbee\ndog\n")
        self.json("pack", "photos", "-o", "train.mill")
        table = ["photos/val.csv", "--label-column", "kind", "--classes"]
        self.assertEqual(self.exported(*table, "train.mill")[1:], ([1], ["dog/2.png"]))
        self.assertEqual(self.exported(*table, "classes.txt")[1], [2])
        self.assertEqual(self.exported("list.txt", "--root", "photos")[1], [5])
        self.assertEqual(self.exported("photos/cat")[1], [-1, -1])

    def test_the_parts_of_a_split_cover_the_folder(self):
        split = ["photos", "--split", 0.4, "--seed", 7]
        train, held_out = self.exported(*split)[2], self.exported(*split, "--part", "validation")[2]
        self.assertEqual(len(held_out), 1)
        self.assertEqual(sorted(train + held_out), ["cat/0.png", "cat/1.png", "dog/2.png"])

    def test_data_is_converted(self):
        self.json("pack", "photos", "-o", "a.mill")
        direct = self.json("pack", "photos", "--size", 8)
        self.assertEqual(self.json("pack", "a.mill", "--size", 8)["digest"], direct["digest"])
        self.assertEqual(self.exported("a.mill", "a.mill")[1], [0, 0, 1, 0, 0, 1])
        self.check_refused(["pack", "a.mill", "--size", 8, "-o", "./a.mill"], "would replace")

    def test_another_format_is_converted(self):
        pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
        images = struct.pack(">4I", 0x803, *pixels.shape) + pixels.tobytes()
        (self.folder / "a-images-idx3-ubyte").write_bytes(images)
        (self.folder / "a-labels-idx1-ubyte").write_bytes(struct.pack(">2I2B", 0x801, 2, 1, 0))
        (self.folder / "classes.txt").write_text("even\nodd\n")
        source = ["a-images-idx3-ubyte", "--classes", "classes.txt"]
        self.assertEqual(self.json("pack", *source)["classes"], ["even", "odd"])
        arrays, labels, _ = self.exported(*source)
        np.testing.assert_array_equal(arrays, pixels[..., None])
        self.assertEqual(labels, [1, 0])

    def test_bad_images_fail_together_or_are_skipped(self):
        header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)
        whole = (self.folder / "photos/cat/0.png").read_bytes()
        huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
        (self.folder / "photos/cat/huge.png").write_bytes(huge)
        (self.folder / "photos/cat/cut.png").write_bytes(whole[:-100])
        (self.folder / "photos/dog/new.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
        words = ["cat/cut.png", "cut short", "60000x60000", "268435456", "dog/new.heic", "HEIC"]
        self.check_refused(["pack", "photos", "-o", "a.mill"], *words)
        result = self.json("pack", "photos", "--on-bad", "skip")
        self.assertEqual([result["samples"], result["decoded"]], [3, 0])
        self.assertEqual(
            [bad["file"] for bad in result["skipped"]],
            ["cat/cut.png", "cat/huge.png", "dog/new.heic"],
        )

    def test_bad_sources_and_wrong_usage(self):
        (self.folder / "empty").mkdir()
        (self.folder / "a.csv").write_text("path,label\nphotos/cat/0.png,\n")
        self.check_refused(["pack", "absent", "-o", "a.mill"], "absent", "No such file")
        self.check_refused(["pack", "empty", "-o", "a.mill"], "empty", "no images")
        self.check_refused(["pack", "a.csv", "-o", "a.mill"], "a.csv, line 2", "label")
        self.check_refused(["pack", "photos/cat/0.png"], "0.png", "folder")
        self.check_refused(["pack", "photos", "--image-field", "mask"], 'no field "mask"')
        self.check_refused(["pack", "photos", "--size", 8, "--store", "original"], "raw")
        for flags in (["--size", 0], ["--size", "8x"], ["--channels", 2], ["--root", "x"]):
            self.check_refused(["pack", "photos", *flags], flags[0], status=2)

    def test_errors_name_options_as_flags_and_leave_other_words_alone(self):
        (self.folder / "photos/cat/`a_b`.jpg").write_bytes(b"cut")
        self.check_refused(["pack", "photos"], "with --on-bad skip.", "cat/`a_b`.jpg")
        flags = ["--no-boxes", "--yolo-rows", "boxes"]
        self.check_refused(["pack", "photos", *flags], "--yolo-rows", "with --no-boxes", status=2)

    def test_a_user_with_no_home_can_pack_to_an_output(self):
        def pack(*flags):
            command = [os.environ["MILLRACE_PROGRAM"], "pack", *flags]
            return subprocess.run(
                command, cwd=self.folder, env={}, capture_output=True, text=True, check=False
            )

        before = set(self.folder.iterdir())
        self.assertEqual(pack("photos", "--size", "8", "-o", "a.mill").returncode, 0)
        self.assertEqual(pack("a.mill", "--size", "4", "-o", "b.mill").returncode, 0)
        self.assertIn(
            "no default cache folder: set XDG_CACHE_HOME, or give --cache", pack("photos").stderr
        )
        self.assertEqual(
            {path.name for path in set(self.folder.iterdir()) - before}, {"a.mill", "b.mill"}
        )

    def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_work(self):
        self.photo("large.jpg", 0, (1500, 1500))
        large = (self.folder / "large.jpg").read_bytes()
        for i in range(97):
            (self.folder / f"photos/dog/large{i}.jpg").write_bytes(large + bytes([i]))
        arguments = ["pack", "photos", "--size", "8", "--cache", "cache", "-o", "a.mill"]
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [os.environ["MILLRACE_PROGRAM"], *arguments, "--threads", "1"]
        with subprocess.Popen(command, cwd=self.folder, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            while b"s left" not in shown:
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, 130)
        self.assertFalse((self.folder / "a.mill").exists())
        self.assertLess(self.json(*arguments)["decoded"], 100)
