from support import Case, encoded, noise, program

import millrace

ROW = "0 0.5 0.5 0.5 0.2\n"


class Captions(Case):
    def write(self, texts):
        """An image of each name, with a .txt unless its text is None."""
        for name, text in texts.items():
            path = self.folder / "set" / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encoded(noise(1)[0]))
            if text is not None:
                path.with_suffix(".txt").write_bytes(text.encode() if type(text) is str else text)

    def prepared(self, **options):
        return millrace.prepare(self.folder / "set", **options)

    def captions(self, **options):
        return [each.fields.get("caption") for each in self.prepared(**options)]

    def test_they_reach_a_batch_as_editors_save_them(self):
        texts = {"cat/a.1": "un café\r\nnoir\r\n", "cat/b": "猫".encode("utf-16"), "dog/a.1": " 7"}
        self.write(texts)
        (batch,) = millrace.Loader(self.prepared(), shuffle=False)
        self.assertEqual(list(batch.field("caption")), ["un café\nnoir", "猫", "7"])
        self.assertSame(batch.labels, [0, 0, 1])
        self.write({"cat/b": "a cat"})
        packed = millrace.open(program("pack", self.folder / "set")["path"])
        self.assertEqual(packed[1]["caption"], "a cat")
        without = millrace.open(program("pack", self.folder / "set", "--captions", "false")["path"])
        self.assertNotIn("caption", without[0].fields)

    def test_an_image_that_has_none_gets_an_empty_one(self):
        self.write({"a": "", "b": None})
        self.assertEqual(self.captions(), [None, None])
        self.write({"a": "a cat"})
        self.assertEqual(self.captions(), ["a cat", ""])
        self.assertEqual(self.captions(captions=True), ["a cat", ""])
        self.assertEqual(self.captions(captions=False), [None, None])

    def test_label_files_are_not_taken_for_captions(self):
        self.write({"a": ROW, "b": ROW, "c": ""})
        self.assertEqual(self.captions(), [None] * 3)
        self.assertEqual(len(self.prepared()[0]["boxes"]), 1)
        self.assertEqual(self.captions(yolo=False), [None] * 3)
        self.assertRaisesRegex(ValueError, "a.txt reads as YOLO", self.captions, captions=True)

    def test_a_caption_that_reads_as_a_box_is_refused_with_the_cure(self):
        texts = {"a": "a cat", "b": "1 2 3 4 5 go", "c": "a dog"}
        self.write(texts)
        self.assertRaisesRegex(ValueError, "captions=True and yolo=False", self.captions)
        self.assertEqual(self.captions(captions=True, yolo=False), list(texts.values()))

    def test_they_come_with_boxes_and_when_asked_with_a_manifest(self):
        self.write({"images/a": "a cat"})
        (self.folder / "set/labels").mkdir()
        (self.folder / "set/labels/a.txt").write_text(ROW)
        (sample,) = self.prepared()
        self.assertEqual((sample["caption"], len(sample["boxes"])), ("a cat", 1))
        manifest = self.folder / "list.csv"
        manifest.write_text("path,label\nset/images/a.png,cat\n")
        self.assertNotIn("caption", millrace.prepare(manifest)[0].fields)
        self.assertEqual(millrace.prepare(manifest, captions=True)[0]["caption"], "a cat")

    def test_unreadable_ones_are_listed_at_once_and_none_is_written_over(self):
        self.write({"a": "café".encode("cp1252"), "b": "a dog", "c": "x" * (2**20 + 1)})
        self.assertRaisesRegex(millrace.BadImagesError, "(?s)UTF-8.*limit", self.captions)
        self.assertEqual(self.captions(on_bad="skip"), ["a dog"])
        with self.assertRaises(ValueError):
            self.prepared(on_bad="skip", output=self.folder / "set/b.txt")
        self.assertEqual((self.folder / "set/b.txt").read_text(), "a dog")
