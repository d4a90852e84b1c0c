"""Operators that no conformance case covers, such as those of old opsets, against ONNX Runtime."""

import itertools

import numpy as np
from support import Case, needs

import millrace

X = np.float32(np.random.default_rng(0).normal(size=(2, 4, 7, 10)))
FOUR = np.float32([0.5, 1, 2, 3])


def model_of(nodes, opset, shape, outputs=("y",), **constants):
    """Each node is (operator, "input input", "output output", attributes). The input is "x"."""
    from onnx import TensorProto, helper, numpy_helper

    graph = helper.make_graph(
        [
            helper.make_node(kind, [n.strip("-") for n in ins.split()], outs.split(), **attributes)
            for kind, ins, outs, attributes in nodes
        ],
        "test",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


@needs("onnx", "onnxruntime")
class PeerCase(Case):
    def compare(self, model, inputs, within=1e-5):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        expected = onnxruntime.InferenceSession(model, options).run(None, inputs)
        found = millrace.Network(model, threads=2)(inputs)
        for ours, theirs in zip(found if len(expected) > 1 else [found], expected, strict=True):
            self.assertNear(ours, theirs, within * max(1, abs(theirs).max()))

    def check(self, opset, kind, *inputs, x=X, outputs="y", **attributes):
        """One node on `x` and constants, of which None is left out."""
        constants = {f"c{i}": each for i, each in enumerate(inputs) if each is not None}
        names = " ".join(f"c{i}" if f"c{i}" in constants else "-" for i in range(len(inputs)))
        nodes = [(kind, "x " + names, outputs, attributes)]
        kept = [name for name in outputs.split() if name != "unused"]
        with self.subTest(kind, opset=opset, **attributes):
            self.compare(model_of(nodes, opset, x.shape, kept, **constants), {"x": x})


class OldOpsets(PeerCase):
    def test_operators_that_have_changed_since_keep_their_old_meaning(self):
        weights = np.float32(np.random.default_rng(1).normal(size=(4, 4, 3, 3)))
        window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 1]}
        for opset in range(7, 11):
            for kind in "Add", "Sub", "Mul", "Div", "PRelu":
                self.check(opset, kind, FOUR[:, None, None])
            for kind in "Max", "Min", "Sum", "Mean":
                self.check(opset, kind, X[::-1], X * 2)
            for kind in "Softmax", "LogSoftmax", "Flatten":
                self.check(opset, kind)
                self.check(opset, kind, axis=2)
            for kind in "ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2":
                self.check(opset, kind, axes=[1, 3], keepdims=0)
            for kind in "Conv", "ConvTranspose":
                self.check(opset, kind, weights, FOUR, strides=[2, 1], pads=[1, 0, 1, 2])
            for mode in "constant", "reflect", "edge":
                self.check(opset, "Pad", mode=mode, pads=[0, 0, 1, 2, 0, 0, 3, 0], value=1.5)
            self.check(opset, "MaxPool", **window)
            self.check(opset, "AveragePool", count_include_pad=opset % 2, **window)
            self.check(opset, "BatchNormalization", FOUR, -FOUR, FOUR, FOUR)
            self.check(opset, "InstanceNormalization", FOUR, -FOUR)
            self.check(opset, "Gemm", X[1, 0], X[0, 0, 0, :7], x=X[0, 0], transB=1, beta=0.5)
            self.check(opset, "Clip", min=-0.5)
            self.check(opset, "Dropout", ratio=0.3, outputs="y unused")
            self.check(opset, "Split", axis=3, split=[3, 7], outputs="y z")
            self.check(opset, "Unsqueeze", axes=[0, 3])
            self.check(opset, "Squeeze", x=X[:1, :, :1], axes=[2])
            self.check(opset, "DepthToSpace", blocksize=2)
        for opset in range(7, 10):
            self.check(opset, "Slice", starts=[1, -5], ends=[3, 999], axes=[1, 3])
            self.check(opset, "TopK", k=3, outputs="y unused")
        self.check(10, "Slice", [-1], [0], [3], [-2])
        self.check(10, "TopK", [3], outputs="y unused")
        self.check(10, "MaxPool", ceil_mode=1, dilations=[1, 2], **window)

    def test_old_resizes_pick_the_same_pixels(self):
        for mode, scale in itertools.product(["nearest", "linear"], [1.5, 2, 2.3]):
            self.check(7, "Upsample", mode=mode, scales=[1.0, 1.0, 2.0, scale])
            self.check(9, "Upsample", np.float32([1, 1, 2, scale]), mode=mode)
            for scales in [1, 1, 2, scale], [1, 1, 1 / scale, 0.6], [1, 1, scale, 0.3]:
                self.check(10, "Resize", np.float32(scales), mode=mode)


class Variants(PeerCase):
    def test_a_resize_leaves_axes_of_scale_1_alone(self):
        rule = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
        for mode, down in itertools.product(["nearest", "linear", "cubic"], [1, 2]):
            scales = np.float32([1, 1, down, 1.5])
            self.check(11, "Resize", np.float32([]), scales, mode=mode, **rule)

    def test_qlinear_softmax_goes_by_its_own_opset(self):
        scales = {"s": np.float32(1 / 32), "t": np.float32(1 / 256)}
        zeros = {"middle": np.uint8(128), "zero": np.uint8(0)}
        for own, opset, axis in itertools.product([11, 13], [11, 13], [{}, {"axis": 2}]):
            attributes = {"domain": "com.microsoft", "opset": own, **axis}
            nodes = [
                ("QuantizeLinear", "x s middle", "a", {}),
                ("QLinearSoftmax", "a s middle t zero", "b", attributes),
                ("DequantizeLinear", "b t zero", "y", {}),
            ]
            with self.subTest(own=own, opset=opset, **axis):
                self.compare(model_of(nodes, opset, X.shape, **scales, **zeros), {"x": X}, 1 / 255)

    def test_grid_samples_of_every_mode_and_layout(self):
        random = np.random.default_rng(2)
        grid = np.float32(random.uniform(-3, 3, (2, 5, 9, 2)))
        paddings = ["zeros", "border", "reflection"]
        for mode, padding, corners in itertools.product(
            ["linear", "nearest", "cubic"], paddings, [0, 1]
        ):
            attributes = {"mode": mode, "padding_mode": padding, "align_corners": corners}
            self.check(20, "GridSample", grid, **attributes)
        nodes = [("Transpose", "x", "t", {"perm": [0, 3, 2, 1]}), ("GridSample", "t grid", "y", {})]
        self.compare(model_of(nodes, 16, X.shape, grid=grid), {"x": X})
        wide = np.tile(X, 4)
        flip = {name: np.int64([n]) for name, n in {"back": -1, "end": -99, "axis": 3}.items()}
        nodes[0] = ("Slice", "x back end axis back", "t", {})
        self.compare(
            model_of(nodes, 16, wide.shape, ("y", "t"), grid=grid, **flip), {"x": wide}, 1e-4
        )

    def test_recurrent_layers_with_every_option(self):
        random = np.random.default_rng(3)

        def normal(*shape):
            return np.float32(random.normal(size=shape) / 3)

        directions = {"forward": 1, "reverse": 1, "bidirectional": 2}
        sizes = [(1, 32), (3, 21), (9, 5), (64, 17)]
        for kind, direction, (batch, hidden) in itertools.product(
            ["LSTM", "GRU"], directions, sizes
        ):
            count, is_lstm = directions[direction], kind == "LSTM"
            rows = (3 + is_lstm) * hidden
            weights = [normal(count, rows, 6), normal(count, rows, hidden), normal(count, 2 * rows)]
            states = [normal(count, batch, hidden) for _ in range(1 + is_lstm)]
            peepholes = [normal(count, 3 * hidden)] * is_lstm
            lengths = np.int32(random.integers(0, 6, batch))
            usual = {"x": normal(5, batch, 6) * 3, "hidden_size": hidden, "direction": direction}
            every = {**usual, "outputs": "y h c" if is_lstm else "y h"}
            variant = {"input_forget" if is_lstm else "linear_before_reset": 1}
            activations = {
                "activations": ["HardSigmoid", "LeakyRelu", "Tanh"][: 2 + is_lstm] * count,
                "activation_alpha": [0.3, 0.1] * count,
                "activation_beta": [0.4] * count,
            }
            self.check(7, kind, *weights[:2], **usual)
            self.check(14, kind, *weights, None, *states, *peepholes, clip=0.7, **every)
            self.check(14, kind, *weights, lengths, *states, **variant, **every)
            self.check(14, kind, *weights, **variant, **activations, **every)

    def test_extremes_of_integers_that_floats_cannot_tell_apart(self):
        for kind, axis, last in itertools.product(["ArgMax", "ArgMin"], [1, 3], [0, 1]):
            nodes = [
                ("Cast", "x", "small", {"to": 7}),
                ("Add", "small offset", "large", {}),
                (
                    kind,
                    "large",
                    "index",
                    {"axis": axis, "select_last_index": last, "keepdims": last},
                ),
                ("Cast", "index", "y", {"to": 1}),
            ]
            self.compare(model_of(nodes, 13, X.shape, offset=np.int64(2**40)), {"x": X}, 0)

    def test_normalisations_masks_and_scatters_on_more_than_a_vector(self):
        random = np.random.default_rng(4)
        for size in 3, 5, 11:
            self.check(13, "LRN", size=size, alpha=0.5, beta=0.6, bias=2.0)
        self.check(13, "LRN", size=3, alpha=0.01, beta=1.0, bias=-1.0)
        for p, axis in itertools.product([1, 2], [1, -1]):
            self.check(13, "LpNormalization", x=X * (X > 1), p=p, axis=axis)
        for upper, k in itertools.product([0, 1], [-20, -2, 0, 3]):
            self.check(14, "Trilu", np.int64(k), upper=upper)
        for axis in 0, 2, -1:
            self.check(
                11, "OneHot", np.float32(5), np.float32([-1, 3]), x=np.trunc(4 * X), axis=axis
            )
        for reduction, axis in itertools.product(["none", "add", "mul", "min", "max"], [1, 3]):
            indices = random.integers(-4, 4, (2, 3, 5, 6))
            self.check(
                18, "ScatterElements", indices, X[:, :3, :5, :6] * 2, axis=axis, reduction=reduction
            )
        nodes = [
            ("Cast", "x", "flags", {"to": 9}),
            ("ScatterElements", "flags indices updates", "any", {"reduction": "add"}),
            ("Cast", "any", "y", {"to": 1}),
        ]
        model = model_of(nodes, 18, [2], indices=np.int64([0, 0]), updates=np.array([True, True]))
        self.compare(model, {"x": np.float32([1, 0])}, 0)
