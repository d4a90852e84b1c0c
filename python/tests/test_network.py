import gzip
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import FASHION, FASHION_TEST, MODEL, Case, needs, needs_fashion, script
from test_onnx_runtime import model_of

import millrace
from millrace import transforms as T

IMAGES = np.random.default_rng(0).random((6, 1, 28, 28), np.float32)


def two_in_three_out():
    """sum = x + x, doubled = n + n, and above = n > 0, with x float32[?, 3] and n int64[]."""
    from onnx import TensorProto as Type
    from onnx import helper

    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        [
            helper.make_node("Add", ["x", "x"], ["sum"]),
            helper.make_node("Add", ["n", "n"], ["doubled"]),
            helper.make_node("Greater", ["n", "zero"], ["above"]),
        ],
        "test",
        [value("x", Type.FLOAT, ["batch", 3]), value("n", Type.INT64, [])],
        [
            value("sum", Type.FLOAT, None),
            value("doubled", Type.INT64, None),
            value("above", Type.BOOL, None),
        ],
        [helper.make_tensor("zero", Type.INT64, [], [0])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


class Calls(Case):
    @classmethod
    def setUpClass(cls):
        cls.network = millrace.Network(MODEL)

    @needs("onnxruntime")
    def test_the_result_is_onnx_runtimes(self):
        import onnxruntime

        (expected,) = onnxruntime.InferenceSession(str(MODEL)).run(None, {"images": IMAGES})
        self.assertNear(self.network(IMAGES), expected, 1e-4)
        for kernel in ("sparse", "dense"):
            network = millrace.Network(MODEL.read_bytes(), kernel=kernel, threads=1)
            self.assertNear(network(IMAGES), expected, 1e-4)
            self.assertEqual({each.kernel for each in network.profile(IMAGES)}, {kernel, None})

    def test_any_arrangement_in_memory_gives_the_same(self):
        expected = self.network(IMAGES)
        unaligned = np.frombuffer(b"\0" + IMAGES.tobytes(), np.float32, offset=1)
        for given in (
            np.asfortranarray(IMAGES),
            unaligned.reshape(IMAGES.shape),
            memoryview(IMAGES),
        ):
            self.assertSame(self.network(given), expected)
        self.assertSame(self.network(IMAGES[::-1].copy()[::-1]), expected)

    @needs("torch")
    def test_a_torch_tensor_is_an_input(self):
        import torch

        self.assertSame(
            self.network(torch.tensor(IMAGES, requires_grad=True)), self.network(IMAGES)
        )

    def test_calls_from_many_threads_agree(self):
        with ThreadPoolExecutor(4) as threads:
            for result in threads.map(self.network, [IMAGES] * 20):
                self.assertSame(result, self.network(IMAGES))

    @needs("onnx")
    def test_several_inputs_and_outputs_keep_their_types(self):
        network = millrace.Network(two_in_three_out())
        self.assertEqual(network.inputs[0], millrace.Port("x", np.dtype("float32"), (None, 3)))
        x, n = IMAGES[0, 0, :2, :3], 2**53 + 1
        for results in (network(x, n), network(n=n, x=x), network({"x": x, "n": np.int64(n)})):
            self.assertEqual([each.dtype for each in results], [np.float32, np.int64, bool])
            self.assertSame(results[0], x + x)
            self.assertEqual((results[1].tolist(), results[2].tolist()), (2 * n, True))

    def test_wrong_inputs_are_refused(self):
        for given in (
            IMAGES.astype(float),
            IMAGES.astype(np.uint8),
            IMAGES.astype(">f4"),
            None,
            "x",
        ):
            with self.assertRaisesRegex(TypeError, "float32"):
                self.network(given)
        for given in (IMAGES[0], IMAGES[:, :, :5], np.float32(1)):
            self.assertRaises(ValueError, self.network, given)
        for arguments in ((), (IMAGES, IMAGES)):
            self.assertRaisesRegex(TypeError, r"\(images\)", self.network, *arguments)

    def test_wrong_models_are_refused(self):
        self.assertRaisesRegex(FileNotFoundError, "absent", millrace.Network, "absent.onnx")
        self.assertRaises(ValueError, millrace.Network, MODEL.read_bytes()[:1000])
        self.assertRaises(TypeError, millrace.Network, None)

    def test_pruning_shows_in_the_profile(self):
        layers = millrace.Network(MODEL, prune=0.99).profile(IMAGES, calls=1)
        self.assertNear(max(layer.sparsity or 0 for layer in layers), 0.99, 0.001)
        self.assertEqual(layers[-1].output_shape, (6, 10))
        self.assertGreater(sum(layer.seconds for layer in layers), 0)

    def test_it_can_take_pixels(self):
        pixels = (IMAGES * 255).astype(np.uint8)
        expected = self.network((pixels / np.float32(255) - np.float32(0.25)) / np.float32(0.5))
        self.assertNear(millrace.Network(MODEL, pixels=(0.25, 0.5))(pixels), expected, 1e-3)

    def test_calibration_takes_pixels_if_the_network_does(self):
        pixels, scaling = (IMAGES * 255).astype(np.uint8), (0.25, 0.5)
        expected = millrace.Network(MODEL, pixels=scaling)(pixels)
        quantized = millrace.Network(MODEL, pixels=scaling, calibration=pixels)
        self.assertNear(quantized(pixels), expected, 0.05 * abs(expected).max())
        self.assertEqual(
            {each.precision for each in quantized.profile(pixels) if each.kernel}, {"int8"}
        )
        with self.assertRaisesRegex(TypeError, "must be uint8"):
            millrace.Network(MODEL, pixels=scaling, calibration=IMAGES)

    @needs("onnx")
    def test_a_child_that_is_forked_while_another_thread_plans_can_run_the_network(self):
        nodes = [("Relu", f"v{i}" if i else "x", f"v{i + 1}", {}) for i in range(300)]
        (self.folder / "m.onnx").write_bytes(model_of(nodes, 13, ["n"], ["v300"]))
        source = """
            import itertools, signal
            network = millrace.Network(sys.argv[1], threads=1)
            def plan():
                for size in itertools.cycle(range(1, 99)):
                    network(np.ones(size, np.float32))
            threading.Thread(target=plan, daemon=True).start()
            for _ in range(8):
                time.sleep(0.01)
                if os.fork() == 0:
                    signal.alarm(20)
                    os._exit(int(network(np.float32([-1, 2])).tolist() != [0, 2]))
                if os.wait()[1]:
                    os._exit(1)
            os._exit(0)
        """
        subprocess.run([*script(source), self.folder / "m.onnx"], check=True, timeout=120)

    def test_float16_is_widened(self):
        halves = IMAGES.astype(np.float16)
        self.assertSame(self.network(halves), self.network(halves.astype(np.float32)))

    @needs_fashion
    def test_int8_keeps_the_accuracy(self):
        data = millrace.open(FASHION_TEST)
        calibration = millrace.Loader(data[-200:], [T.ToTensor()], channels=1)
        quantized = millrace.Network(MODEL, calibration=calibration)
        (batch,) = millrace.Loader(data[:1000], [T.ToTensor()], 1000, shuffle=False, channels=1)
        labels = gzip.decompress((FASHION / "t10k-labels-idx1-ubyte.gz").read_bytes())[8:1008]
        exact, rounded = (
            (each(batch.images).argmax(1) == list(labels)).mean()
            for each in (self.network, quantized)
        )
        self.assertGreater(exact, 0.88)
        self.assertNear(rounded, exact, 0.01)
        self.assertIn("int8", {layer.precision for layer in quantized.profile(IMAGES)})


class Suppression(Case):
    def test_the_best_of_each_cluster_stay(self):
        boxes = [[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 9]]
        scores, suppress = [0.5, 0.9, 0.6, 0.1, np.nan], millrace.non_max_suppression
        self.assertSame(suppress(boxes, scores), [1, 2])
        self.assertSame(suppress(boxes, scores, [-1, 7, 7, 7, 7]), [1, 2, 0])
        self.assertSame(suppress(boxes, scores, max_overlap=0.9), [1, 2, 0])
        self.assertSame(suppress(boxes, scores, min_score=0), [1, 2, 3])
        self.assertSame(suppress(boxes, scores, max_detections=1), [1])
        self.assertSame(suppress(np.zeros((0, 4)), []), [])
        self.assertRaisesRegex(ValueError, r"\(N, 4\)", suppress, boxes, scores[1:])
