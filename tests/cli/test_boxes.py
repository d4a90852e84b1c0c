import json

import numpy as np
import yaml
from target_files import TargetTest

ROW = "1 0.5 0.5 0.5 0.2\n"


def box(number, image, bbox, category=3, **more):
    return {"id": number, "image_id": image, "bbox": bbox, "category_id": category, **more}


class Coco(TargetTest):
    def describe(self, names, annotations, encoding="utf-8"):
        images = [
            {"id": 10 + number, "file_name": name, "width": 40, "height": 30}
            for number, name in enumerate(names)
        ]
        categories = [{"id": 18, "name": "dog"}, {"id": 3, "name": "café"}]
        whole = {"images": images, "annotations": annotations, "categories": categories}
        self.write("a.json", json.dumps(whole), encoding)

    def test_boxes_flags_and_names_are_kept_and_resized(self):
        self.photos("val/a.jpg", "val/empty.jpg", "val/c.jpg")
        boxes = [box(1, 12, [30, 20, 10.5, 4], 18, iscrowd=1), box(2, 10, [1.5, 2, 8, 0])]
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.describe(["a.jpg", "empty.jpg", "c.jpg"], boxes, encoding)
            report = self.packed("a.json", "--root", "val", "--size", "20x60")
            self.assertEqual([report["samples"], report["classes"]], [3, ["café", "dog"]])
            self.check_array("boxes", [[0, 0.75, 4, 4.75, 4, 0], [2, 15, 40, 20, 48, 1]])
            self.check_array("box_crowd", [0, 1])
        self.check_refused(["pack", "a.json"], "a.jpg", "--root")

    def test_a_box_stays_on_its_shape_in_every_orientation(self):
        pixels = np.zeros((30, 40), np.uint8)
        pixels[2:9, 5:20] = 255
        for code in range(1, 9):
            self.save(f"{code}.png", pixels, code)
        names = [f"{code}.png" for code in range(1, 9)]
        self.describe(names, [box(i, 10 + i, [5, 2, 15, 7]) for i in range(8)])
        self.packed("a.json")
        for number, row in enumerate(self.array("boxes")):
            ys, xs = np.nonzero(self.array(number)[..., 0])
            self.assertEqual(list(row), [number, xs.min(), ys.min(), xs.max() + 1, ys.max() + 1, 0])

    def test_all_faults_are_listed_at_once_or_skipped(self):
        self.photos("a.jpg", "b.jpg", "good.jpg")
        self.save("small.jpg", self.noise(15, 20))
        whole = [0, 0, 4, 4]
        boxes = [box(1, 99, whole), box(2, 10, [1, 2, 3]), box(3, 10, [1, 2, -3, 4])]
        boxes += [box(4, 10, whole, 5), box(5, 10, [0, None, 1, 1]), box(6, 11, [50, 0, 4, 4])]
        boxes += [box(7, 12, whole), box(8, 13, whole)]
        self.describe(["a.jpg", "b.jpg", "good.jpg", "small.jpg", "gone.jpg"], boxes)
        words = ["image_id 99", "annotation 2", "negative", "category_id 5", "annotation 5"]
        words += ["outside the image", "the image is 20x15", "gone.jpg"]
        self.check_refused(["pack", "a.json", "-o", "a.mill"], *words)
        self.assertEqual(self.packed("a.json", "--on-bad", "skip")["samples"], 1)

    def test_roboflows_repeated_name_takes_a_class_list(self):
        self.photos("a.jpg")
        self.describe(["a.jpg"], [box(1, 10, [0, 0, 4, 4], 2)])
        whole = json.loads(self.place("a.json").read_text())
        names = ["pets", "dog", "pets"]
        whole["categories"] = [{"id": at, "name": name} for at, name in enumerate(names)]
        self.write("a.json", json.dumps(whole))
        self.json("pack", "a.json", "-o", "train.mill")
        self.write("names.txt", "dog\npets\n")
        for source in ("a.json", "train.mill"):
            for classes, label in ("train.mill", 2), ("names.txt", 1):
                self.packed(source, "--classes", classes)
                self.check_array("boxes", [[0, 0, 0, 4, 4, label]])

    def test_paths_of_another_machine_are_found_under_the_root(self):
        self.photos("images/a.jpg", "images/2/b.jpg", "images/c.jpg")
        names = ["/data/upload/1/a.jpg", "C:\\upload\\2\\b.jpg", "../../media/c.jpg"]
        self.describe(names, [])
        self.assertEqual(self.json("pack", "a.json", "--root", "images")["samples"], 3)
        self.describe([*names, "/data/upload/2/a.jpg", "train/c.jpg"], [])
        words = ["could be /data/upload/1/a.jpg or /data/upload/2/a.jpg", "train/c.jpg"]
        self.check_refused(["pack", "a.json", "--root", "images"], *words)

    def test_a_rotated_box_gives_the_box_around_its_corners(self):
        self.photos("a.jpg")
        corners = np.array([-8 - 2j, 8 - 2j, 8 + 2j, -8 + 2j])
        angles, expected = [0, 30, 90, 135.5, 300], []
        for angle in angles:
            turned = corners * np.exp(1j * np.radians(angle)) + (20 + 15j)
            xs, ys = turned.real, turned.imag
            expected.append([0, xs.min(), ys.min(), xs.max(), ys.max(), 0])
        extras = [{"rotation": angle, "occluded": False, "pose": [1]} for angle in angles]
        self.describe(["a.jpg"], [box(1, 10, [12, 13, 16, 4], attributes=each) for each in extras])
        self.packed("a.json")
        self.check_array("boxes", expected)

    def test_shares_are_not_taken_for_pixels(self):
        self.photos("a.jpg")
        self.describe(["a.jpg"], [box(1, 10, [0.3, 0.4, 0.4, 0.2])])
        self.check_refused(["pack", "a.json"], "a.jpg", "shares", "pixels")

    def test_nan_is_an_error_only_in_a_field_that_is_used(self):
        name = 'a \\" NaN.jpg'
        self.photos(name)
        # Over a megabyte, so that words straddle the blocks in which the file is read.
        numbers = [np.inf, -np.inf, np.nan] * 100_000
        unused = {"area": np.nan, "extreme_points": [numbers]}
        for encoding in ("utf-8", "utf-16"):
            self.describe([name], [box(1, 10, [1, 2, 3, 4], **unused)], encoding)
            self.packed("a.json")
            self.check_array("boxes", [[0, 1, 2, 4, 6, 0]])
        corners = [1, 2, 4, 2, 4, 6]
        for outline in [numbers], [*corners, np.nan, np.nan, *corners], [corners, 1, 6]:
            self.describe([name], [box(1, 10, [1, 2, 3, 4], segmentation=outline)])
            self.check_refused(["pack", "a.json"], "annotation 1", "no coordinate")
        self.describe([name], [box(1, 10, [1, 2, np.nan, 4])])
        self.check_refused(["pack", "a.json"], "annotation 1", "not four numbers")

    def test_other_json_is_refused_for_what_it_is(self):
        cases = {"[{}]": "results", "{}": 'no "images"', '{"images": [': "line 1", "": "JSON"}
        cases |= {'{"images": {"a": {}}}': "lists of objects", '{"images": [1]}': "lists of"}
        for text, word in cases.items():
            self.write("a.json", text)
            self.check_refused(["pack", "a.json"], "a.json", word)


class Yolo(TargetTest):
    def test_boxes_polygons_and_images_with_no_objects(self):
        self.photos(*(f"set/images/train/{name}" for name in ("a.b.JPG", "c.png", "d.png")))
        rows = "1 0.5 0.5 0.25 0.2\r\n\r\n0.0\t0.1 0.2  0.9 0.1 0.5 1e0 "
        self.write("set/labels/train/a.b.txt", rows, "utf-8-sig")
        self.write("set/labels/train/c.txt", "")
        for source in ("set", "set/images/train/"):
            self.assertEqual(self.packed(source)["samples"], 3)
            self.check_array("boxes", [[0, 15, 12, 25, 18, 1], [0, 4, 3, 36, 30, 0]])
        self.photos("set/images/val/e.png")
        self.check_refused(["pack", "set"], "splits", "set/images/train")

    def test_shares_are_of_the_upright_image(self):
        self.save("set/images/a.jpg", self.noise(30, 40), 6)
        self.write("set/labels/a.txt", "0 0.25 0.25 0.5 0.5\n")
        self.packed("set", "--max-side", 20)
        self.check_array("boxes", [[0, 0, 0, 7.5, 10, 0]])

    def test_the_usual_names_files(self):
        self.photos("set/train/images/a.png")
        self.write("set/train/labels/a.txt", "1 0.5 0.5 0.5 0.5\n")
        names = ["men's shoe", "café, #2"]
        for file, text in [
            ("data.yaml", "nc: 2\nnames: ['men''s shoe', # a\n  \"caf\\xE9, #2\",\n]\nval: x\n"),
            ("data.yaml", "# names: no\nnames:\n  1: 'café, #2'\n\n  0: men's shoe  # b\n"),
            ("train/set.yml", 'names:\n- men\'s shoe\n- "café, #2"\nroboflow:\n  names: 3\n'),
            ("data.yaml", "names: {0: men's shoe, '1': 'café, #2'}\n"),
            ("train/labels/classes.txt", "\r\n".join(names)),
            ("train/obj.names", "\n".join(names) + "\n"),
        ]:
            self.write(f"set/{file}", text)
            self.assertEqual(self.json("pack", "set/train")["classes"], names, text)
            self.place(f"set/{file}").unlink()
        self.write("set/data.yaml", "nc: 2\nnames: [a, b\n")
        self.check_refused(["pack", "set/train"], "data.yaml, line 3")

    def test_names_are_read_as_pyyaml_wrote_them(self):
        self.photos("set/images/a.png")
        self.write("set/labels/a.txt", ROW)
        names = [f"traffic light {i}" for i in range(12)] + ["no", "7", "a: b", "é\t", "x " * 60]
        for flow in (None, True, False):
            for given in (names, dict(enumerate(names))):
                settings = {"labels": given, "names": given, "nc": len(names)}  # An alias.
                self.write("set/data.yaml", yaml.safe_dump(settings, default_flow_style=flow))
                self.check_box("set", classes=names)

    def test_no_file_that_was_read_can_be_the_output(self):
        self.photos("set/images/a.png")
        files = {"labels/a.txt": ROW, "data.yaml": "names: [cat, dog]", "hyp.yaml": "lr0: 0.01"}
        for name, text in files.items():
            self.write(f"set/{name}", text)
        self.write("set/train.txt", "images/a.png")
        for source in ("set", "set/train.txt"):
            for name, text in files.items():
                self.check_refused(["pack", source, "-o", f"set/{name}"], name)
                self.assertEqual(self.place(f"set/{name}").read_text(), text)

    def test_ids_may_have_gaps(self):
        self.photos("set/images/a.png")
        self.write("set/data.yaml", "names:\n  90: dog\n  1: cat\n")
        self.write("set/labels/a.txt", "90 0.5 0.5 0.5 0.2\n")
        self.check_box("set")
        self.check_refused(["pack", "set", "--classes", "set/data.yaml"], "gaps")
        self.write("set/labels/a.txt", "2 0.5 0.5 0.5 0.2\n")
        self.check_refused(["pack", "set"], "class 2")

    def test_a_yaml_that_lies_elsewhere_can_be_named(self):
        self.photos("set/images/a.png")
        self.write("set/labels/a.txt", "1 0.5 0.5 0.5 0.2 0.45 0.45 0.55 0.6\n")
        self.write("set/train.txt", "images/a.png\n")
        self.write("cfg/pose.yaml", "path: ../elsewhere\nkpt_shape: [2, 2]\nnames: [cat, dog]\n")
        for source in ("set", "set/train.txt"):
            self.check_refused(["pack", source], "a.txt", "two ways")
            self.check_box(source, "--yolo-yaml", "cfg/pose.yaml")
            self.check_box(source, "--classes", "cfg/pose.yaml", "--yolo-rows", "boxes")
        self.check_refused(["pack", "set", "--yolo-yaml", "cfg/gone.yaml"], "gone.yaml")
        self.photos("plain/a.png")
        self.check_refused(["pack", "plain", "--yolo-yaml", "cfg/pose.yaml"], "no label files")

    def test_what_follows_a_box_or_a_polygon_is_not_taken_for_a_point(self):
        self.photos("set/images/a.png")
        square, triangle = ".25 .4 .75 .4 .75 .6 .25 .6", ".25 .4 .75 .4 .5 .6"
        poses = [".3 .5 2 .6 .5 1", "0 0 0 .6 .5 2"]
        tails = [[".9", ".3"], ["1", "12"], [".9 1", ".8 2"], [".9 1", ".3"], poses]
        cases = [[f".5 .5 .5 .2 {tail}" for tail in pair] for pair in tails]
        cases += [[square + one, triangle + other] for one, other in (("", ""), (" .9 1", " .8 2"))]
        cases += [[square + " .9", triangle + " .8"], [square, square], ["0,5 0,5 0,5 0,2"] * 2]
        for rows in cases:
            self.write("set/labels/a.txt", "".join(f"1 {row}\n" for row in rows))
            self.packed("set")
            np.testing.assert_allclose(
                self.array("boxes"), [[0, 10, 12, 30, 18, 1]] * 2, 1e-5, 0, err_msg=str(rows)
            )

    def test_rows_that_read_in_two_ways_are_refused(self):
        self.photos("set/images/a.png")
        self.write("set/data.yaml", "names: [cat, dog]\n")
        for tail, polygon in (".9 1", [20, 6, 36, 30]), (".3 .5 .6 .5", [12, 6, 24, 15]):
            self.write("set/labels/a.txt", f"1 .5 .5 .5 .2 {tail}\n")
            self.check_refused(["pack", "set"], "a.txt", "two ways", "polygons")
            self.check_box("set", "--yolo-rows", "boxes")
            self.packed("set", "--yolo-rows", "polygons")
            self.check_array("boxes", [[0, *polygon, 1]])

    def test_an_unrelated_yaml_does_not_make_keypoints_of_a_polygon(self):
        self.photos("set/images/a.png")
        self.write("set/labels/a.txt", "1 .25 .4 .75 .4 .75 .6 .25 .6\n")
        self.write("set/pets.yaml", "names: [cat, dog]\n")
        for text in ("", "path: ../tigers\nnames: [tiger]\n", "names: [cat, dog]\n"):
            self.write("set/other.yaml", f"kpt_shape: [2, 2]\n{text}")
            self.check_box("set")
        self.place("set/other.yaml").write_text("path: ../tigers\nnames: [tiger, lion]\n")
        self.place("set/pets.yaml").rename(self.place("set/labels/pets.yaml"))  # Looked at later.
        self.check_box("set")

    def test_boxes_that_would_not_be_read_are_refused(self):
        dota = "imagesource:x\ngsd:0.1\n6.5 4.2 14 4 14 6 6 6 cat 0\n"
        for root, image, side, text, sources in [
            ("dota", "images/a.jpg", "labelTxt/a.txt", dota, ["", "images"]),
            ("other", "photos/a.jpg", "boxes/a.txt", ROW, [""]),
        ]:
            self.photos(f"{root}/{image}")
            self.write(f"{root}/{side}", text)
            self.write(f"{root}/list.txt", image)
            for source in sources + ["list.txt"] * (root != "other"):
                self.check_refused(["pack", f"{root}/{source}"], side)
            self.json("pack", f"{root}/list.txt", "--no-boxes")
        self.check_refused(["pack", "dota", "--no-boxes"], "labelTxt", "not like classes")

    def test_label_files_are_found_after_any_number_of_other_files(self):
        self.photos("set/z/z.jpg")
        for number in range(20_100):
            (self.folder / f"set/{number}.{'txt' if number < 40 else 'md'}").write_text("words")
        self.write("set/z/z.txt", "1 0,5 0,5 0,5 0,2\n")
        self.check_box("set", classes=[])

    def test_keypoints_are_not_taken_for_a_polygon(self):
        self.photos("set/images/a.png")
        self.write("set/labels/a.txt", "0 0.5 0.5 0.5 0.2 0.1 0.1\n")
        self.write("set/data.yaml", "kpt_shape: [1, 2]\nnames: [hand]\n")
        self.packed("set")
        self.check_array("boxes", [[0, 10, 12, 30, 18, 0]])

    def test_all_faults_are_listed_at_once(self):
        self.photos("set/images/a.png", "set/images/b.png")
        self.write("set/classes.txt", "cat\n")
        self.write("set/labels/a.txt", "0 12 8 5 5\n0 .5 .5 .1\n1 .5 .5 .1 .1\ncat 0 0 0 0\n")
        self.write("set/labels/lost.txt", "0 .5 .5 .1 .1\n")
        words = [
            "a.txt, line 1: 12",
            "line 2: there are 4",
            "line 3: class 1",
            "line 4",
            "lost.txt",
        ]
        self.check_refused(["pack", "set"], *words)
        self.assertEqual(self.json("pack", "set/images", "--no-boxes")["samples"], 2)

    def check_box(self, *arguments, label=1, classes=("cat", "dog")):
        self.assertEqual(self.packed(*arguments)["classes"], list(classes))
        self.check_array("boxes", [[0, 10, 12, 30, 18, label]])

    def test_a_class_list_renumbers_boxes_by_name(self):
        self.photos("set/images/a.png")
        self.write("set/labels/a.txt", ROW)
        self.write("mine.txt", "dog\nant\ncat\n")
        command, mine = ["set", "--classes", "mine.txt"], ["dog", "ant", "cat"]
        self.check_box(*command, label=1, classes=mine)
        self.write("set/data.yaml", "names: [cat, dog]\n")
        self.check_box(*command, label=0, classes=mine)
        self.write("set/data.yaml", "names: [cat, fox]\n")
        self.check_refused(["pack", *command], "a.txt", '"fox"', "class list")
        self.write("set/classes.txt", "bee\nfly\n")
        self.check_refused(["pack", "set"], "different classes")
        self.check_box(*command, label=1, classes=mine)

    def test_labels_are_found_at_any_depth_and_in_a_split_that_is_spelt_otherwise(self):
        self.photos("images/val/a.png", "images/train/seq1/a.png", "images/test/a.png")
        self.write("labels/valid/a.txt", ROW)
        self.write("labels/train/seq1/a.txt", ROW)
        self.write("labels/classes.txt", "cat\ndog\n")
        self.check_box("images/val")
        self.check_box("images/train/seq1")
        self.assertEqual(self.json("pack", "images/test")["classes"], [])
        for stray in ("labels/holdout/a.txt", "labels/a.txt"):
            self.write(stray, ROW)
            self.check_refused(["pack", "images/test"], stray, "labels/test", "--no-boxes")
            self.place(stray).unlink()

    def test_a_list_of_images_has_their_boxes(self):
        self.photos("set/images/train/a.png", "set/images/train/b.png")
        self.write("set/labels/train/a.txt", ROW)
        self.write("set/data.yaml", "train: train.txt\nnames: [cat, dog]\n")
        for start in ("./", "data/", f"{self.folder}/set/", "/content/pets/"):
            self.write("set/train.txt", f"{start}images/train/a.png\n{start}images/train/b.png\n")
            self.check_box("set/train.txt")
        self.write("set/train.txt", "images/train/a.png\n")
        self.assertEqual(self.json("pack", "set/train.txt", "--no-boxes")["classes"], [])
        self.check_refused(["pack", "set/data.yaml"], "YOLO", "images/train")

    def test_label_files_may_lie_beside_their_images(self):
        self.photos("set/obj_train_data/a.jpg", "set/obj_train_data/b.jpg")
        self.write("set/obj_train_data/a.txt", ROW)
        self.write("set/obj.names", "cat\ndog\n")
        self.write("set/train.txt", "data/obj_train_data/a.jpg\ndata/obj_train_data/b.jpg\n")
        for source in ("set", "set/obj_train_data", "set/train.txt"):
            self.check_box(source)
        self.write("set/obj_train_data/a.txt", "1 0.5 0.5 0.5 0.2 9.7\n")
        self.check_refused(["pack", "set"], "a.txt, line 1: there are 6")
        self.photos("set/obj_valid_data/c.jpg")
        self.check_refused(["pack", "set"], "splits", "set/obj_train_data")

    def test_captions_are_no_labels_and_class_folders_are_not_lost(self):
        self.photos("pets/cat/a.jpg", "pets/dog/b.jpg")
        self.write("pets/cat/a.txt", "2 cats on 1 mat\n")
        self.write("pets/dog/b.txt", "")
        self.write("list.txt", "pets/cat/a.jpg\npets/dog/b.jpg\n")
        for source in ("pets", "pets/cat", "pets/dog", "list.txt"):
            self.packed(source)
            self.assertFalse(self.place("out/boxes.npy").exists())
        self.write("pets/dog/b.txt", ROW)
        self.check_refused(["pack", "pets"], "may be classes", "--no-boxes")
        self.assertEqual(self.json("pack", "pets", "--no-boxes")["classes"], ["cat", "dog"])
