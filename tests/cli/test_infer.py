import numpy as np
import onnx
from onnx import TensorProto, helper
from onnx_models import ModelTest, floats, model_of, node
from PIL import Image
from program import ROOT, Path

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")


class Infer(ModelTest):
    def test_a_mask_that_is_still_attached_is_folded_and_runs_sparse(self):
        random = np.random.default_rng(0)
        weights = np.float32(random.uniform(-1, 1, (8, 50, 1, 1)))
        mask = np.arange(400).reshape(weights.shape) % 10 == 0
        nodes = [
            node("Cast", ["mask"], ["factors"], to=TensorProto.FLOAT),
            node("Mul", ["factors", "weights"], ["pruned"]),
            node("Conv", ["x", "pruned"], ["y"], name="layer"),
        ]
        x = random.uniform(-1, 1, (2, 50, 6, 6))
        model = model_of(nodes, ["n", 50, 6, 6], weights=weights, mask=mask)
        output, report = self.infer(model, x, "--profile")
        expected = np.einsum("nchw,oc->nohw", x, (weights * mask)[:, :, 0, 0])
        np.testing.assert_allclose(output, expected, atol=1e-5)
        (layer,) = report["layers"]
        self.assertEqual((layer["name"], layer["kernel"], layer["share"]), ("layer", "sparse", 1))
        self.assertAlmostEqual(layer["sparsity"], 0.9)
        self.assertEqual((layer["input_sparsity"], layer["layout"]), (0, "NCHW"))
        table = self.output(*self.flags(model, x), "--profile")[0]
        self.assertIn("90.0%   0.0%  sparse        NCHW    float32    Conv", table)

    def test_a_reshape_by_the_batch_with_unsorted_nodes_and_two_outputs(self):
        nodes = [
            node("Shape", ["x"], ["shape"]),
            node("Gather", ["shape", "zero"], ["batch"]),
            node("Unsqueeze", ["batch"], ["list"], axes=[0]),
            node("Concat", ["list", "rest"], ["wanted"], axis=0),
            node("Cast", ["wanted"], ["cast"], to=TensorProto.INT64),
            node("Reshape", ["x", "cast"], ["y"]),
            node("ReduceMean", ["x"], ["z"], axes=[0, 2], keepdims=0),
        ]
        model = model_of(nodes[::-1], ["n", 2, 3], "yz", 11, zero=np.int32(0), rest=np.int32([-1]))
        for batch in (1, 5):
            x = np.arange(batch * 6).reshape(batch, 2, 3)
            np.testing.assert_array_equal(self.infer(model, x)[0], x.reshape(batch, 6))
            np.testing.assert_allclose(np.load(self.folder / "y.1.npy"), x.mean((0, 2)), rtol=1e-6)

    def test_what_is_unsupported_is_listed_once_for_each_operator_with_a_count(self):
        nodes = [
            *(node("Det", ["x"], [f"d{i}"], name=f"det{i}") for i in range(50)),
            node("Relu", ["d0"], ["b"], name="second", novelty=1),
            node("Conv", ["b", "b"], ["c"], name="third"),
            node("Softplus", ["c"], ["d"], name="fourth", domain="com.example"),
            node("Add", ["d", "odd"], ["y"]),
        ]
        flags = self.flags(model_of(nodes, [2, 2], opset=99, odd=np.uint16([1])), np.ones((2, 2)))
        self.check_refused(
            flags,
            "m.onnx: it uses what Millrace does not support:\n"
            '  Conv (1 node, "third"): input 1 computed from the network\'s input\n'
            '  Det (50 nodes, such as "det0"): the operator\n'
            '  Relu (1 node, "second"): attribute novelty\n'
            '  Softplus (1 node, "fourth"): the operator of domain com.example\n'
            "  opset 99: export or convert it to one from 7 to 29\n"
            '  type uint16 (1 tensor, "odd"): it cannot be read',
        )

    def test_a_graph_ends_at_the_tensors_that_the_error_names(self):
        branch = helper.make_graph(
            [node("Relu", ["boxes"], ["kept"])], "branch", [], [floats("kept")]
        )
        nodes = [
            node("MatMul", ["x", "w"], ["logits"]),
            node("Sigmoid", ["logits"], ["scores"]),
            node("MatMul", ["x", "w"], ["boxes"]),
            node("ArgMax", ["scores"], ["best"], axis=1),
            node("Greater", ["scores", "limit"], ["good"]),
            node("NonZero", ["good"], ["where"]),
            node("Add", ["where", "best"], ["y"]),
            node("If", ["flag"], ["z"], then_branch=branch, else_branch=branch),
        ]
        model = model_of(nodes, [1, 2], "yz", w=np.float32([[1, 2], [3, 4]]), limit=np.float32(0.9))
        model.graph.input.append(helper.make_tensor_value_info("flag", TensorProto.BOOL, []))
        flags = self.flags(model, [[1, 0]])
        self.check_refused(
            flags, "NonZero", "If", 'give --until the tensors to end at: "scores", "boxes"'
        )
        report = self.json(*flags, "--until", "boxes", "--until", "best", "--until", "good")
        self.assertEqual(report["outputs"], ["boxes", "best", "good"])
        found = [self.written(number) for number in range(3)]
        self.assertEqual([each.tolist() for each in found], [[[1, 2]], [[1]], [[False, False]]])
        self.assertEqual([each.dtype for each in found], [np.float32, np.int64, bool])
        self.check_refused([*flags, "--until", "absent"], 'no tensor "absent"')

    def test_opsets_below_7_are_refused(self):
        model = model_of([node("Relu", ["x"], ["y"])], [1], opset=6)
        self.check_refused(self.flags(model, [1]), "opset 6", "from 7 to 29")

    def test_several_inputs_go_by_name_and_outputs_keep_their_types(self):
        nodes = [node("Gather", ["x", "at"], ["y"]), node("ArgMax", ["y"], ["best"], keepdims=0)]
        model = model_of(nodes, [3])
        model.graph.input.append(helper.make_tensor_value_info("at", TensorProto.INT64, ["n"]))
        model.graph.output.append(helper.make_tensor_value_info("best", TensorProto.INT64, []))
        unnamed = self.flags(model, [5, 7, 6])
        self.check_refused(unnamed, "NAME=X.npy", "x, at")
        flags = ["infer", "m.onnx", "--input", "at=at.npy", "--input", "x=x.npy", "-o", "y.npy"]
        np.save(self.folder / "at.npy", [0, -1, 0, 1])
        self.json(*flags)
        self.assertEqual(self.written(0).tolist(), [5, 6, 5, 7])
        self.assertEqual((self.written(1).dtype, self.written(1)), (np.int64, 3))
        np.save(self.folder / "at.npy", [3])
        self.check_refused(flags, "no index 3 among 3")

    def test_folded_constants_have_a_limit_on_their_sum(self):
        nodes = [node("ConstantOfShape", ["size"], ["big"]), node("Add", ["x", "big"], ["y"])]
        flags = self.flags(model_of(nodes, [1], size=[2**29 + 1]), [0])
        self.check_refused(flags, "max_folded_bytes")

    def test_a_model_and_its_weights_may_be_links_into_one_other_folder(self):
        model = model_of([node("Add", ["x", "w"], ["y"])], [2], w=np.float32([0, 0]))
        onnx.external_data_helper.set_external_data(model.graph.initializer[0], "w.bin")
        model.graph.initializer[0].ClearField("raw_data")
        flags = self.flags(model, [10, 20])
        for name in "blobs", "snapshot":
            (self.folder / name).mkdir()
        (self.folder / "m.onnx").rename(self.folder / "blobs/1")
        (self.folder / "blobs/2").write_bytes(np.float32([1, 2]).tobytes())
        (self.folder / "snapshot/m.onnx").symlink_to("../blobs/1")
        (self.folder / "snapshot/w.bin").symlink_to("../blobs/2")
        self.json("infer", "snapshot/m.onnx", *flags[2:])
        self.assertEqual(self.written(0).tolist(), [11, 22])

    def colour_photos(self):
        """A model with a batch of 2 that scores red, green and blue, and three photos."""
        nodes = [node("GlobalAveragePool", ["x"], ["z"]), node("Flatten", ["z"], ["y"])]
        self.save(model_of(nodes, [2, 3, 7, 7]))
        (self.folder / "names.txt").write_text("red, crimson\ngreen\nblue\n")
        (self.folder / "photos").mkdir()
        for colour in "blue", "lime", "red":
            Image.new("RGB", (30, 20), colour).save(self.folder / f"photos/{colour}.png")
        return ["infer", "m.onnx", "--classes", "names.txt", "--data"]

    def test_photos_get_class_names_and_probabilities_in_a_fixed_batch(self):
        flags = self.colour_photos()
        report = self.json(*flags, "photos", "--top", 2)
        found = [(each["name"], each["top"][0]["class"]) for each in report["predictions"]]
        self.assertEqual(
            found, [("blue.png", "blue"), ("lime.png", "green"), ("red.png", "red, crimson")]
        )
        logits = (np.array([1, 0, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        expected = np.sort(np.exp(logits) / np.exp(logits).sum())[:0:-1]
        scores = [each["score"] for each in report["predictions"][2]["top"]]
        np.testing.assert_allclose(scores, expected, rtol=1e-4)
        text = self.output(*flags, "photos/lime.png", "--filter", "bicubic")[0]
        self.assertRegex(text, r"Preprocessing: .*8x8, bicubic.*0\.485.*\n.*lime.png\n.*%  green")

    def test_channels_last_and_uint8_models_get_the_photo_as_they_take_it(self):
        pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
        Image.fromarray(pixels).save(self.folder / "a.png")
        flags = ["infer", "m.onnx", "--data", "a.png", "-o", "y.npy"]
        for kind, divisor in (TensorProto.FLOAT, 255), (TensorProto.UINT8, 1):
            for shape, axes, whole in (
                (["n", "h", "w", 3], (0, 1, 2), (1, 224, 224, 3)),
                ([2, 5, 7, 3], (0, 1, 2), (1, 5, 7, 3)),
                (["n", 3, 5, 7], (2, 0, 1), (1, 3, 5, 7)),
            ):
                model = model_of([node("Cast", ["x"], ["y"], to=TensorProto.FLOAT)], shape)
                model.graph.input[0].type.tensor_type.elem_type = kind
                self.save(model)
                self.json(*flags)
                self.assertEqual(self.written(0).shape, whole)
                self.json(*flags, "--crop", "center:7x5")
                np.testing.assert_allclose(
                    self.written(0)[0], pixels.transpose(axes) / divisor, 1e-6
                )
        self.check_refused([*flags, "--normalize"], "uint8 pixels", "leave out --normalize")

    def test_a_channels_last_model_of_pixels_is_calibrated_on_photos(self):
        self.colour_photos()
        flags = ["infer", "m.onnx", "--data"]
        nodes = [
            node("Cast", ["x"], ["reals"], to=TensorProto.FLOAT),
            node("MatMul", ["reals", "w"], ["mixed"]),
            node("ReduceMean", ["mixed"], ["y"], axes=[1, 2], keepdims=0),
        ]
        model = model_of(nodes, ["n", 7, 7, 3], w=np.eye(3, dtype=np.float32))
        model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
        self.save(model)
        report = self.json(*flags, "photos", "--int8", "--calibrate", "photos", "-o", "y.npy")
        self.assertIn("int8", [layer["precision"] for layer in report["layers"]])
        np.testing.assert_allclose(self.written(0), 255 * np.eye(3)[::-1], atol=3)

    def test_the_users_steps_replace_the_default_ones(self):
        pixels = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
        photo = Image.fromarray(pixels)
        photo.save(self.folder / "a.png")
        self.save(model_of([node("Identity", ["x"], ["y"])], [1, 3, 24, 32]))
        self.json("infer", "m.onnx", "--data", "a.png", "--step", "resize:32x24", "-o", "y.npy")
        expected = np.asarray(photo.resize((32, 24), Image.BILINEAR)).transpose(2, 0, 1)
        np.testing.assert_allclose(self.written(0)[0] * 255, expected, atol=1.01)

    def test_photos_in_folders_that_are_no_classes_still_get_names(self):
        flags = self.colour_photos()
        (self.folder / "all").mkdir()
        (self.folder / "photos").rename(self.folder / "all/holiday")
        report = self.json(*flags, "all", "--top", 1)
        self.assertEqual((len(report["predictions"]), "accuracy" in report), (3, False))
        (self.folder / "all/holiday/cut.png").write_bytes(b"\x89PNG\r\n\x1a\n")
        self.check_refused([*flags, "all", "--top", 1], "cut.png", "cut short")

    def test_pruning_reports_its_zeros_and_how_far_the_answers_move(self):
        random = np.random.default_rng(0)
        weights, x = np.float32(random.normal(size=(50, 8))), random.normal(size=(40, 50))
        model = model_of([node("MatMul", ["x", "w"], ["y"])], [40, 50], w=weights)
        output, report = self.infer(model, x, "--prune", 0.75)
        pruned = x @ np.where(abs(weights) > np.quantile(abs(weights), 0.75), weights, 0)
        np.testing.assert_allclose(output, pruned, atol=1e-4)
        same = np.mean(pruned.argmax(1) == (x @ weights).argmax(1))
        self.assertLess(same, 1)
        self.assertEqual(report["agreement"], same)
        self.assertIn(0.75, [layer["sparsity"] for layer in report["layers"]])

    def test_cyclic_and_inconsistent_models_are_errors(self):
        for words, nodes in {
            "cycle": [node("Add", ["x", "y"], ["a"]), node("Relu", ["a"], ["y"])],
            '"absent"': [node("Relu", ["absent"], ["y"])],
            'output "y"': [node("Relu", ["x"], ["a"])],
            "twice": [node("Relu", ["x"], ["y"]), node("Relu", ["x"], ["y"])],
            "lacks input 1": [node("Add", ["x"], ["y"])],
            "do not broadcast": [node("Add", ["x", "three"], ["y"])],
            "cannot become": [node("Reshape", ["x", "seven"], ["y"])],
            "no axis 7": [node("Softmax", ["x"], ["y"], axis=7)],
            "no index 7": [node("Gather", ["x", "seven"], ["y"])],
            "4 dimensions": [node("Conv", ["x", "three"], ["y"])],
        }.items():
            with self.subTest(words):
                model = model_of(nodes, [2, 2], three=np.float32([1, 2, 3]), seven=[7])
                self.check_refused(self.flags(model, np.ones((2, 2))), "m.onnx", words)

    def test_external_weights_are_read_from_the_models_folder_only(self):
        (self.folder / "sub").mkdir()
        outside = self.cache_home / "outside.bin"
        for path in (self.folder / "sub/w.bin", outside):
            path.write_bytes(np.float32([9, 1, 2]).tobytes())
        (self.folder / "link.bin").symlink_to(outside)

        def stored_at(location, offset=4):
            model = model_of([node("Add", ["x", "w"], ["y"])], [2], w=np.float32([0, 0]))
            tensor = model.graph.initializer[0]
            onnx.external_data_helper.set_external_data(tensor, str(location), offset, 8)
            tensor.ClearField("raw_data")
            return model

        for location in (outside, f"../{self.cache_home.name}/outside.bin", "link.bin"):
            self.check_refused(self.flags(stored_at(location), [0, 0]), "not inside")
        self.check_refused(self.flags(stored_at("sub/w.bin", 8), [0, 0]), "past the end")
        self.check_refused(self.flags(stored_at("absent.bin"), [0, 0]), "absent.bin")
        np.testing.assert_array_equal(self.infer(stored_at("sub/w.bin"), [10, 20])[0], [11, 22])

    def test_the_pruned_model_classifies_fashion_mnist(self):
        if not FASHION_MNIST.exists():
            self.skipTest("dataset-fashion-mnist is not installed")
        model = ROOT / "examples/models/fashion_mnist.onnx"
        report = self.json("infer", model, "--data", FASHION_MNIST, "-o", "y.npy")
        self.assertEqual(np.load(self.folder / "y.npy").shape, (10000, 10))
        self.assertGreaterEqual(report["accuracy"], 0.89)
        # ONNX Runtime's accuracy on the same file; `./run bench network` measures it again.
        self.assertAlmostEqual(report["accuracy"], 0.9171, delta=0.0005)

    def colour_task(self, classes, gain=1.0):
        """A model whose outputs are red, green and blue, and a folder for each of `classes`."""
        nodes = [node("Mul", ["x", "gain"], ["z"]), node("Flatten", ["z"], ["y"])]
        model = model_of(nodes, [1, 3, 1, 1], gain=np.float32([gain]))
        (self.folder / "m.onnx").write_bytes(model.SerializeToString())
        for name, channel in classes.items():
            (self.folder / "set" / name).mkdir(parents=True)
            pixel = bytes(255 * (i == channel) for i in range(3))
            (self.folder / "set" / name / "a.ppm").write_bytes(b"P6 1 1 255\n" + pixel)
        self.output("pack", "set", "-o", "set.mill")
        return ["infer", "m.onnx", "--data", "set.mill"]

    def test_data_that_lacks_a_class_has_no_accuracy_until_the_classes_are_named(self):
        flags = self.colour_task({"b": 1, "c": 2})
        self.check_refused(flags, "2 class names", "3 outputs", "--classes")
        self.assertNotIn("accuracy", self.json(*flags, "-o", "y.npy"))
        (self.folder / "classes.txt").write_text("a\nb\nc\n")
        self.assertEqual(self.json(*flags, "--classes", "classes.txt")["accuracy"], 1)

    def test_numbered_folders_out_of_order_have_no_accuracy_until_the_order_is_given(self):
        flags = self.colour_task({"1": 0, "2": 1, "10": 2})
        self.check_refused(flags, "out of order", "--classes")
        (self.folder / "classes.txt").write_text("1\n2\n10\n")
        self.assertEqual(self.json(*flags, "--classes", "classes.txt")["accuracy"], 1)

    def test_outputs_that_are_nan_have_no_accuracy(self):
        self.check_refused(self.colour_task({"a": 0, "b": 1, "c": 2}, gain=np.nan), "is NaN")

    def test_no_output_replaces_the_model_or_the_input(self):
        model = model_of([node("Relu", ["x"], ["y"]), node("Sigmoid", ["x"], ["z"])], [1], "yz")
        flags = self.flags(model, [-1])[:-1]
        for output in "m.onnx", "./x.npy":
            self.check_refused([*flags, output], "would replace")
        (self.folder / "x.npy").rename(self.folder / "y.1.npy")
        self.check_refused(
            ["infer", "m.onnx", "--input", "y.1.npy", "-o", "y.npy"], "would replace"
        )

    def test_an_input_or_data_is_needed(self):
        self.check_refused(["infer", "m.onnx", "--input", "x.npy"], "m.onnx", "No such file")
        self.save(model_of([node("Relu", ["x"], ["y"])], [1]))
        self.check_refused(["infer", "m.onnx"], "--input or --data", status=2)
