import signal
import time
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from program import ROOT, ProgramTest

MODEL = ROOT / "examples/models/fashion_mnist.onnx"
FASHION = Path("/usr/share/datasets/fashion-mnist")
TRAIN, TEST = FASHION / "train-images-idx3-ubyte.gz", FASHION / "t10k-images-idx3-ubyte.gz"


def compressing(*flags, model=MODEL, samples=1000):
    return ["compress", model, "--calibrate", TRAIN, "--calibration-samples", samples, *flags]


def ports_of(model):
    return [(port.name, port.type) for port in (*model.graph.input, *model.graph.output)]


@unittest.skipUnless(FASHION.exists(), "dataset-fashion-mnist is not installed")
class Compress(ProgramTest):
    def accuracy(self, model):
        return self.json("infer", model, "--data", TEST)["accuracy"]

    def test_the_saved_model_is_standard_onnx_and_loses_about_a_point_at_most(self):
        # For another CPU, so that a busy machine's timing cannot withhold the file.
        report = self.json(*compressing("-o", "small.onnx", "--for", "neon"))
        saved, given = onnx.load(self.folder / "small.onnx"), onnx.load(MODEL)
        onnx.checker.check_model(saved)
        self.assertEqual(ports_of(saved), ports_of(given))
        self.assertIn("int8", [layer["precision"] for layer in report["layers"]])
        self.assertEqual(report["held_out"], 250)
        self.assertIn("preprocessing", report)
        before = self.accuracy(MODEL)
        self.assertAlmostEqual(report["accuracy_before"], before, delta=0.06)
        self.assertGreater(self.accuracy("small.onnx"), before - 0.015)

    def test_a_fixed_sparsity_is_in_the_file_in_groups_of_four_channels(self):
        flags = ["--sparsity", 0.9, "--group", 4, "--float32", "-o", "small.onnx"]
        report = self.json(*compressing(*flags, samples=100))
        self.assertGreaterEqual(report["sparsity"], 0.899)
        arrays = map(numpy_helper.to_array, onnx.load(self.folder / "small.onnx").graph.initializer)
        weights = [each for each in arrays if each.ndim > 1]
        zeros = sum(np.sum(each == 0) for each in weights) / sum(each.size for each in weights)
        self.assertAlmostEqual(zeros, report["sparsity"])
        self.assertIn(4, [layer["group"] for layer in report["layers"]])

    def test_the_output_is_never_the_model_and_few_samples_are_refused(self):
        (self.folder / "model.onnx").write_bytes(MODEL.read_bytes())
        self.check_refused(compressing("-o", "./model.onnx", model="model.onnx"), "model.onnx")
        self.assertEqual((self.folder / "model.onnx").read_bytes(), MODEL.read_bytes())
        self.check_refused(compressing("-o", "small.onnx", samples=40), "too few", "at least 64")

    def test_ctrl_c_leaves_no_file(self):
        # A shell's background job ignores SIGINT, and the program would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)
        with self.start(*compressing("-o", "small.onnx", "--threads", 1, samples=4096)) as process:
            while process.poll() is None and not any(self.cache_home.iterdir()):
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(20), 130)
        self.assertEqual(list(self.folder.iterdir()), [])
