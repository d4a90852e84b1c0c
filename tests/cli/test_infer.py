import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx_cases import cases_using_only
from program import ROOT, Path, ProgramTest

OPERATORS = [
    "Add", "AveragePool", "BatchNormalization", "Cast", "Clip", "Concat", "Constant", "Conv",
    "Dropout", "Flatten", "Gather", "Gemm", "GlobalAveragePool", "HardSigmoid", "HardSwish",
    "Identity", "LeakyRelu", "MatMul", "MaxPool", "Mul", "ReduceMean", "Relu", "Reshape", "Shape",
    "Sigmoid", "Softmax", "Squeeze", "Unsqueeze",
]  # fmt: skip

# The variants that are refused: a part of the case's name, and the words of the refusal.
REFUSED = {
    "Conv3d": "3-D window",
    "pool_3d": "3-D window",
    "Pool3d": "3-D window",
    "training": "training_mode",
    "mask": "output 1",
    "argmax": "output 1",
    "transposeA": "transA",
    "gemm_all_attributes": "transA",
    "matmul_3d": "3 dimensions",
    "matmul_4d": "4 dimensions",
    "test_cast": "type ",
}
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")
node = helper.make_node


def floats(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def model_of(nodes, shape, outputs=("y",), opset=13, **constants):
    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "test", [floats("x", shape)], map(floats, outputs), tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def with_one_input(case):
    """The case's model with all inputs but the first as constants, and integer outputs cast."""
    graph = case.model.graph
    graph.initializer.extend(numpy_helper.from_array(case.values[n], n) for n in case.inputs[1:])
    if not case.inputs:
        graph.input.append(floats("unused", [1]))
    if graph.node[0].op_type == "Shape":
        graph.node.append(node("Cast", [graph.output[0].name], ["cast"], to=TensorProto.FLOAT))
        graph.output[0].CopyFrom(floats("cast"))
    return case.model, case.values[case.inputs[0]] if case.inputs else np.float32([0])


class Infer(ProgramTest):
    def flags(self, model, x):
        (self.folder / "m.onnx").write_bytes(model.SerializeToString())
        np.save(self.folder / "x.npy", np.float32(x))
        return ["infer", "m.onnx", "--input", "x.npy", "-o", "y.npy"]

    def infer(self, model, x, *flags):
        report = self.json(*self.flags(model, x), *flags)
        return np.load(self.folder / "y.npy"), report

    def test_float32_conformance_cases_pass_or_are_refused_by_name(self):
        passed = set()
        for case in cases_using_only(OPERATORS):
            if case.inputs and case.values[case.inputs[0]].dtype != np.float32:
                continue
            refusal = next((words for part, words in REFUSED.items() if part in case.name), None)
            with self.subTest(case.name):
                if refusal:
                    self.check_refused(self.flags(*with_one_input(case)), refusal)
                    continue
                output = self.infer(*with_one_input(case))[0]
                self.assertEqual(output.shape, case.outputs[0].shape)
                np.testing.assert_allclose(output, case.outputs[0], rtol=1e-4, atol=1e-5)
                passed |= {each.op_type for each in case.model.graph.node}
        self.assertEqual(passed, set(OPERATORS))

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
        self.assertIn("90.0%  sparse  Conv", self.output(*self.flags(model, x), "--profile")[0])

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

    def test_everything_unsupported_is_listed_at_once_with_node_names(self):
        nodes = [
            node("Erf", ["x"], ["a"], name="first"),
            node("Relu", ["a"], ["b"], name="second", novelty=1),
            node("MatMul", ["b", "b"], ["c"], name="third"),
            node("Relu", ["c"], ["d"], name="fourth", domain="com.example"),
            node("Add", ["d", "half"], ["y"]),
        ]
        self.check_refused(
            self.flags(model_of(nodes, [2, 2], opset=99, half=np.float16([1])), np.ones((2, 2))),
            "m.onnx",
            "opset 99",
            '"first" (Erf): the operator',
            '"second" (Relu): attribute novelty',
            '"third" (MatMul): weights computed from the input',
            '"fourth" (Relu): the operator of domain com.example',
            '"half": type float16',
        )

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
        self.check_refused(["infer", "m.onnx"], "--input or --data", status=2)
        self.check_refused(["infer", "m.onnx", "--input", "x.npy"], "m.onnx", "No such file")
