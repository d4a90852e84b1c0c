import numpy as np
from onnx import helper, numpy_helper
from onnx_cases import debian_cases, inputs_of, tensors
from program import SHARED, ProgramTest


def joined(numbers):
    return ",".join(map(str, numbers))


def convolve(image, weights, pad):
    padded = np.pad(image.astype(np.float64), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[2:], (2, 3))
    return np.einsum("nchwyx,ocyx->nohw", windows, weights, optimize=True)


class Conv(ProgramTest):
    def flags(self, **tensors):
        for name, values in tensors.items():
            np.save(self.folder / f"{name}.npy", np.float32(values))
        return ["conv", *(word for name in tensors for word in (f"--{name}", f"{name}.npy"))]

    def conv(self, *flags):
        report = self.json(*flags, "-o", "y.npy")
        return np.load(self.folder / "y.npy"), report

    def test_every_1d_and_2d_case_of_onnx(self):
        count = 0
        for folder, model in debian_cases():
            if [node.op_type for node in model.graph.node] != ["Conv"]:
                continue
            (node,) = model.graph.node
            values = {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}
            values |= inputs_of(folder, model)
            (expected,) = tensors(folder, "output")
            given = {item.name: helper.get_attribute_value(item) for item in node.attribute}
            image, weights, *bias = (values[name] for name in node.input)
            axes = image.ndim - 2
            if axes > 2:
                continue
            ones = [1] * (2 - axes)
            image, weights = (
                a.reshape(*a.shape[:2], *ones, *a.shape[2:]) for a in (image, weights)
            )
            stride = np.array(ones + given.get("strides", [1] * axes))
            pads = given.get("pads", [0] * 2 * axes)
            if given.get("auto_pad") == b"SAME_LOWER":
                total = (-(-np.array(image.shape[2:]) // stride) - 1) * stride
                total += np.array(weights.shape[2:]) - image.shape[2:]
                pads = [*(total - total // 2), *(total // 2)]
            flags = self.flags(input=image, weights=weights, **({"bias": bias[0]} if bias else {}))
            flags += ["--stride", joined(stride), "--groups", given.get("group", 1)]
            flags += ["--pad", joined(pads if axes == 2 else [0, pads[0], 0, pads[1]])]
            flags += ["--dilation", joined(ones + given.get("dilations", [1] * axes))]
            for kernel in ("sparse", "dense"):
                with self.subTest(folder.name, kernel=kernel):
                    output = self.conv(*flags, "--kernel", kernel)[0]
                    output = output.squeeze(2) if axes == 1 else output
                    np.testing.assert_allclose(output, expected, rtol=1e-4, atol=1e-5)
            count += 1
        self.assertGreaterEqual(count, 26)

    def test_real_pruning_masks(self):
        archives = sorted((SHARED / "data/conv/masks").glob("*.npz"))
        if not archives:
            self.skipTest("the real masks are absent")
        random = np.random.default_rng(0)
        for archive in archives:
            for name, mask in np.load(archive).items():
                weights = np.float32(random.uniform(-1, 1, mask.shape) * mask)
                image = np.float32(random.uniform(-1, 1, (1, mask.shape[1], 3, 7)))
                pad = mask.shape[2] // 2
                output, report = self.conv(*self.flags(input=image, weights=weights), "--pad", pad)
                with self.subTest(archive.name, layer=name):
                    np.testing.assert_allclose(output, convolve(image, weights, pad), atol=1e-4)
                    self.assertAlmostEqual(report["sparsity"], 1 - mask.mean())

    def test_prune_relu_and_the_report(self):
        image = np.random.default_rng(1).uniform(-1, 1, (2, 1, 5, 9))
        flags = self.flags(input=image, weights=[[[[1, -4], [3, 2]]]])
        output, report = self.conv(
            *flags, "--prune", 0.5, "--relu", "--isa", "baseline", "--repeat", 3
        )
        expected = convolve(image, np.array([[[[0, -4], [3, 0]]]]), 0).clip(0)
        np.testing.assert_allclose(output, expected, atol=1e-5)
        self.assertEqual((report["kernel"], report["isa"]), ("sparse", "baseline"))
        self.assertAlmostEqual(report["dense_gflops"] * report["seconds"] * 1e9, 2 * 4 * 64)
        self.assertAlmostEqual(report["useful_gflops"] * 2, report["dense_gflops"])

    def test_bad_input_is_named_and_nothing_is_written(self):
        flags = self.flags(input=np.ones((1, 3, 4, 4)), weights=np.ones((2, 5, 1, 1)))
        flags += ["-o", "y.npy"]
        self.check_refused(flags, "3 channels", "take 5")
        self.check_refused([*flags, "--stride", 0], "stride")
        self.check_refused([*flags[:-1], "weights.npy"], "would replace")
        self.check_refused([*flags, "--bias", "absent.npy"], "absent.npy")
        self.check_refused([*flags, "--pad", "1,2,3"], "--pad", status=2)
        self.check_refused([*flags, "--prune", 90], "--prune", status=2)
        np.save(self.folder / "input.npy", np.ones((1, 5, 4, 4)))
        self.check_refused(flags, "input.npy", "astype")
