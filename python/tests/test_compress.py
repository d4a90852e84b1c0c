import numpy as np
from support import FASHION, FASHION_TEST, MODEL, Case, needs, needs_fashion

import millrace
from millrace import transforms as T


def batches_of(path, count):
    return millrace.Loader(millrace.open(path)[:count], [T.ToTensor()], 500, channels=1)


@needs_fashion
class Compress(Case):
    def setUp(self):
        super().setUp()
        self.calibration = batches_of(FASHION / "train-images-idx3-ubyte.gz", 1000)
        self.output = self.folder / "small.onnx"

    @needs("onnxruntime")
    def test_the_saved_model_keeps_its_accuracy_here_and_in_onnx_runtime(self):
        import onnxruntime

        # For another CPU, so that a busy machine's timing cannot withhold the file.
        report = millrace.compress(MODEL, self.calibration, output=self.output, isa="neon")
        self.assertEqual((report.path, report.held_out), (self.output, 250))
        self.assertGreater(report.accuracy_after, report.accuracy_before - 0.04)
        batches = list(batches_of(FASHION_TEST, 4000))

        def accuracy(run):
            return np.mean([run(images).argmax(1) == labels for images, labels in batches])

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", "1")  # It never saturates.
        session = onnxruntime.InferenceSession(self.output, options)
        name = session.get_inputs()[0].name
        ours = accuracy(millrace.Network(self.output))
        self.assertGreater(ours, accuracy(millrace.Network(MODEL)) - 0.015)
        self.assertNear(accuracy(lambda x: session.run(None, {name: x})[0]), ours, 0.005)

    def test_errors_name_pythons_arguments_and_leave_no_file(self):
        with self.assertRaisesRegex(ValueError, "`sparsity` takes the place of `tolerance`"):
            millrace.compress(MODEL, self.calibration, self.output, tolerance=0.1, sparsity=0.5)
        with self.assertRaisesRegex(ValueError, "10 calibration samples are too few"):
            millrace.compress(MODEL, np.zeros((10, 1, 28, 28), np.float32), self.output)
        self.assertFalse(self.output.exists())

    def test_an_interrupt_stops_it(self):
        def interrupt(stage, done, total):
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            millrace.compress(MODEL, self.calibration, self.output, progress=interrupt)
        self.assertFalse(self.output.exists())
