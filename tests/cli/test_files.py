"""What the program may replace, and what it does when files or its cache fail it."""

import csv
import os
import shutil
import signal
import stat
import time
from pathlib import Path

from photo_folder import PhotoTest


class FileTest(PhotoTest):
    def setUp(self):
        super().setUp()
        self.json("pack", "photos", "-o", "a.mill")

    def names(self, folder="."):
        return sorted(path.name for path in (self.folder / folder).iterdir())


class Exports(FileTest):
    def test_a_users_files_are_never_replaced(self):
        for name in "index.csv", "notes.txt", "0.npy":
            path = self.folder / f"has-{name}" / name
            path.parent.mkdir()
            path.write_text("mine")
            self.check_refused(["export", "a.mill", "-o", path.parent], name, "new or empty")
            self.assertEqual(path.read_text(), "mine")

    def test_a_file_that_was_added_to_an_export_is_kept(self):
        self.json("export", "a.mill", "-o", "out")
        for name in "3.npy", "2024.npy", "01.npy":
            (self.folder / "out" / name).write_text("mine")
            self.check_refused(["export", "a.mill", "-o", "out"], name)
            (self.folder / "out" / name).unlink()
        (self.folder / "out/.DS_Store").touch()
        (self.folder / "out/0.npy").chmod(0o600)
        self.json("export", "a.mill", "-o", "out")
        self.assertEqual(stat.S_IMODE((self.folder / "out/0.npy").stat().st_mode), 0o600)

    def test_an_earlier_export_is_replaced_whole_through_a_link(self):
        self.json("export", "a.mill", "a.mill", "-o", "real")
        (self.folder / "real").chmod(0o700)
        (self.folder / "link").symlink_to("real")
        self.json("export", "a.mill", "-o", "link/")
        self.assertEqual(self.names("real"), ["0.npy", "1.npy", "2.npy", "index.csv", "labels.npy"])
        self.assertEqual(stat.S_IMODE((self.folder / "real").stat().st_mode), 0o700)
        self.assertEqual(self.names(), ["a.mill", "link", "photos", "real"])

    def test_the_working_folder_is_filled_and_not_replaced(self):
        data = self.folder / "a.mill"
        self.folder /= "here"
        self.folder.mkdir()
        inode = self.folder.stat().st_ino
        self.json("export", data, data, "-o", ".")
        self.json("export", data, "-o", ".")
        self.assertEqual(self.names(), ["0.npy", "1.npy", "2.npy", "index.csv", "labels.npy"])
        self.assertEqual(self.folder.stat().st_ino, inode)

    def test_a_killed_export_changes_nothing_and_the_next_clears_its_litter(self):
        self.json("export", "a.mill", "-o", "out")
        before = self.names("out")
        with self.start("export", *["a.mill"] * 3000, "-o", "out") as process:
            while not list(self.folder.glob(".millrace-tmp-*/0.npy")):
                self.assertIsNone(process.poll())
            process.kill()
        self.assertEqual(self.names("out"), before)
        self.json("export", "a.mill", "-o", "other")
        self.assertEqual(self.names(), ["a.mill", "other", "out", "photos"])


class Outputs(FileTest):
    def test_a_replaced_file_keeps_its_mode_and_its_links(self):
        target = self.folder / "a.mill"
        target.chmod(0o600)
        (self.folder / "link").symlink_to("a.mill")
        (self.folder / "dangling").symlink_to("new.mill")
        for name, real in ("link", "a.mill"), ("dangling", "new.mill"):
            digest = self.json("pack", "photos", "--size", 4, "-o", name)["digest"]
            self.assertTrue((self.folder / name).is_symlink())
            self.assertEqual(self.json("info", real)["digest"], digest)
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o600)

    def test_a_link_to_no_regular_file_is_refused(self):
        os.mkfifo(self.folder / "pipe")
        (self.folder / "link").symlink_to("pipe")
        (self.folder / "loop").symlink_to("loop")
        self.check_refused(["pack", "photos", "-o", "link"], "not a regular file")
        self.check_refused(["pack", "photos", "-o", "loop"], "loop")
        self.assertTrue((self.folder / "link").is_symlink())

    def test_an_output_needs_no_cache(self):
        (self.folder / "blocked").touch()
        for command in (
            ["pack", "photos"],
            ["pack", "photos", "--size", 8],
            ["pack", "a.mill", "--size", 8],
            ["augment", "a.mill", "--crop", "center:4"],
        ):
            self.json(*command, "-o", "with.mill")
            result = self.json(*command, "-o", "without.mill", "--cache", "blocked/cache")
            self.assertEqual(result.get("decoded", 3), 3)
            self.assertEqual(
                *((self.folder / f"{n}.mill").read_bytes() for n in ("with", "without"))
            )
        self.check_refused(["pack", "photos", "--cache", "blocked/cache"], "blocked/cache")

    def test_a_cache_may_be_deleted_at_any_moment(self):
        for size in range(1, 30):
            with self.start("pack", "photos", "--size", size, "-o", "b.mill") as process:
                while process.poll() is None:
                    shutil.rmtree(self.cache_home / "millrace", ignore_errors=True)
                self.assertEqual(process.returncode, 0, process.stderr.read())


class Overwriting(FileTest):
    def check_load_fails(self, change):
        live = self.folder / "a.mill"
        with self.start("load", live, "--crop", "center:4", "--epochs", 10**9) as process:
            maps = Path(f"/proc/{process.pid}/maps")
            while str(live) not in maps.read_text():
                self.assertIsNone(process.poll())
            time.sleep(0.05)
            change(live)
            try:
                errors = process.communicate(timeout=60)[1]
            finally:
                process.send_signal(signal.SIGKILL)
        self.assertEqual(process.returncode, 1, errors)
        self.assertRegex(errors, "a.mill was .*written to while it was being read")

    def test_a_file_that_is_cut_during_a_load_is_named(self):
        self.check_load_fails(lambda live: os.truncate(live, 0))

    def test_a_file_that_is_rewritten_at_its_size_during_a_load_is_named(self):
        def rewrite(live):
            with live.open("r+b") as file:
                file.write(live.read_bytes())

        self.check_load_fails(rewrite)


class Names(FileTest):
    def test_no_name_is_a_formula_or_a_control_code(self):
        names = ["+1", "-2", "=cmd|x", "@a", "z\x1b[2J\u009b\nforged"]
        for name in names:
            self.photo(f"odd/{name}/a.jpg", 1)
        (self.folder / "odd" / names[-1] / "bad.jpg").touch()
        shown = self.output("pack", "odd", status=1)[1]
        shown += self.output("pack", "odd", "--on-bad", "skip", "-o", "odd.mill")[0]
        shown += self.output("info", "odd.mill")[0] + self.output("info", "odd.mill", "--json")[0]
        shown += self.output("info", names[-1], status=1)[1]
        self.assertIn(r"z\x1b[2J", shown)
        self.assertNotRegex(shown, "[\x1b\x9b]|\nforged")
        self.assertEqual(self.json("info", "odd.mill")["classes"], names)

        self.json("export", "odd.mill", "-o", "out")
        with (self.folder / "out/index.csv").open(newline="") as table:
            cells = [row["name"] for row in csv.DictReader(table)]
        self.assertEqual(cells, [f"'{name}/a.jpg" for name in names[:-1]] + [f"{names[-1]}/a.jpg"])
