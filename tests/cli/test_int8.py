import unittest
import warnings

import numpy as np
from onnx import helper
from onnx_models import ModelTest, floats, model_of, node, steps_of
from program import ROOT
from quantized_models import Quantized, Value, windows

FASHION = "/usr/share/datasets/fashion-mnist/"


def in_float32(report):
    return [each["operation"] for each in report["layers"] if each["precision"] == "float32"]


class QuantizedFiles(ModelTest):
    def check(self, built, *outputs):
        _, report = self.infer(built.model(*outputs), built.input.array)
        for number, output in enumerate(outputs):
            self.assertGreater(len(np.unique(output.array)), 3)
            np.testing.assert_array_equal(self.written(number), output.array)
        return report

    def test_a_residual_block_is_fused_and_rounds_where_the_file_does(self):
        for levels in np.uint8, np.int8:
            q = Quantized((2, 12, 9, 11), levels)
            x = q.rounded(q.input, 1 / 16, 100)
            # With no level below 0, the rounding is all that is left of a ReLU.
            y = q.rounded(q.conv(q.rounded(q.conv(x, 20), 1 / 16, 0), 12), 1 / 16, 30)
            y = q.op("Add", [y, x], y.array + x.array)
            y = q.rounded(q.op("Relu", [y], np.maximum(y.array, 0)), 1 / 8, 7)
            report = self.check(q, y)
            steps = ["QuantizeLinear", "Conv", "Conv+Add+Relu", "DequantizeLinear"]
            self.assertEqual(steps_of(report), steps)
            self.assertEqual([each["kernel"] for each in report["layers"][1:3]], ["sparse"] * 2)

    def test_unpruned_layers_run_channels_last_and_round_where_the_file_does(self):
        for levels in np.uint8, np.int8:
            q = Quantized((2, 3, 7, 8), levels)
            x = q.rounded(q.conv(q.rounded(q.input, 1 / 16, 100), 126, zeros=0), 1 / 16, 120)
            x = q.rounded(q.pool("MaxPool", x, 3, 2, 1), 1 / 16, 120)
            y = q.rounded(q.conv(x, 64, 1, zeros=0), 1 / 4, 0)
            y = q.rounded(q.conv(y, 126, 1, zeros=0), 1, 130)
            y = q.rounded(q.op("Add", [y, x], y.array + x.array), 1 / 2, 90)
            mean = q.op("GlobalAveragePool", [y], y.array.mean((2, 3), keepdims=True))
            mean = q.op("Flatten", [q.rounded(mean, 1 / 2, 90)], None)
            mean = q.rounded(Value(mean.name, y.array.mean((2, 3))), 1 / 2, 90)
            w, b = q.weights((126, 62), 1, zeros=0), q.bias(62)
            z = q.rounded(q.op("MatMul", [mean, w], mean.array @ w.array), 4)
            z = q.rounded(q.op("Add", [b, z], z.array + b.array), 2)
            report = self.check(q, y, z)
            self.assertLessEqual({"Conv+Add", "MatMul+Add"}, set(steps_of(report)))
            layouts = [each["layout"] for each in report["layers"] if each["layout"]]
            self.assertEqual(layouts, ["NHWC"] * 4)

    def test_bytes_stay_bytes_through_pools_sums_joins_resizing_and_tables(self):
        for levels in np.uint8, np.int8:
            q = Quantized((2, 6, 16, 136), levels)
            x = q.rounded(q.conv(q.rounded(q.input, 1 / 16), 8), 1 / 16)
            gate = q.op("HardSigmoid", [x], np.clip(x.array / 4 + 0.5, 0, 1), alpha=0.25)
            gate = q.rounded(gate, 1 / 256, 0)
            x = q.rounded(q.op("Mul", [x, gate], x.array * gate.array), 1 / 32, 20)
            a = q.rounded(q.pool("MaxPool", x, 3, 2, 1), 1 / 32, 20)
            b = q.rounded(q.pool("AveragePool", x, 2, 2), 1 / 64, 40)
            y = q.rounded(q.op("Add", [a, b], a.array + b.array), 1 / 16, 10)
            scales = [Value("", None), q.constant(np.float32([1, 1, 2, 2]))]
            y = q.op("Resize", [y, *scales], y.array.repeat(2, 2).repeat(2, 3))
            y = q.rounded(y, 1 / 16, 10)
            y = q.op("Concat", [x, y], np.concatenate([x.array, y.array], 1), axis=1)
            y = q.rounded(y, 1 / 16, 10)
            z = q.rounded(q.pool("MaxPool", y, 4, 3), 1 / 16, 10)
            mean = q.op("GlobalAveragePool", [b], b.array.mean((2, 3), keepdims=True))
            report = self.check(q, y, z, q.rounded(mean, 1 / 128, 0))
            self.assertEqual(in_float32(report), ["QuantizeLinear"] + ["DequantizeLinear"] * 3)
            self.assertEqual(steps_of(report)[1], "Conv+Lookup")

    def test_bytes_are_interpolated_in_one_step(self):
        def doubled(array, axis):
            places = np.arange(2 * array.shape[axis]) / 2 - 0.25
            old = np.arange(array.shape[axis])
            return np.apply_along_axis(lambda line: np.interp(places, old, line), axis, array)

        for levels, shape, axes in (
            (np.uint8, (2, 3, 9, 21), (2, 3)),
            (np.int8, (2, 3, 4, 3), (2, 3)),
            (np.uint8, (1, 6, 7, 3), (1, 2)),
        ):
            q = Quantized(shape, levels)
            x = q.rounded(q.input, 1 / 16, 100)
            scales = q.constant(np.float32([1 + (axis in axes) for axis in range(4)]))
            y = doubled(doubled(x.array, axes[0]), axes[1])
            y = q.op("Resize", [x, Value("", None), scales], y, mode="linear")
            report = self.check(q, q.rounded(y, 1 / 32, 120))
            self.assertEqual(steps_of(report), ["QuantizeLinear", "Resize", "DequantizeLinear"])
            self.assertNotIn("Resize", in_float32(report))

    def test_two_activations_are_multiplied_as_bytes_whatever_their_layouts_and_zero_points(self):
        for levels, shape, zeros in (
            (np.uint8, (2, 3, 37, 21), (100, 131)),
            (np.int8, (1, 2, 9, 147), (128, 90)),
            (np.uint8, (1, 1, 197, 133), (0, 255)),
        ):
            q = Quantized(shape, levels)
            a, b = (q.rounded(q.input, 1 / 16, zero) for zero in zeros)
            turned = q.op("Transpose", [b], b.array.swapaxes(2, 3), perm=[0, 1, 3, 2])
            halved = q.op("Div", [turned, q.constant(np.float32(2))], turned.array / 2)
            halved = q.rounded(halved, 1 / 32, zeros[1])
            first = q.op("Slice", [a, *map(q.constant, np.int64([[0], [1], [1]]))], a.array[:, :1])
            outputs = [
                q.rounded(q.op("MatMul", [x, y], x.array @ y.array), 1 / 2, 200)
                for x, y in ((a, halved), (halved, a), (turned, first), (first, turned))
            ]
            outputs.append(q.op("MatMul", [a, halved], a.array @ halved.array))
            self.assertFalse({"MatMul", "Div"} & set(in_float32(self.check(q, *outputs))))

    def test_bytes_are_transposed_in_squares_and_at_their_edges(self):
        for shape in (2, 16, 16), (1, 37, 130), (3, 70, 15):
            q = Quantized(shape)
            x = q.rounded(q.input, 1 / 16, 100)
            turned = q.op("Transpose", [x], x.array.swapaxes(1, 2), perm=[0, 2, 1])
            flat = q.op("Flatten", [turned], turned.array.reshape(shape[0], -1))
            report = self.check(q, flat)
            self.assertEqual(steps_of(report), ["QuantizeLinear", "Copy", "DequantizeLinear"])

    def test_a_value_that_is_rounded_anew_for_each_reader_is_rounded_once(self):
        q = Quantized((1, 4, 5, 6))
        y = q.conv(q.rounded(q.input, 1 / 16), 4)
        outputs = [q.conv(q.rounded(y, 1 / 16), 3) for _ in range(2)]
        self.assertEqual(steps_of(self.check(q, *outputs)), ["QuantizeLinear"] + ["Conv"] * 3)

    def test_a_linear_layer_takes_its_later_bias_and_other_operators_run_in_float32(self):
        q = Quantized((1, 40, 24))
        x, w, b = q.rounded(q.input, 1 / 16), q.weights((24, 10), 1), q.bias(10)
        y = q.rounded(q.op("MatMul", [x, w], x.array @ w.array), 1 / 16)
        y = q.rounded(q.op("Add", [b, y], y.array + b.array), 1 / 8)
        report = self.check(q, q.op("ReduceMax", [y], y.array.max(2, keepdims=True), axes=[2]))
        self.assertIn("MatMul+Add", steps_of(report))
        self.assertEqual(in_float32(report)[-1], "ReduceMax")
        self.assertNotIn("MatMul+Add", in_float32(report))

    def test_a_transposed_convolution_and_pruning_keep_a_layer_in_int8(self):
        q = Quantized((1, 7, 5, 6))
        x, w = q.rounded(q.input, 1 / 16), q.weights((7, 3, 2, 2), 1, zeros=0)
        y = np.einsum("nchw,coij->nohiwj", x.array, w.array).reshape(1, 3, 10, 12)
        y = q.rounded(q.op("ConvTranspose", [x, w], y, strides=[2, 2]), 1 / 8)
        self.assertNotIn("ConvTranspose", in_float32(self.check(q, y)))
        _, report = self.infer(q.model(y), q.input.array, "--prune", 0.5)
        self.assertEqual(report["layers"][1]["precision"], "int8")
        self.assertEqual(report["layers"][1]["sparsity"], 0.5)

    def test_weights_of_uint8_with_any_zero_points_are_exact_on_each_kernel(self):
        q = Quantized((1, 16, 7, 9))
        x = q.rounded(q.input, 1 / 16, 90)
        outputs = []
        for groups, zeros in (1, 0), (1, 0.9), (2, 0), (16, 0):
            shape = (16, 16 // groups, 3, 3)
            zero = np.array([0, 255, 128, 3, *q.random.integers(0, 256, 12)]).reshape(16, 1, 1, 1)
            is_pruned = q.random.random(shape) < zeros
            levels = np.where(is_pruned, zero, q.random.integers(0, 256, shape))
            levels[:, 0, 0, :2] = 0, 255
            parts = [np.uint8(levels), np.full(16, 1 / 64, np.float32), np.uint8(zero.ravel())]
            w = q.op("DequantizeLinear", map(q.constant, parts), (levels - zero) / 64, axis=0)
            under = windows(x.array, 3, 1, 1).reshape(groups, -1, 7, 9, 3, 3)
            y = np.einsum("gchwij,gocij->gohw", under, w.array.reshape(groups, -1, *shape[1:]))
            y = y.reshape(1, 16, 7, 9)
            outputs.append(q.op("Conv", [x, w], y, pads=[1] * 4, group=groups))
        layers = [each for each in self.check(q, *outputs)["layers"] if each["kernel"]]
        self.assertEqual([each["precision"] for each in layers], ["int8"] * 4)
        self.assertEqual([each["kernel"] for each in layers[:3]], ["dense", "sparse", "dense"])

    def test_onnx_runtimes_own_operators_mean_what_they_stand_for(self):
        q = Quantized((2, 4, 4, 4))
        fine, coarse = q.coding(1 / 16, 128), q.coding(1 / 8, 90)

        def op(kind, inputs, array, **attributes):
            array = q.snapped(array, 1 / 8, 90)
            return q.op(kind, inputs, array, domain="com.microsoft", **attributes)

        x = q.op("QuantizeLinear", [q.input, *fine], q.input.array)
        a = op(
            "QLinearLeakyRelu", [x, *fine, *coarse], np.maximum(x.array, x.array / 4), alpha=0.25
        )
        b = op("QLinearAdd", [x, *fine, a, *coarse, *coarse], x.array + a.array)
        c = op("QLinearMul", [x, *fine, b, *coarse, *coarse], x.array * b.array)
        joined = np.concatenate([x.array, c.array], 1)
        d = op("QLinearConcat", [*coarse, x, *fine, c, *coarse], joined, axis=1)
        mean = d.array.mean((2, 3))
        e = op("QLinearGlobalAveragePool", [d, *coarse, *coarse], mean, channels_last=0)
        e = q.op("Flatten", [e], e.array)
        w, bias = q.random.integers(-128, 128, (6, 8)), q.random.integers(-999, 999, 6)
        parts = map(q.constant, [np.int8(w), np.float32(1 / 64), np.int8(0), np.int32(bias)])
        product = e.array @ w.T / 64 + bias / 512
        y = op("QGemm", [e, *coarse, *parts, *coarse], product, transB=1)
        model = q.model(q.op("DequantizeLinear", [y, *coarse], None))
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        np.testing.assert_array_equal(self.infer(model, q.input.array)[0], y.array)

    def test_argmax_takes_bytes_and_arithmetic_does_not(self):
        q = Quantized((5, 30), np.int8)
        x = q.op("QuantizeLinear", [q.input, *q.coding(1 / 16, 128)], None)
        model = q.model(q.op("ArgMax", [x], None, axis=1, keepdims=0))
        model.graph.output[0].type.tensor_type.elem_type = 7
        np.testing.assert_array_equal(self.infer(model, q.input.array)[0], q.input.array.argmax(1))
        doubled = q.model(q.op("Add", [x, x], None))
        self.check_refused(self.flags(doubled, q.input.array), "Add", "8-bit integers")

    def test_wrong_scales_and_overflow_are_errors_that_name_the_layer(self):
        for wrong in 0, -1, np.nan, np.inf:
            for which in "c0", "c3", "c7":  # The input's, the weights' and the output's.
                q = Quantized((1, 2, 4, 4))
                layer = q.conv(q.rounded(q.input, 1 / 16), 2)
                y = q.rounded(layer, 1 / 16)
                q.constants[which] = np.full_like(q.constants[which], wrong)
                self.check_refused(self.flags(q.model(y), q.input.array), layer.name, "scale")
        q = Quantized((1, 70000))
        parts = map(q.constant, [np.full((70000, 1), 127, np.int8), np.float32(1)])
        y = q.op("MatMul", [q.rounded(q.input, 1, 0), q.op("DequantizeLinear", parts, None)], None)
        self.check_refused(self.flags(q.model(y), q.input.array), y.name, "overflow")

    def test_a_model_that_pytorch_quantised_gives_pytorchs_result(self):
        try:
            import torch
            from torch.ao import quantization
        except ImportError:
            raise unittest.SkipTest("python3-torch is not installed") from None
        torch.manual_seed(0)
        torch.backends.quantized.engine = "qnnpack"
        nn = torch.nn
        layers = [nn.Conv2d(3, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(200, 6)]
        model = quantization.QuantWrapper(nn.Sequential(*layers)).eval()
        model.qconfig = quantization.get_default_qconfig("qnnpack")
        x = torch.randn(4, 3, 12, 12)
        with warnings.catch_warnings(action="ignore"):
            quantization.prepare(model, inplace=True)(x)
            torch.onnx.export(
                quantization.convert(model, inplace=True),
                x,
                self.folder / "m.onnx",
                opset_version=13,
            )
        np.save(self.folder / "x.npy", x.numpy())
        report = self.json("infer", "m.onnx", "--input", "x.npy", "-o", "y.npy")
        self.assertEqual(in_float32(report), ["QuantizeLinear", "DequantizeLinear", "Copy"])
        np.testing.assert_allclose(self.written(0), model(x), atol=1.01 * model.module[4].scale)


class Quantizing(ModelTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(0)
        nodes = [node("Conv", ["x", "w"], ["y"], "only")]
        self.model = model_of(nodes, [2, 3, 8, 8], w=np.float32(random.normal(size=(4, 3, 3, 3))))
        self.x = random.uniform(-2, 2, (2, 3, 8, 8))
        np.save(self.folder / "typical.npy", np.float32(random.normal(size=(21, 3, 8, 8))))

    def test_int8_is_used_only_when_asked_for_and_is_compared_with_float32(self):
        exact, report = self.infer(self.model, self.x)
        # The layout, and so whether the output is copied, depends on the CPU.
        self.assertIn(in_float32(report), (["Conv"], ["Conv", "Copy"]))
        for typical, most in ("typical.npy", 0.03), (ROOT / "examples/data", 0.5):
            near, report = self.infer(self.model, self.x, "--int8", "--calibrate", typical)
            self.assertEqual(in_float32(report), ["QuantizeLinear"])
            change = abs(near - exact).max() / abs(exact).max()
            self.assertAlmostEqual(report["largest_change"], change, 5)
            self.assertTrue(0 < change < most, change)

    def check_near(self, model, x):
        exact, _ = self.infer(model, x)
        near, report = self.infer(model, x, "--int8", "--calibrate", "x.npy")
        self.assertTrue(0 < abs(near - exact).max() < 0.03 * abs(exact).max())
        return report

    def test_what_is_dropped_before_a_layer_takes_no_levels_and_other_readers_keep_floats(self):
        random = np.random.default_rng(1)
        x = random.normal(size=(50, 9))
        x[:, 8] = random.integers(0, 1000, 50)
        nodes = [
            node("Identity", ["x"], ["all"]),
            node("Split", ["all", "parts"], ["features", "id"], axis=1),
            node("MatMul", ["features", "w"], ["product"]),
            node("Cast", ["id"], ["row"], to=7),
            node("Gather", ["table", "row"], ["found"]),
            node("Add", ["product", "found"], ["y"]),
        ]
        w, table = np.float32(random.normal(size=(8, 4))), np.float32(random.normal(size=1000))
        self.check_near(model_of(nodes, x.shape, parts=[8, 1], w=w, table=table), x)

        nodes = [
            node("Pad", ["x", "pads", "lowest"], ["padded"]),
            node("MaxPool", ["padded"], ["pooled"], kernel_shape=[2, 2]),
            node("Conv", ["pooled", "w"], ["y"]),
        ]
        border = {"pads": [0, 0, 1, 1] * 2, "lowest": np.float32(-np.inf)}
        w = np.float32(random.normal(size=(4, 3, 3, 3)))
        self.check_near(model_of(nodes, self.x.shape, w=w, **border), self.x)

    def test_an_interpolation_between_layers_works_on_bytes(self):
        nodes = [
            node("Conv", ["x", "w"], ["small"]),
            node("Resize", ["small", "", "scales"], ["large"], mode="linear"),
            node("Conv", ["large", "v"], ["y"]),
        ]
        random = np.random.default_rng(2)
        w, v = (np.float32(random.normal(size=(4, inputs, 3, 3))) for inputs in (3, 4))
        model = model_of(nodes, self.x.shape, w=w, v=v, scales=np.float32([1, 1, 2, 2]))
        self.assertEqual(in_float32(self.check_near(model, self.x)), ["QuantizeLinear"])

    def test_several_inputs_are_cut_into_batches_together(self):
        self.model.graph.input.append(floats("z", [2, 4, 6, 6]))
        self.model.graph.node.append(node("Add", ["y", "z"], ["sum"]))
        self.model.graph.output[0].name = "sum"
        np.save(self.folder / "z.npy", np.ones((2, 4, 6, 6), np.float32))
        np.save(self.folder / "many.npy", np.ones((21, 4, 6, 6), np.float32))
        flags = [each.replace("x.npy", "x=x.npy") for each in self.flags(self.model, self.x)]
        flags += ["--input", "z=z.npy", "--int8", "--calibrate", "x=typical.npy", "z=many.npy"]
        self.assertTrue(0 < self.json(*flags)["largest_change"] < 0.03)

    def test_calibration_data_is_needed_and_never_overwritten(self):
        flags = self.flags(self.model, self.x)
        self.check_refused([*flags, "--int8"], "--calibrate", status=2)
        np.save(self.folder / "none.npy", np.zeros((0, 3, 8, 8), np.float32))
        self.check_refused([*flags, "--int8", "--calibrate", "none.npy"], '"only"', "calibration")
        flags[-1] = "typical.npy"
        self.check_refused([*flags, "--int8", "--calibrate", "typical.npy"], "typical.npy")

    def test_the_pruned_fashion_mnist_model_keeps_its_answers_and_its_zeros(self):
        flags = ["infer", ROOT / "examples/models/fashion_mnist.onnx"]
        flags += ["--data", FASHION + "t10k-images-idx3-ubyte.gz"]
        if not (ROOT / FASHION).exists():
            self.skipTest("dataset-fashion-mnist is not installed")
        before = self.json(*flags)
        after = self.json(*flags, "--int8", "--calibrate", FASHION + "train-images-idx3-ubyte.gz")
        self.assertGreater(after["accuracy"], before["accuracy"] - 0.005)
        self.assertGreater(after["agreement"], 0.98)
        shares = [
            [x["sparsity"] for x in each["layers"] if x["kernel"]] for each in (before, after)
        ]
        self.assertTrue(all(old <= new for old, new in zip(*shares, strict=True)))
