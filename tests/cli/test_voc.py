import numpy as np
from target_files import TargetTest

EDGES = "xmin", "ymin", "xmax", "ymax"


def box(*edges):
    tags = "".join(f"<{tag}> {edge} </{tag}>" for tag, edge in zip(EDGES, edges, strict=False))
    return f"<bndbox>{tags}</bndbox>"


def thing(name, edges=(5, 2, 20, 9), more=""):
    return f"<object><name>{name}</name>{more}{box(*edges)}</object>"


def xml(*things, size=(40, 30)):
    sides = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><filename>old.jpg</filename>{sides}{''.join(things)}</annotation>"


class Voc(TargetTest):
    def test_the_devkits_splits_share_their_classes(self):
        self.photos(*(f"voc/JPEGImages/{name}.jpg" for name in ("01", "02", "03", "04")))
        head = f"<difficult>1</difficult><part><name>head</name>{box(1, 1, 3, 3)}</part>"
        self.write(
            "voc/Annotations/01.xml", xml(thing("person", (1, 2, 40, 29.5), head), thing("cat"))
        )
        self.write("voc/Annotations/02.xml", xml(size=(0, 0)))
        self.write("voc/Annotations/04.xml", xml(thing("dog")))
        self.write("voc/ImageSets/Main/train.txt", "02\n01\n03\n")
        self.write("voc/ImageSets/Main/val.txt", "04\n")
        report = self.packed("voc/ImageSets/Main/train.txt", "--size", "20x60")
        self.assertEqual([report["samples"], report["classes"]], [3, ["cat", "dog", "person"]])
        self.check_array("boxes", [[1, 0.5, 4, 20, 59, 2], [1, 2.5, 4, 10, 18, 0]])
        self.check_array("box_crowd", [1, 0])
        self.assertEqual(self.json("info", report["path"])["class_ids"], [1, 2, 3])
        self.packed("voc/ImageSets/Main/val.txt")
        self.check_array("boxes", [[0, 5, 2, 20, 9, 1]])
        self.assertEqual(self.packed("voc/JPEGImages")["samples"], 4)
        self.check_refused(["pack", "voc"], "several splits", "val.txt")
        self.output("pack", "voc/ImageSets/Main/val.txt", "-o", "voc/Annotations/01.xml", status=1)

    def test_each_layout_is_read_with_the_classes_of_its_other_split(self):
        for root, images, files, source in [
            ("beside", "{}", "{}", "valid"),
            ("parallel", "images/{}", "labels/{}", "images/valid"),
            ("flat", "images/{}", "annotations", "images/valid"),
            ("apart", "{}/images", "{}/annotations", "valid"),
        ]:
            for split, name in ("train", "ant"), ("valid", "bee"):
                self.photos(f"{root}/{images.format(split)}/{name}.1.jpg")
                self.write(f"{root}/{files.format(split)}/{name}.1.XML", xml(thing(name)))
            self.write(f"{root}/list.txt", f"{images.format('valid')}/bee.1.jpg")
            for each in source, "list.txt":
                self.assertEqual(self.packed(f"{root}/{each}")["classes"], ["ant", "bee"])
                self.check_array("boxes", [[0, 5, 2, 20, 9, 1]])

    def test_names_are_read_in_any_encoding_and_renumbered_by_a_class_list(self):
        self.photos("set/a.jpg")
        self.write("names.txt", "dog\n猫 & co\n")
        for encoding in "utf-8", "utf-8-sig", "utf-16", "gbk":
            declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
            self.write("set/a.xml", declaration + xml(thing("猫 &amp; co")), encoding)
            self.packed("set", "--classes", "names.txt")
            self.check_array("boxes", [[0, 5, 2, 20, 9, 1]])
        self.write("set/a.xml", xml(thing("狗")), "gbk")
        self.check_refused(["pack", "set"], "a.xml", "not text in UTF-8")
        self.write("set/a.xml", xml(thing("cow")))
        self.check_refused(["pack", "set", "--classes", "names.txt"], '"cow"', "class list")

    def test_all_faults_are_listed_at_once_or_skipped(self):
        turned = "<attribute><name>rotation</name><value>30.0</value></attribute>"
        faults = {
            "not XML": xml(thing("cat"))[:-4],
            "object 2 has no number of pixels as its <ymax>": xml(
                thing("a"), thing("b", (1, 2, 3))
            ),
            "<xmin>": xml(thing("cat", ("nan", 2, 3, 4))),
            "no <name>": xml(thing("")),
            "no <bndbox>": xml("<object><name>cat</name><robndbox/></object>"),
            "more than one <bndbox>": xml(thing("cat", more=box(1, 1, 2, 2))),
            "<difficult>": xml(thing("cat", more="<difficult>2</difficult>")),
            "rotated": xml(thing("cat", more=f"<attributes>{turned}</attributes>")),
            "not in <object>": xml(f"<outputs>{thing('cat')}</outputs>"),
            "outside the image": xml(thing("cat", (50, 2, 60, 9))),
            "is not left, top": xml(thing("cat", (9, 2, 5, 9))),
            "the image is 40x30": xml(thing("cat"), size=(80, 60)),
        }
        for number, text in enumerate(faults.values()):
            self.photos(f"set/{number}.jpg")
            self.write(f"set/{number}.xml", text)
        self.photos("set/good.jpg", "set/twin.jpg", "set/twin.png")
        for name in "good", "twin", "gone":
            self.write(f"set/{name}.xml", xml(thing("cat")))
        self.check_refused(["pack", "set"], *faults, "more than one image", "gone.xml")
        self.assertEqual(self.packed("set", "--on-bad", "skip")["samples"], 1)

    def test_class_folders_keep_their_labels_if_the_objects_are_of_them(self):
        self.photos("set/cat/a.jpg", "set/dog/a.jpg")
        self.write("set/cat/a.xml", xml(thing("dog")))
        self.packed("set")
        self.check_array("labels", [0, 1])
        self.check_array("boxes", [[0, 5, 2, 20, 9, 1]])
        self.write("set/cat/a.xml", xml(thing("head")))
        self.check_refused(["pack", "set"], '"head"', "--no-boxes")
        self.json("pack", "set", "--no-boxes")

    def test_boxes_are_left_out_beside_masks_and_never_lost_otherwise(self):
        self.photos("voc/JPEGImages/a.jpg", "lost/photos/a.jpg", "mixed/a.jpg", "mixed/b.jpg")
        for name in "voc/Annotations/a.xml", "lost/boxes/a.xml", "mixed/a.xml":
            self.write(name, xml(thing("cat")))
        self.save("voc/SegmentationClass/a.png", np.zeros((30, 40), np.uint8))
        self.write("voc/list.txt", "JPEGImages/a.jpg")
        for source in "voc/JPEGImages", "voc/list.txt":
            report = self.json("pack", source, "--masks", "voc/SegmentationClass")
            self.assertEqual(report["classes"], [])
        self.assertEqual(self.json("pack", "voc")["classes"], ["cat"])
        self.check_refused(["pack", "lost"], "Annotations", "--no-boxes")
        self.write("mixed/b.txt", "1 0.5 0.5 0.5 0.2\n")
        self.check_refused(["pack", "mixed"], "a.xml", "VOC")
