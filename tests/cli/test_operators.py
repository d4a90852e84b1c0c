"""Operators on tensors of many sizes and layouts, against NumPy, and the steps that they take."""

import math

import numpy as np
from onnx import TensorProto
from onnx_models import ModelTest, model_of, node, steps_of


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


class Recorder:
    """Builds a graph, and works out each of its values with NumPy."""

    def __init__(self, x):
        self.values, self.nodes, self.constants = {"x": np.float32(x).astype(float)}, [], {}

    def constant(self, values):
        name = f"c{len(self.constants)}"
        self.constants[name] = values
        return name

    def add(self, kind, inputs, result, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"v{len(self.nodes)}"
        self.nodes.append(node(kind, names, [output], **attributes))
        self.values[output] = result
        return output

    def model(self, outputs, opset=13):
        return model_of(self.nodes, self.values["x"].shape, outputs, opset, **self.constants)


def add_random_node(graph, name, random):
    x = graph.values[name]
    axis = int(random.integers(x.ndim))
    length = x.shape[axis]
    others = [other for other, value in graph.values.items() if value.shape == x.shape]
    other = others[random.integers(len(others))]
    y = graph.values[other]

    def transpose():
        order = random.permutation(x.ndim).tolist()
        return graph.add("Transpose", [name], x.transpose(order), perm=order)

    def reshape():
        shape = random.permutation(x.shape) if x.ndim < 3 else [*x.shape[:-2], -1]
        shape = [*shape, 1] if random.integers(3) == 0 and len(shape) < 4 else shape
        return graph.add("Reshape", [name, np.int64(shape)], x.reshape(shape))

    def cut():
        step = random.choice([1, 1, 2, -1, -3])
        start, end = (int(random.integers(length)), 999) if step > 0 else (-1, -999)
        part = x.take(range(length)[start:end:step], axis)
        return graph.add("Slice", [name, *([each] for each in (start, end, axis, step))], part)

    def pad():
        mode = random.choice(["constant", "edge", "reflect", "wrap"])
        pads = np.zeros((2, x.ndim), np.int64)
        pads[:, axis] = random.integers(min(length, 3), size=2)
        return graph.add("Pad", [name, pads.ravel()], np.pad(x, pads.T, mode), mode=str(mode))

    def reduce():
        axes = sorted({axis, int(random.integers(x.ndim))})
        kind, function = [("ReduceMean", np.mean), ("ReduceMax", np.max)][random.integers(2)]
        small = graph.add(kind, [name], function(x, tuple(axes), keepdims=True), axes=axes)
        return graph.add("Sub", [name, small], x - graph.values[small])

    def linear():
        weights = np.float32(random.normal(size=(x.shape[-1], random.choice([1, 5, 20]))) / 5)
        return graph.add("MatMul", [name, weights], x @ weights)

    def product():
        order = [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
        turned = graph.add("Transpose", [other], y.transpose(order), perm=order)
        scores = graph.add("MatMul", [name, turned], x @ y.transpose(order))
        return graph.add("Tanh", [scores], np.tanh(graph.values[scores]))

    def join():
        return graph.add("Concat", [name, other], np.concatenate([x, y], axis), axis=axis)

    def gather():
        places = random.integers(-length, length, size=3)
        return graph.add("Gather", [name, places], x.take(places, axis), axis=axis)

    makers = [
        *(transpose, transpose, reshape, cut, pad, reduce, linear, gather),
        *([join, join] if x.size < 20_000 else []),
        *([product] if x.ndim > 1 and x.size * x.shape[-2] < 10**6 else []),
        lambda: graph.add("Add", [name, other], x + y),
        lambda: graph.add("Relu", [name], np.maximum(x, 0)),
        lambda: graph.add("Softmax", [name], softmax(x, axis), axis=axis),
        lambda: graph.add("CumSum", [name, np.int64(axis)], x.cumsum(axis)),
    ]
    return makers[random.integers(len(makers))]()


class Operators(ModelTest):
    def check(self, graph, outputs, opset=13, tolerance=1e-5):
        report = self.infer(graph.model(outputs, opset), graph.values["x"])[1]
        for number, name in enumerate(outputs):
            expected = graph.values[name]
            self.assertEqual(self.written(number).shape, expected.shape)
            slack = tolerance * max(1, abs(expected).max())
            np.testing.assert_allclose(self.written(number), expected, atol=slack, err_msg=name)
        return steps_of(report)

    def test_random_graphs_of_views_and_steps_equal_numpy(self):
        for seed in range(300):
            random = np.random.default_rng(seed)
            shape = random.choice([1, 2, 3, 8, 17, 35], size=random.integers(1, 4))
            graph = Recorder(random.normal(size=shape))
            for _ in range(14):
                add_random_node(graph, random.choice(list(graph.values)[-4:]), random)
            names = list(graph.values)
            with self.subTest(seed):
                self.check(graph, sorted({*names[-2:], random.choice(names[1:])}), tolerance=1e-3)

    def test_transposed_convolutions_equal_their_definition(self):
        for seed in range(60):
            random = np.random.default_rng(seed)
            taps, stride, dilation = (random.integers(1, most, 2) for most in (5, 4, 3))
            groups, extra = int(random.integers(1, 3)), random.integers(stride)
            graph = Recorder(random.normal(size=(2, 2 * groups, 5, 11)))
            x = graph.values["x"].reshape(2, groups, 2, 5, 11)
            weights = np.float32(random.normal(size=(groups, 2, 3, *taps)))
            bias = np.float32(random.normal(size=3 * groups))
            whole = np.zeros(
                (2, groups, 3, *([4, 10] * stride + (taps - 1) * dilation + 1 + extra))
            )
            for tap in np.ndindex(*taps):
                top, left = tap * dilation
                window = whole[..., top :: stride[0], left :: stride[1]][..., :5, :11]
                window += np.einsum("ngchw,gco->ngohw", x, weights[..., tap[0], tap[1]])
            whole = whole.reshape(2, -1, *whole.shape[3:]) + bias[:, None, None]
            pads = random.integers(3, size=4)
            kept = whole[..., pads[0] : -pads[2] or None, pads[1] : -pads[3] or None]
            lists = {
                "strides": stride,
                "dilations": dilation,
                "output_padding": extra,
                "pads": pads,
            }
            attributes = {name: values.tolist() for name, values in lists.items()}
            inputs = ["x", weights.reshape(-1, 3, *taps), bias]
            with self.subTest(seed):
                y = graph.add("ConvTranspose", inputs, kept, group=groups, **attributes)
                self.check(graph, [y])

    def test_the_corners_of_whole_pixels_are_aligned(self):
        rule = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
        model = model_of([node("Resize", ["x", "", "s"], ["y"], **rule)], [5], s=np.float32([0.5]))
        np.testing.assert_allclose(self.infer(model, range(5))[0], [0, 4])

    def test_the_nearest_pixel_at_an_exact_tie_is_the_one_that_is_preferred(self):
        for old, new in (24, 28), (10, 35), (54, 21), (14, 49), (26, 11), (600, 700):
            # A pixel's centre lies at `numerators / (2 * new)` old pixels.
            numerators = (2 * np.arange(new) + 1) * old
            for way, below in ("round_prefer_floor", 1), ("round_prefer_ceil", 0):
                resize = node("Resize", ["x", "", "", "s"], ["y"], nearest_mode=way)
                found, _ = self.infer(model_of([resize], [old], s=np.int64([new])), range(old))
                np.testing.assert_array_equal(found, (numerators - below) // (2 * new))

    def test_functions_of_one_value_hold_over_a_wide_range(self):
        graph = Recorder(np.linspace(-4.4, 4.4, 1001) ** 3)
        x = graph.values["x"]
        with np.errstate(all="ignore"):
            results = {
                "Erf": np.vectorize(math.erf)(x), "Gelu": gelu(x), "Tanh": np.tanh(x),
                "Exp": np.exp(x), "Log": np.log(x), "Sin": np.sin(x), "Cos": np.cos(x),
                "Softplus": np.logaddexp(x, 0), "Mish": x * np.tanh(np.logaddexp(x, 0)),
                "Swish": x / (1 + np.exp(-x)), "Elu": np.where(x < 0, np.expm1(x), x),
                "Atan": np.arctan(x),
            }  # fmt: skip
        names = [graph.add(kind, ["x"], result) for kind, result in results.items()]
        self.infer(graph.model(names, 24), x)
        for number, (kind, result) in enumerate(results.items()):
            np.testing.assert_allclose(self.written(number), result, 2e-6, 1e-6, err_msg=kind)

    def test_normalisations_and_attention_equal_their_definitions(self):
        random = np.random.default_rng(1)
        graph = Recorder(random.normal(3, size=(2, 6, 19, 20)))
        x = graph.values["x"]
        six, twenty = (np.float32(random.normal(size=count)) for count in (6, 20))
        groups = standardized(x.reshape(2, 3, -1), 2).reshape(x.shape) + 1
        groups *= six[:, None, None]
        mask = random.random((19, 19)) < 0.7
        np.fill_diagonal(mask, True)
        scores = np.where(np.tril(mask), x @ x.swapaxes(2, 3) / math.sqrt(20), -np.inf)
        scaled = x / np.sqrt(np.mean(x**2, 3, keepdims=True) + 1e-5) * twenty
        outputs = [
            graph.add("GroupNormalization", ["x", six, six], groups, num_groups=3),
            graph.add("RMSNormalization", ["x", twenty], scaled),
            graph.add("Attention", ["x", "x", "x", mask], softmax(scores, 3) @ x, is_causal=1),
        ]
        self.check(graph, outputs, 23)

    def test_softmax_holds_for_rows_of_any_length_with_masked_and_large_values(self):
        random = np.random.default_rng(3)
        for length in 16, 32, 35, 197, 2049:
            graph = Recorder(random.normal(90, 8, size=(7, length)))
            x = graph.values["x"]
            mask = np.where(random.random(x.shape) < 0.3, -np.inf, 0).astype(np.float32)
            masked = graph.add("Add", ["x", mask], x + mask)
            self.check(graph, [graph.add("Softmax", [masked], softmax(x + mask, 1))], 17)

    def test_a_transformer_block_moves_nothing_between_its_layers(self):
        random = np.random.default_rng(2)
        graph = Recorder(random.normal(size=(2, 24, 50)))
        value = graph.values

        def turn(name, *order):
            return graph.add("Transpose", [name], value[name].transpose(order), perm=order)

        def reshape(name, *shape):
            return graph.add("Reshape", [name, np.int64(shape)], value[name].reshape(shape))

        def linear(name):
            weights = np.float32(random.normal(size=(24, 24)) * (random.random((24, 24)) < 0.1))
            return graph.add("MatMul", [name, weights], value[name] @ weights)

        def both(kind, a, b, function):
            return graph.add(kind, [a, b], function(value[a], value.get(str(b), b)))

        tokens = turn("x", 0, 2, 1)
        ones = np.ones(24, np.float32)
        normed = graph.add("LayerNormalization", [tokens, ones], standardized(value[tokens], 2))
        q, k, v = (turn(reshape(linear(normed), 2, 50, 3, 8), 0, 2, 1, 3) for _ in range(3))
        scores = both("MatMul", q, turn(k, 0, 1, 3, 2), np.matmul)
        shares = graph.add("Softmax", [scores], softmax(value[scores], 3))
        mixed = reshape(turn(both("MatMul", shares, v, np.matmul), 0, 2, 1, 3), 2, 50, 24)
        hidden = linear(mixed)
        scaled = both("Div", hidden, np.float32(math.sqrt(2)), np.divide)
        erf = graph.add("Erf", [scaled], np.vectorize(math.erf)(value[scaled]))
        gate = both("Add", erf, np.float32(1), np.add)
        active = both("Mul", both("Mul", hidden, gate, np.multiply), np.float32(0.5), np.multiply)
        result = turn(both("Add", linear(active), tokens, np.add), 0, 2, 1)
        steps = self.check(graph, [result], 17)
        self.assertNotIn("Copy", steps)
        self.assertEqual(steps[-2:], ["MatMul+Gelu", "MatMul+Add"])

    def test_splitting_and_joining_channels_copies_nothing(self):
        # So few weights make the layer run in the input's layout, NCHW, on every CPU.
        weights = np.float32(np.diag(np.random.default_rng(3).normal(size=64)))[..., None, None]
        nodes = [
            node("Conv", ["x", "w"], ["a"]),
            node("Sigmoid", ["a"], ["gate"]),
            node("Mul", ["a", "gate"], ["b"]),
            node("Split", ["b"], ["low", "high"], axis=1),
            node("Relu", ["high"], ["c"]),
            node("Concat", ["low", "high", "c"], ["y"], axis=1),
        ]
        x = np.random.default_rng(4).normal(size=(1, 64, 5, 7))
        output, report = self.infer(model_of(nodes, x.shape, w=weights), x)
        a = np.einsum("nchw,oc->nohw", x, weights[..., 0, 0])
        b = a / (1 + np.exp(-a))
        np.testing.assert_allclose(output, np.concatenate([b, b[:, 32:].clip(0)], 1), atol=1e-5)
        self.assertEqual(steps_of(report), ["Conv+Swish", "Relu"])

    def test_half_precision_weights_and_a_lora_fold_into_one_layer(self):
        random = np.random.default_rng(5)
        w = np.float16([[6e-8, -2.5, 65504], [0.1, 0, -1e-3]])
        down, up = np.float32(random.normal(size=(2, 1))), np.float32(random.normal(size=(1, 3)))
        nodes = [
            node("Cast", ["w"], ["wide"], to=TensorProto.FLOAT),
            node("MatMul", ["down", "up"], ["change"]),
            node("Add", ["wide", "change"], ["merged"]),
            node("MatMul", ["x", "merged"], ["y"]),
        ]
        output, report = self.infer(model_of(nodes, [2], w=w, down=down, up=up), [1, 2])
        np.testing.assert_allclose(output, [1, 2] @ (w + down @ up), rtol=1e-6)
        self.assertEqual(steps_of(report), ["MatMul"])

    def test_a_cast_to_a_narrower_type_rounds_to_it(self):
        halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
        ties = (halves[:-1] + halves[1:]) / 2
        x = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9)])
        x = np.float32([*x, *-x, 65519.99, 65520, 3e38, np.inf, np.nan])
        nodes = [
            node("Cast", ["x"], ["half"], to=TensorProto.FLOAT16),
            node("Split", ["half", "parts"], ["first", "second"]),
            node("Neg", ["second"], ["computed"]),
            node("CastLike", ["x", "computed"], ["like"]),
            node("Cast", ["x"], ["brain"], to=TensorProto.BFLOAT16),
            node("Cast", ["wide"], ["wrapped"], to=TensorProto.INT32),
        ]
        outputs = ["half", "like", "brain", "wrapped"]
        self.infer(
            model_of(nodes, x.shape, outputs, 15, wide=[2**32 + 5, 2**31], parts=[1, len(x) - 1]), x
        )
        with np.errstate(over="ignore"):
            for number in 0, 1:
                np.testing.assert_array_equal(self.written(number), x.astype(np.float16))
        fraction, exponent = np.frexp(x.astype(float))  # A bfloat16 has 8 significant bits.
        brain = np.ldexp(np.rint(fraction * 256), exponent - 8)
        np.testing.assert_allclose(self.written(2), brain, rtol=0, atol=1e-40)
        self.assertEqual(self.written(3).tolist(), [5, -(2**31)])

    def test_gemm_with_a_beta_of_0_ignores_its_addend(self):
        constants = {"w": np.float32([[1, 2], [3, 4]]), "c": np.float32([np.nan, np.inf])}
        for right in "w", "x":
            model = model_of(
                [node("Gemm", ["x", right, "c"], ["y"], beta=0.0)], [2, 2], **constants
            )
            self.assertEqual(self.infer(model, constants["w"])[0].tolist(), [[7, 10], [15, 22]])

    def test_a_short_attention_mask_leaves_the_other_keys_out(self):
        x = np.random.default_rng(0).normal(size=(1, 1, 3, 2))
        nodes = [node("Attention", ["x", "x", "x", "mask"], ["y"])]
        for mask in np.ones((3, 1), bool), np.zeros((3, 1), np.float32):
            found, _ = self.infer(model_of(nodes, x.shape, opset=24, mask=mask), x)
            np.testing.assert_allclose(found, x[:, :, [0, 0, 0]], rtol=1e-6)
            flags = self.flags(model_of(nodes, x.shape, opset=23, mask=mask), x)
            self.check_refused(flags, "ambiguous", "expand its last axis")

    def test_einsum_equals_numpys(self):
        for seed in range(60):
            random = np.random.default_rng(seed)
            sizes = dict(zip("abcdE", random.choice([1, 2, 3, 19], 5), strict=True))
            terms = [
                "".join(random.choice(list(sizes), random.integers(4))) for _ in range(1 + seed % 3)
            ]
            leads = [[[], [2], [3, 1]][random.integers(3) if seed % 4 == 0 else 0] for _ in terms]
            values = [
                np.float32(random.normal(size=[*lead, *map(sizes.get, term)]))
                for lead, term in zip(leads, terms, strict=True)
            ]
            dots = "..." if seed % 4 == 0 else ""
            kept = [
                each for each in random.permutation(sorted({*"".join(terms)})) if random.integers(2)
            ]
            equation = ",".join(dots + term for term in terms)
            equation += f" -> {''.join(kept)}{dots}" if seed % 5 else ""
            graph = Recorder(values[0])
            with self.subTest(equation):
                result = np.einsum(equation, *values)
                self.check(
                    graph, [graph.add("Einsum", ["x", *values[1:]], result, equation=equation)]
                )
        for equation in "ij,j", "i", "ij->k", "ij->ii", "ii", "i1", "...i...":
            model = model_of([node("Einsum", ["x"], ["y"], equation=equation)], [2, 3])
            self.check_refused(self.flags(model, np.ones((2, 3))), "Einsum")

    def test_forty_thousand_branches_that_are_alive_together_are_summed(self):
        names = [f"b{i}" for i in range(40_000)]
        nodes = [*(node("Relu", ["x"], [name]) for name in names), node("Sum", names, ["y"])]
        self.output(*self.flags(model_of(nodes, [1]), [1]))
        self.assertEqual(self.written(0), len(names))
