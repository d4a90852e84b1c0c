"""Layouts and tables that could give a wrong label."""

import io
import tarfile

import numpy as np
from PIL import Image
from program import ProgramTest


def jpeg(seed):
    out = io.BytesIO()
    Image.new("RGB", (8, 8), (20 * seed % 256, 0, 0)).save(out, "JPEG")
    return out.getvalue()


class LabelTest(ProgramTest):
    def put(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def images(self, *names):
        for seed, name in enumerate(names):
            self.put(name, jpeg(seed))

    def labels(self, source, *flags):
        """The class list, and each sample's label."""
        classes = self.json("pack", source, "-o", "labels.mill", *flags)["classes"]
        self.json("export", "labels.mill", "-o", "exported")
        return classes, np.load(self.folder / "exported/labels.npy").tolist()


class Folders(LabelTest):
    def test_splits_share_one_class_list(self):
        self.images("s/Train/bird/a.jpg", "s/Train/cat/b.jpg", "s/VAL/cat/c.jpg", "s/VAL/dog/d.jpg")
        self.images("s/test/unknown/e.jpg", "s/extra/zebra/f.jpg")
        classes = ["bird", "cat", "dog"]
        self.assertEqual(self.labels("s/Train"), (classes, [0, 1]))
        self.assertEqual(self.labels("s/VAL/"), (classes, [1, 2]))
        self.assertIn("3 classes (bird, cat, dog)", self.output("pack", "s/VAL")[0])
        self.assertEqual(self.labels("s/extra"), (["zebra"], [0]))

    def test_only_class_folders_join_the_list_by_whatever_name_the_split_is_reached(self):
        self.images("train/bee/a.jpg", "train/cat/b.jpg", "val/cat/c.jpg", "test/Test_Images/d.jpg")
        (self.folder / "val/Results").mkdir()
        (self.folder / "link").symlink_to("val")
        for source, labels in ("train", [0, 1]), ("val", [1]), ("link", [1]):
            self.assertEqual(self.labels(source), (["bee", "cat"], labels))
        self.check_refused(["pack", "test"], "test/Test_Images", "no class of train")

    def test_a_class_that_splits_spell_in_different_cases_is_refused(self):
        self.images("train/Cat/a.jpg", "train/dog/b.jpg", "val/cat/c.jpg")
        for source in "train", "val":
            self.check_refused(["pack", source], "Cat", "cat", "spell them alike")

    def test_longer_names_of_splits_and_targets_are_known(self):
        self.images("a/seg_train/x/a.jpg", "a/seg_test/x/b.jpg")
        self.images("b/images/a.jpg", "b/masks_png/a.jpg")
        self.check_refused(["pack", "a"], "a/seg_train", "--classes")
        self.check_refused(["pack", "b"], "masks_png", "--classes")

    def test_a_folder_serves_as_a_class_list(self):
        self.images("all/bird/a.jpg", "all/cat/b.jpg", "some/cat/c.jpg")
        self.assertEqual(self.labels("some", "--classes", "all"), (["bird", "cat"], [1]))

    def test_splits_and_targets_are_no_classes_unless_a_list_says_so(self):
        self.images("s/train/cat/a.jpg", "s/val/cat/b.jpg", "one/train2017/a.jpg")
        self.images("m/images/a.jpg", "m/masks/a.jpg", "y/images/a.jpg")
        self.put("y/labels/a.txt", b"0 0.5 0.5 1 1")
        self.check_refused(["pack", "y", "--no-boxes"], "--classes")
        for source, *words in ("s", "s/train", "val"), ("one", "train2017"), ("m", "--masks"):
            self.check_refused(["pack", source, "-o", "a.mill"], "--classes", *words)
        self.put("list.txt", b"train\nval\n")
        self.assertEqual(self.labels("s", "--classes", "list.txt"), (["train", "val"], [0, 1]))

    def test_a_train_among_other_vehicles_is_a_class(self):
        self.images("v/bus/a.jpg", "v/train/b.jpg")
        self.assertEqual(self.labels("v"), (["bus", "train"], [0, 1]))


class Tables(LabelTest):
    def table(self, labels, extension=".jpg", encoding="utf-8", folder=""):
        self.images(*(f"{folder}p{i}.jpg" for i in range(len(labels))))
        rows = "".join(f"p{i}{extension},{label}\r\n" for i, label in enumerate(labels))
        self.put("t.csv", f"id,label\r\n{rows}".encode(encoding))

    def test_stray_words_and_missing_values_are_refused_at_their_first_line(self):
        for labels, line in (
            ([0, 1, 2, 10, "unsure", "unknown"], 6),
            (["x", "x", "x", 1, 2], 2),
            ([2, 10, "unsure", "blurry", "skip"], 4),
            (["cat", "#N/A", "dog"], 3),
            (["cat", "#NV", "dog"], 3),
            (["cat", "#Н/Д", "dog"], 3),  # noqa: RUF001
            (["cat", "dog", "NaN", "#N/A"], 4),
        ):
            self.table(labels)
            self.check_refused(["pack", "t.csv", "-o", "a.mill"], f"line {line}:")

    def test_digits_among_letters_and_none_are_names(self):
        self.table(["A", "B", "none", 7])
        self.assertEqual(self.labels("t.csv"), (["7", "A", "B", "none"], [1, 2, 3, 0]))

    def test_an_encoding_is_given_or_marked_and_never_guessed(self):
        for encoding, words in ("cp1251", ["кошка", "собака"]), ("shift_jis", ["犬", "猫"]):
            self.table(words, encoding=encoding)
            self.check_refused(["pack", "t.csv"], "line 2", "--encoding")
            self.assertEqual(self.labels("t.csv", "--encoding", encoding), (words, [0, 1]))
            for marked in "utf-8-sig", "utf-16", "utf-32":
                self.table(words, encoding=marked)
                self.assertEqual(self.json("pack", "t.csv")["classes"], words)
        self.table(["a", "b"])
        self.check_refused(["pack", "t.csv", "--encoding", "klingon"], "klingon")

    def test_an_id_finds_its_one_image(self):
        self.table(["cat", "dog"], extension="", folder="train/")
        self.assertEqual(self.labels("t.csv"), (["cat", "dog"], [0, 1]))
        self.images("test/p1.png")
        self.check_refused(["pack", "t.csv"], "line 3", "test/p1.png", "train/p1.jpg", "--root")
        self.assertEqual(self.labels("t.csv", "--root", "train"), (["cat", "dog"], [0, 1]))


class Tars(LabelTest):
    def tar(self, name, members):
        with tarfile.open(self.folder / name, "w:gz" if name.endswith("gz") else "w") as archive:
            for member, data in members:
                info = tarfile.TarInfo(member)
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
        return name

    def test_members_are_grouped_by_key_wherever_they_lie(self):
        members = [(f"{i}.jpg", jpeg(i)) for i in range(3)]
        members += [(f"{i}.cls", b"\xef\xbb\xbf" * (i % 2) + b"%d" % (i + 5)) for i in (2, 0, 1)]
        self.assertEqual(self.labels(self.tar("a.tar", members)), ([], [5, 6, 7]))

    def test_class_names_are_numbered_over_all_shards(self):
        self.tar("0.tar", [("a.jpg", jpeg(0)), ("a.cls", b"dog\n")])
        self.tar("1.tar", [("b.jpg", jpeg(1)), ("b.cls", b"cat")])
        self.assertEqual(self.labels("0.tar::1.tar"), (["cat", "dog"], [1, 0]))
        self.tar("2.tar", [("c.jpg", jpeg(2)), ("c.cls", b"1")])
        self.check_refused(["info", "{0..2}.tar"], "2.tar", "c.cls", "cat")

    def test_roles_are_not_taken_for_dots_in_names(self):
        members = [(f"{key}.{role}.jpg", jpeg(0)) for key in "ab" for role in ("left", "right")]
        self.assertEqual(self.json("info", self.tar("a.tar", members))["samples"], 2)

    def test_what_would_lose_labels_or_images_is_refused_by_its_member(self):
        for names, *words in (
            (["a.jpg", "a.cls", "b.jpg"], "b.cls"),
            (["shot 10.0.jpg", "shot 10.0.cls", "shot 10.1.jpg", "shot 10.1.cls"], "10.0.jpg"),
            (["cat.0.jpg", "cat.1.jpg", "dog.0.jpg", "dog.1.jpg"], "cat.0.jpg", "dot"),
            (["a.jpg", "b_jpg.rf.e3f1.jpg"], "b_jpg.rf.e3f1.jpg"),
            (["set/cat/0.jpg", "set/dog/1.jpg", "README.txt"], "set/dog/1.jpg", "unpack it"),
            (["cat/0.jpg", "cat/0.xml", "dog/1.jpg"], "dog/1.jpg", "unpack it"),
            (["cifar-10-batches-bin/test_batch.bin"], "test_batch.bin", "unpack it"),
            (["cifar-100-python/train"], "train", "binary version"),
            (["data/first", "data/second"], "data/first", "unpack it"),
        ):
            self.tar("a.tar.gz", [(name, b"1") for name in names])
            self.check_refused(["info", "a.tar.gz"], *words)
