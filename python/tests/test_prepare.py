import gzip
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
from PIL import Image
from support import (
    FASHION_TEST,
    PHOTOS,
    Case,
    encoded,
    needs,
    needs_fashion,
    noise,
    program,
    script,
)

import millrace

PIXELS = noise(4)
ROCKET = PHOTOS / "space/rocket.jpg"


class Files(Case):
    def test_a_folder_is_prepared_once_and_shared_with_the_program(self):
        data = millrace.prepare(PHOTOS, size=(20, 30), cache=self.folder)
        self.assertEqual((len(data), data.classes), (6, ["everyday", "space"]))
        self.assertEqual((data.report.decoded, data[0][0].shape), (6, (20, 30, 3)))
        packed = program("pack", PHOTOS, "--size", "30x20", "--cache", self.folder)
        self.assertEqual((packed["path"], packed["decoded"]), (str(data.path), 0))

    def test_a_sample_is_what_pillow_decodes(self):
        sample = millrace.prepare(PHOTOS)[-1]
        self.assertEqual((sample[1], sample["name"]), (1, "space/rocket.jpg"))
        self.assertNear(sample[0], np.asarray(Image.open(ROCKET)), 1)

    def test_a_manifest_keeps_its_columns(self):
        manifest = self.folder / "list.csv"
        manifest.write_bytes(b"\xef\xbb\xbfpath,label,weight\r\nspace/rocket.jpg,up,0.5\r\n")
        data = millrace.prepare(manifest, root=PHOTOS, min_side=8)
        self.assertEqual((data.classes, data[0]["weight"]), (["up"], 0.5))
        self.assertSame(next(iter(millrace.Loader(data))).field("weight"), [0.5])
        with self.assertRaisesRegex(ValueError, "replace the input"):
            millrace.prepare(manifest, root=PHOTOS, output=manifest)

    def test_masks_and_coco_boxes_come_along(self):
        for name in ("images", "masks"):
            (self.folder / name).mkdir()
        (self.folder / "images/a.png").write_bytes(encoded(PIXELS[0]))
        (self.folder / "masks/a.png").write_bytes(encoded(PIXELS[1, :, :, 0]))
        data = millrace.prepare(self.folder / "images", masks=self.folder / "masks")
        self.assertSame(data[0][1], PIXELS[1, :, :, 0])
        coco = {
            "images": [{"id": 1, "file_name": "a.png", "width": 16, "height": 12}],
            "annotations": [{"id": 1, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4]}],
            "categories": [{"id": 3, "name": "cat"}],
        }
        (self.folder / "coco.json").write_text(json.dumps(coco))
        data = millrace.prepare(self.folder / "coco.json", root=self.folder / "images")
        self.assertEqual((data[0]["boxes"].tolist(), data.classes), ([[1, 2, 4, 6]], ["cat"]))

    def test_bad_images_are_listed_or_skipped(self):
        shutil.copy(ROCKET, self.folder / os.fsdecode(b"caf\xe9.jpg"))
        (self.folder / "cut.jpg").write_bytes(ROCKET.read_bytes()[:2000])
        with self.assertRaisesRegex(millrace.BadImagesError, "cut.jpg") as caught:
            millrace.prepare(self.folder)
        data = millrace.prepare(self.folder, on_bad="skip")
        self.assertEqual(data.report.skipped, caught.exception.files)
        self.assertEqual([os.fsencode(each["name"]) for each in data], [b"caf\xe9.jpg"])

    def test_errors_name_options_as_keywords(self):
        shutil.copy(ROCKET, self.folder)
        (self.folder / "cut.jpg").write_bytes(b"cut")
        self.assertRaisesRegex(ValueError, 'with on_bad="skip"', millrace.prepare, self.folder)
        data = millrace.prepare(PIXELS)
        for source, options, words in [
            (PHOTOS, {"root": "."}, "`root` cannot be used with a folder"),
            (PHOTOS, {"yolo": False, "yolo_rows": "boxes"}, "with yolo=False"),
            ("a.JSON", {"encoding": "cp1251"}, "`encoding` cannot be used with COCO"),
            ("a.csv", {"still": "depth"}, "`still` cannot be used with a manifest"),
            (data, {"masks": "."}, "`masks` cannot be used with a dataset"),
            ([data.path], {"label_column": "a"}, "`label_column` cannot be used with a dataset"),
        ]:
            self.assertRaisesRegex(ValueError, words, millrace.prepare, source, **options)

    def test_what_is_missing_or_wrong_is_an_exception(self):
        for call in (millrace.open, millrace.prepare):
            self.assertRaisesRegex(FileNotFoundError, "absent", call, self.folder / "absent")
            self.assertRaises(TypeError, call, 3)
        self.assertRaises(ValueError, millrace.open, ROCKET)
        self.assertRaises(ValueError, millrace.open, [])

    def test_an_output_opens_again_and_is_not_written_over_by_its_own_conversion(self):
        path = self.folder / "out.mill"
        millrace.prepare(PIXELS, output=path)
        for options in ({}, {"storage": "streamed"}):
            self.assertSame([image for image, _ in millrace.open(path, **options)], PIXELS)
        self.assertEqual(len(millrace.prepare([path, path], size=2)), 8)
        with self.assertRaisesRegex(ValueError, "replace the input"):
            millrace.prepare(millrace.open(path)[:2], output=path)

    def test_views_of_a_dataset(self):
        data = millrace.prepare(zip(PIXELS, range(4), strict=True))
        self.assertEqual([label for _, label in data[::-2] + data.subset([0, 0])], [3, 1, 0, 0])
        self.assertRaises(IndexError, data.__getitem__, 4)
        self.assertRaises(ValueError, data.subset, [-1])

    def test_a_long_chain_of_views_is_read_in_order(self):
        data = millrace.prepare(zip(PIXELS, range(4), strict=True))
        ones, draws = [data[n : n + 1] for n in range(4)], np.random.default_rng(0)
        chain, labels = data, [0, 1, 2, 3]
        for label in draws.integers(0, 4, 3000).tolist():
            if label % 2:
                chain, labels = chain + ones[label], [*labels, label]
            else:
                chain, labels = ones[label] + chain, [label, *labels]
        self.assertLess(chain._view.depth, 20)
        for _ in range(1500):
            chain, labels = chain[1:], labels[1:]
        self.assertEqual([label for _, label in chain], labels)
        with self.assertRaisesRegex(ValueError, "nest over 2000 deep"):
            for _ in range(1100):
                data = (data + ones[0])[1:]

    def test_a_regrouped_view_takes_the_saved_state_of_the_nested_one(self):
        data = millrace.prepare(PIXELS)
        view, nested = data, data._source
        for _ in range(6):
            view, nested = view + data, nested.followed_by(data._source)
        saved = millrace.Loader(millrace.Dataset(nested)).state_dict()
        self.assertEqual(millrace.Loader(view).state_dict(), saved)

    def test_class_names_that_are_not_utf8_can_be_passed_back(self):
        name = os.fsdecode(b"caf\xe9")
        for folder in (name, "tea"):
            (self.folder / folder).mkdir()
            shutil.copy(ROCKET, self.folder / folder)
        data = millrace.prepare(self.folder)
        for source in (self.folder, data, [(PIXELS[0], name)]):
            again = millrace.prepare(source, classes=data.classes[::-1])
            self.assertEqual((again.classes, again[0][1]), (["tea", name], 1))

    def test_an_encoding_may_have_pythons_name(self):
        manifest = self.folder / "list.csv"
        western = ["latin-1", "latin", "mac_roman", "utf-8-sig", "utf_16_le", "iso8859_15", "u8"]
        others = {"euc_kr": "고양이", "sjis": "猫", "koi8_r": "кот", "iso2022_jp": "猫"}
        for encoding, label in (dict.fromkeys(western, "café") | others).items():
            manifest.write_text(f"path,label\nspace/rocket.jpg,{label}\n", encoding)
            data = millrace.prepare(manifest, root=PHOTOS, encoding=encoding)
            self.assertEqual(data.classes, [label], encoding)

    @needs_fashion
    def test_mnist_opens_in_place(self):
        last = np.frombuffer(gzip.decompress(FASHION_TEST.read_bytes())[-784:], np.uint8)
        data = millrace.open(FASHION_TEST)
        self.assertEqual(len(data), 10000)
        self.assertSame(data[-1][0], last.reshape(28, 28, 1))

    def test_progress_can_be_a_function(self):
        calls = []
        millrace.prepare(PHOTOS, cache=self.folder, progress=lambda *now: calls.append(now))
        self.assertEqual(calls[-1][1], calls[-1][2])


class Samples(Case):
    def test_every_form_of_an_image_gives_its_pixels(self):
        (self.folder / "a.png").write_bytes(encoded(PIXELS[0]))
        forms = [PIXELS[0], np.asfortranarray(PIXELS[0]), PIXELS[0].transpose(2, 0, 1)]
        forms += [Image.fromarray(PIXELS[0]).convert("RGBA"), self.folder / "a.png"]
        forms += [encoded(PIXELS[0], "WEBP", lossless=True), encoded(PIXELS[0], "TIFF")]
        self.assertSame([image for image, _ in millrace.prepare(forms)], [PIXELS[0]] * len(forms))

    @needs("torch")
    def test_a_torch_dataset_is_read_on_the_callers_thread(self):
        import torch

        threads = set()

        class Endless(torch.utils.data.Dataset):
            classes = ("a", "b")

            def __len__(self):
                return 600

            def __getitem__(self, index):
                threads.add(threading.current_thread())
                return torch.tensor(PIXELS[index % 4]).permute(2, 0, 1), torch.tensor(index % 2)

        data = millrace.prepare(Endless())
        self.assertEqual((len(data), data.classes, data[599][1]), (600, ["a", "b"], 1))
        self.assertSame(data[599][0], PIXELS[3])
        self.assertEqual(threads, {threading.current_thread()})

    def test_a_generator_may_reuse_its_buffer(self):
        def frames(buffer):
            for each in PIXELS:
                buffer[:] = each
                yield buffer

        self.assertSame([image for image, _ in millrace.prepare(frames(PIXELS[0] * 0))], PIXELS)

    def test_a_change_is_never_served_stale(self):
        changed = PIXELS.copy()
        changed[3, 0, 0, 0] ^= 1
        self.assertEqual(millrace.prepare(PIXELS).path, millrace.prepare(list(PIXELS)).path)
        self.assertSame(millrace.prepare(changed)[3][0], changed[3])
        for label in (0, 1):
            self.assertEqual(millrace.prepare([(PIXELS[0], label)])[0][1], label)

    def test_a_known_key_spares_the_reading(self):
        first = millrace.prepare(PIXELS, key="v1")
        rest = iter(PIXELS)
        self.assertEqual(millrace.prepare(rest, key="v1").path, first.path)
        self.assertEqual(len(list(rest)), 3)
        self.assertEqual(len(millrace.prepare(PIXELS[:2], key="v2")), 2)
        with self.assertRaisesRegex(ValueError, "stands for 4 samples, not 3"):
            millrace.prepare(PIXELS[:3], key="v1")

    def test_a_target_is_known_by_torchvisions_type_and_never_silently_left_behind(self):
        def typed(name, values):
            return np.asarray(values).view(type(name, (np.ndarray,), {}))

        boxes = typed("BoundingBoxes", [[1, 2, 4, 5]])
        target = {"bboxes": boxes, "labels": [3], "seg": typed("Mask", PIXELS[1, :, :, 0])}
        data = millrace.prepare([(PIXELS[0], target)])
        (batch,) = millrace.Loader(data, [millrace.transforms.RandomHorizontalFlip(1)])
        self.assertSame(batch.boxes, [[0, 12, 2, 15, 5]])
        self.assertSame(batch.masks[0], PIXELS[1, :, ::-1, 0])
        self.assertSame(millrace.prepare([(PIXELS[0], boxes)])[0]["boxes"], [[1, 2, 4, 5]])
        for wrong in {"bbox": [[1, 2, 3, 3]]}, {"keypoints": [[1, 2]]}, {"a": boxes, "b": boxes}:
            with self.assertRaisesRegex(ValueError, "follows? the image"):
                millrace.prepare([(PIXELS[0], wrong)])

    def test_a_dict_keeps_all_its_fields(self):
        mask = np.arange(12 * 16).reshape(12, 16) * 100
        target = {
            "boxes": [[1, 2, 3, 4]],
            "labels": [7],
            "masks": mask[None],
            "note": "é",
            "id": 2**40,
        }
        empty = {**target, "boxes": [], "labels": []}
        first, second = millrace.prepare([(PIXELS[0], target), (PIXELS[1], empty)])
        self.assertSame(first["mask"], mask)
        self.assertEqual(
            (first["boxes"].tolist(), first["box_labels"].tolist()), ([[1, 2, 3, 4]], [7])
        )
        self.assertEqual(
            (second["boxes"].shape, second["note"], second["id"]), ((0, 4), "é", 2**40)
        )

    def test_a_palette_mask_keeps_its_indices(self):
        mask = Image.fromarray(PIXELS[1, :, :, 0] % 21)
        mask.putpalette(bytes(reversed(range(63))))
        self.assertSame(millrace.prepare([(PIXELS[0], mask)])[0][1], PIXELS[1, :, :, 0] % 21)

    def test_labels_may_be_names_reals_or_vectors(self):
        self.assertEqual(millrace.prepare([(PIXELS[0], "b")], classes=["a", "b"])[0][1], 1)
        for labels in ([0.5, 2], np.eye(2, dtype=np.float32), [[0, 1], [1, 1]]):
            data = millrace.prepare(zip(PIXELS[:2], labels, strict=True))
            ((_, loaded),) = millrace.Loader(data, shuffle=False)
            self.assertIsInstance(loaded, np.ndarray)
            self.assertSame(loaded, labels)
        ragged = [(PIXELS[0], [1]), (PIXELS[1], [2, 3])]
        self.assertRaisesRegex(ValueError, "sample 1.*label_column", millrace.prepare, ragged)
        self.assertSame(millrace.prepare(ragged, label_column="none")[1]["other_label"], [2, 3])

    def test_a_mask_may_be_a_path(self):
        image, mask = self.folder / "a.png", self.folder / "mask.PNG"
        image.write_bytes(encoded(PIXELS[0]))
        mask.write_bytes(encoded(indices := PIXELS[1, :, :, 0]))
        targets = [mask, str(mask), {"masks": str(mask)}, {"mask_path": mask}]
        for target in [*targets, {"label": str(mask)}, {"masks": indices.tolist()}]:
            self.assertSame(millrace.prepare([(str(image), target)])[0]["mask"], indices)

    def test_one_index_pads_all_masks_whatever_their_values(self):
        samples = [(PIXELS[0], np.full((12, 16), index)) for index in (3, 300)]
        padded = {"size": 16, "fit": "pad"}
        for given, options, fill in [
            (samples, {}, 65535),
            (samples, padded, 65535),
            (samples[:1], padded, 255),
            (samples, {**padded, "mask_fill": 0}, 0),
            (samples, {**padded, "mask_fill": 999}, 999),
        ]:
            data = millrace.prepare(given, **options)
            (batch,) = millrace.Loader(data, [millrace.transforms.Pad(1)])
            self.assertEqual((set(batch.masks.flat) - {3, 300}, data.mask_fill), ({fill}, fill))
        late = samples[:1] * 40 + samples[1:]
        self.assertRaisesRegex(ValueError, "mask_fill", millrace.prepare, late, **padded)

    def test_a_null_image_or_a_missing_file_is_a_bad_image(self):
        absent = self.folder / "absent.png"
        images = [None, PIXELS[0], absent, {"bytes": None, "path": None}, PIXELS[1]]
        samples = list(zip(images, range(5), strict=True))
        with self.assertRaisesRegex(millrace.BadImagesError, "absent.png") as caught:
            millrace.prepare(samples)
        data = millrace.prepare(samples, on_bad="skip")
        self.assertEqual([label for _, label in data], [1, 4])
        self.assertEqual(data.report.skipped, caught.exception.files)
        self.assertEqual([name for name, _ in data.report.skipped], [f"sample {n}" for n in "023"])

    def test_a_wrong_sample_is_named(self):
        good = (PIXELS[0], 0)
        for sample, kind, words in [
            ((PIXELS[0] / 255, 0), TypeError, "uint8, not float64"),
            ((PIXELS, 0), ValueError, "height, width"),
            ((None, 0), millrace.BadImagesError, "null"),
            ((PIXELS[0], 0.5), TypeError, "integer"),
            ((PIXELS[0], "cat"), ValueError, "classes"),
            (PIXELS[0], ValueError, "the first sample has"),
            ((b"no image", 0), millrace.BadImagesError, ""),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, f"sample 1.*{words}"):
                millrace.prepare([good, sample])
        self.assertRaisesRegex(ValueError, "no samples", millrace.prepare, [])
        self.assertRaisesRegex(ValueError, "one image", millrace.prepare, PIXELS[0])
        self.assertRaisesRegex(
            ValueError, "1 classes", millrace.prepare, [(PIXELS[0], 1)], classes=["a"]
        )

    def test_the_iterables_own_exception_passes_through_and_leaves_no_file(self):
        with self.assertRaises(ZeroDivisionError):
            samples = ((PIXELS[0], 1 // (900 - n)) for n in range(999))
            millrace.prepare(samples, output=self.folder / "out.mill")
        self.assertEqual(list(self.folder.iterdir()), [])

    @needs("pyarrow")
    def test_hugging_faces_parquet_keeps_its_jpeg_bytes_and_class_names(self):
        import pyarrow
        from pyarrow import parquet

        rows = [
            {"img": {"bytes": encoded(each, "JPEG"), "path": None}, "label": 1} for each in PIXELS
        ]
        notes = {"info": {"features": {"label": {"names": ["cat", "dog"], "_type": "ClassLabel"}}}}
        table = pyarrow.Table.from_pylist(rows, metadata={"huggingface": json.dumps(notes)})
        path = self.folder / "train.parquet"
        parquet.write_table(table, path, row_group_size=3)
        for source in (path, [path], table, parquet.ParquetFile(path)):
            data = millrace.prepare(source)
            stored = [data.read(index, decode=False)["image"] for index in range(len(data))]
            self.assertEqual(stored, [row["img"]["bytes"] for row in rows])
            self.assertEqual(data.classes, ["cat", "dog"])


class Outputs(Case):
    def assertSpares(self, file, source, words="replace the input", **options):
        before = file.read_bytes()
        with self.assertRaisesRegex(ValueError, words):
            millrace.prepare(source, output=file, **options)
        self.assertEqual(file.read_bytes(), before)

    def test_a_file_that_a_sample_names_is_spared(self):
        file = self.folder / "a.png"
        file.write_bytes(encoded(PIXELS[0, :, :, 0]))
        with Image.open(file) as opened:
            for late in (file, str(file), {"bytes": None, "path": str(file)}, opened):
                self.assertSpares(file, [PIXELS[0]] * 300 + [late])
        self.assertSpares(file, [(PIXELS[0], file)])
        millrace.prepare([PIXELS[0], file], key="listed")
        self.assertSpares(file, [PIXELS[0], file], key="listed")

    @needs("pyarrow")
    def test_a_parquet_file_is_spared_even_if_its_key_is_known(self):
        import pyarrow
        from pyarrow import dataset, parquet

        file = self.folder / "a.parquet"
        parquet.write_table(pyarrow.table({"image": [encoded(PIXELS[0])]}), file)
        millrace.prepare(file, key="spared")
        filtered = dataset.dataset(file).filter(dataset.field("image").is_valid())
        for source in (file, [file, file], dataset.dataset(file), filtered):
            self.assertSpares(file, source)
        self.assertSpares(file, file, key="spared")

    def test_every_file_of_a_yolo_dataset_is_spared(self):
        files = {
            "set/images/a.png": encoded(PIXELS[0]),
            "set/labels/a.txt": b"0 .5 .5 .5 .5 .1 .1 .2 .2\n",
            "elsewhere/data.yaml": b"names: [cat]\n",
        }
        for name, contents in files.items():
            (self.folder / name).parent.mkdir(parents=True)
            (self.folder / name).write_bytes(contents)
        options = {"yolo_yaml": self.folder / "elsewhere/data.yaml", "yolo_rows": "boxes"}
        for name in files:
            self.assertSpares(self.folder / name, self.folder / "set", **options)
        data = millrace.prepare(self.folder / "set", **options)
        self.assertEqual((data.classes, data[0]["boxes"].tolist()), (["cat"], [[4, 3, 12, 9]]))

    def test_a_dataset_is_spared_after_a_change_of_folder(self):
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.folder)
        made = millrace.prepare(PIXELS, output="a.mill")
        opened = millrace.open("a.mill")
        os.chdir("/")
        for data in (made, opened, millrace.prepare(PIXELS) + opened[1:]):
            self.assertSpares(self.folder / "a.mill", data, size=4)

    def test_a_stale_key_is_refused_before_the_output_is_replaced(self):
        millrace.prepare(PIXELS, key="stale")
        file = millrace.prepare(PIXELS[:1], output=self.folder / "a.mill").path
        self.assertSpares(file, PIXELS[:3], "stands for 4 samples, not 3", key="stale")


@needs("pyarrow")
class Tables(Case):
    def shard(self, name, classes=("cat", "dog"), **columns):
        import pyarrow
        from pyarrow import parquet

        notes = json.dumps({"info": {"features": {"label": {"names": classes}}}})
        columns = {"image": [encoded(each) for each in PIXELS[:2]], "label": [0, 1], **columns}
        parquet.write_table(
            pyarrow.table(columns, metadata={"huggingface": notes}), self.folder / name
        )
        return self.folder / name

    def test_shards_must_name_the_same_classes(self):
        shards = [self.shard("a.parquet"), self.shard("b.parquet")]
        self.assertEqual(millrace.prepare(shards).classes, ["cat", "dog"])
        shards.append(self.shard("c.parquet", ["dog", "cat"]))
        self.assertRaisesRegex(ValueError, "a.parquet and .*c.parquet", millrace.prepare, shards)

    def test_shards_must_have_the_same_columns(self):
        shards = [self.shard("a.parquet"), self.shard("b.parquet", caption=["x", "y"])]
        for given in (shards, shards[::-1]):
            with self.assertRaisesRegex(ValueError, "b.parquet has the column 'caption'"):
                millrace.prepare(given)
        self.assertEqual(len(millrace.prepare(shards, columns=["image", "label"])), 4)
        shards[0] = self.shard("a.parquet", caption=[None, None])
        self.assertEqual([each["caption"] for each in millrace.prepare(shards)], ["", "", "x", "y"])

    def test_a_dataset_of_pyarrows_keeps_its_filter(self):
        from pyarrow import dataset

        dogs = dataset.dataset(self.shard("a.parquet")).filter(dataset.field("label") == 1)
        self.assertEqual([label for _, label in millrace.prepare(dogs)], [1])

    def test_a_null_first_image_hides_no_column(self):
        photos = [None, {"bytes": encoded(PIXELS[0]), "path": None}]
        path = self.shard("a.parquet", photo=photos)
        data = millrace.prepare(path, columns=["photo", "label"], on_bad="skip")
        self.assertEqual((len(data), data[0][1], len(data.report.skipped)), (1, 1, 1))

    def test_a_list_of_class_labels_keeps_its_numbers_and_names(self):
        import pyarrow

        one = {"names": ["cat", "dog"], "_type": "ClassLabel"}
        for feature in ([one], {"feature": one, "_type": "List"}):
            notes = {"huggingface": json.dumps({"info": {"features": {"labels": feature}}})}
            columns = {"image": [encoded(PIXELS[0])] * 3, "labels": [[], [1, 0], [1]]}
            data = millrace.prepare(pyarrow.table(columns, metadata=notes))
            self.assertEqual([label.tolist() for _, label in data], columns["labels"])
            self.assertEqual(data.classes, ["cat", "dog"])

    def test_a_row_group_is_not_held_whole(self):
        import pyarrow
        from pyarrow import parquet

        path, image = self.folder / "a.parquet", encoded(PIXELS[0], "JPEG")
        rows = pyarrow.table({"image": [image + os.urandom(2000) for _ in range(16000)]})
        parquet.write_table(rows, path)
        source = f"import pyarrow.dataset\nmillrace.prepare(path := {str(path)!r})\n"
        source += "millrace.prepare(pyarrow.dataset.dataset(path))\n"
        most = subprocess.check_output(
            script(source + "print(pyarrow.default_memory_pool().max_memory())")
        )
        self.assertLess(int(most), rows.nbytes / 2)

    def test_null_text_is_empty_and_a_null_real_is_nan(self):
        data = millrace.prepare(
            self.shard("a.parquet", a=[None, "x"], b=["y", None], c=[None, 0.5])
        )
        self.assertEqual([each["a"] + each["b"] for each in data], ["y", "x"])
        self.assertSame([each["c"] for each in data], [np.nan, 0.5])

    def test_columns_can_be_chosen(self):
        from pyarrow import parquet

        path = self.shard("a.parquet", age=[3, None])
        self.assertRaisesRegex(TypeError, 'sample 1: "age".*columns', millrace.prepare, path)
        for source in (path, parquet.read_table(path), parquet.ParquetFile(path)):
            data = millrace.prepare(source, columns=["image", "label"])
            self.assertEqual(list(data.fields), ["image", "label"])
        self.assertRaisesRegex(ValueError, "no column 'x'", millrace.prepare, path, columns=["x"])
        self.assertRaisesRegex(ValueError, "columns", millrace.prepare, PIXELS, columns=["image"])
