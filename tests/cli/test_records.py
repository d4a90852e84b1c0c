"""info, verify, warm and evict."""

import shutil

from program import ROOT, ProgramTest

VERSION_1 = ROOT / "tests/record/data/version_1.mill"


class Records(ProgramTest):
    def setUp(self):
        super().setUp()
        self.bytes = VERSION_1.read_bytes()
        shutil.copy(VERSION_1, self.folder / "a.mill")

    def test_info_describes_the_file(self):
        info = self.json("info", "a.mill")
        self.assertEqual((info["format"], info["samples"]), ("mill", 3))
        self.assertEqual(info["bytes"], len(self.bytes))
        self.assertEqual(info["resident_bytes"], len(self.bytes))
        self.assertEqual(info["digest"], (self.bytes[39:31:-1] + self.bytes[47:39:-1]).hex())
        self.assertEqual(info["fields"][5], {"name": "boxes", "type": "float32[?, 2]"})
        self.assertEqual(info["classes"], ["cat", "Bär"])
        self.assertEqual(info["metadata"]["origin"], "a test")
        text = self.output("info", "a.mill")[0]
        for words in ("label: integer", "2: cat, Bär", "binary: 2 bytes", "in RAM (100%)"):
            self.assertIn(words, text)

    def test_several_files_are_one_dataset(self):
        info = self.json("info", "a.mill", VERSION_1)
        self.assertEqual((info["samples"], info["bytes"]), (6, 2 * len(self.bytes)))

    def test_bad_files_are_named_with_the_cause(self):
        (self.folder / "cut.mill").write_bytes(self.bytes[:-1])
        (self.folder / "new.mill").write_bytes(self.bytes[:8] + b"\2" + self.bytes[9:])
        for command in ("info", "verify", "warm"):
            self.check_refused([command, "cut.mill"], "cut.mill", "cut short")
            self.check_refused([command, "new.mill"], "new.mill", "version 2")
        for command in ("info", "verify", "warm", "evict"):
            self.check_refused([command, "absent.mill"], "absent.mill", "No such file")

    def test_verify_lists_damage_and_exits_with_1(self):
        sound = self.json("verify", "a.mill")
        self.assertEqual((sound["ok"], sound["damaged"]), (True, []))
        (self.folder / "b.mill").write_bytes(self.bytes.replace(b"sample 1", b"sample l"))
        damaged = self.json("verify", "a.mill", "b.mill", status=1)
        self.assertEqual((damaged["ok"], damaged["damaged"]), (False, [4]))
        self.check_refused(["verify", "b.mill"], "record 1 of b.mill", "checksum")

    def test_verify_prints_json_for_a_file_that_does_not_open(self):
        (self.folder / "a.mill").write_bytes(self.bytes[:100])
        self.assertFalse(self.json("verify", "a.mill", status=1)["ok"])

    def test_evict_and_warm_move_the_file_and_leave_it_unchanged(self):
        if self.json("evict", "a.mill")["resident_bytes"] != 0:
            self.skipTest("the temporary folder's files stay in RAM")
        self.assertEqual(self.json("info", "a.mill")["resident_bytes"], 0)
        self.assertEqual(self.json("warm", "a.mill")["resident_bytes"], len(self.bytes))
        self.assertEqual((self.folder / "a.mill").read_bytes(), self.bytes)
