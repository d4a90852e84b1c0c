"""Saved networks, in onnx's checker, ONNX Runtime and OpenVINO."""

from pathlib import Path

import numpy as np
import test_onnx_cases
import test_onnx_runtime
from support import MODEL, Case, needs
from test_onnx_runtime import X, model_of

import millrace

IMAGES = np.random.default_rng(0).random((16, 1, 28, 28), np.float32)


def in_onnx_runtime(model, inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")  # It never saturates.
    return onnxruntime.InferenceSession(model, options).run(None, inputs)


def in_openvino(path, inputs):
    import openvino

    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    return openvino.Core().compile_model(path, "CPU", options)(inputs).to_tuple()


@needs("onnx", "onnxruntime")
class Saving(Case):
    def saved(self, model, **options):
        """The network, and the file that it was saved to, which has passed the checker."""
        import onnx

        path = self.folder / f"{len(list(self.folder.iterdir()))}.onnx"
        network = millrace.Network(model, save=path, threads=1, **options)
        onnx.checker.check_model(str(path), full_check=True)
        return network, path


class OldOpsets(Saving, test_onnx_runtime.OldOpsets):
    def compare(self, model, inputs, within=1e-5):
        found = in_onnx_runtime(self.saved(model)[1], inputs)
        for ours, theirs in zip(found, in_onnx_runtime(model, inputs), strict=True):
            self.assertNear(ours, theirs, within * max(1, abs(theirs).max()))


class NodeCases(Saving, test_onnx_cases.NodeCases):
    def network_of(self, file):
        return millrace.Network(self.saved(file)[1], threads=1)


class Models(Saving):
    def variants(self, with_int8=True):
        pixels = np.uint8(IMAGES * 255)
        int8 = self.saved(MODEL, calibration=IMAGES)[1]
        for model, images, within, options in [
            (MODEL, IMAGES, 1e-4, {}),
            (MODEL, IMAGES, 1e-4, {"prune": 0.95}),
            (MODEL, pixels, 1e-4, {"pixels": (0.3, 0.4)}),
            (MODEL, IMAGES, 0.02, {"calibration": IMAGES}),
            (int8, IMAGES, 0.02, {"prune": 0.95}),
        ][: None if with_int8 else 3]:
            network, path = self.saved(model, **options)
            expected = network(images)
            yield path, {network.inputs[0].name: images}, expected, within * abs(expected).max()

    def test_onnx_runtime_and_millrace_give_the_results_of_the_network_that_was_saved(self):
        for path, inputs, expected, within in self.variants():
            self.assertNear(in_onnx_runtime(path, inputs)[0], expected, within)
            self.assertNear(millrace.Network(path)(inputs), expected, 1e-4)

    @needs("openvino")
    def test_openvino_gives_them_too(self):
        has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()  # Without it, its sums saturate.
        for path, inputs, expected, within in self.variants(with_int8=has_vnni):
            self.assertNear(in_openvino(path, inputs)[0], expected, within)

    def test_int8_weights_are_stored_as_bytes_and_stay_so_when_pruned(self):
        int8 = self.saved(MODEL, calibration=IMAGES)[1]
        pruned = self.saved(int8, prune=0.95)[1]
        for path in int8, pruned:
            self.assertLess(path.stat().st_size, MODEL.stat().st_size / 2)

    def test_ports_and_metadata_are_kept(self):
        import onnx

        model = onnx.load(MODEL)
        onnx.helper.set_model_props(model, {"names": "{0: 'shirt'}"})
        saved = onnx.load(self.saved(model.SerializeToString(), prune=0.5)[1])
        self.assertTrue(model.graph.input[0].type.tensor_type.shape.dim[0].dim_param)
        for ours, theirs in [
            (saved.graph.input[0], model.graph.input[0]),
            (saved.graph.output[0], model.graph.output[0]),
        ]:
            self.assertEqual((ours.name, ours.type), (theirs.name, theirs.type))
        self.assertEqual(saved.metadata_props, model.metadata_props)

    def test_an_output_may_be_an_input_a_constant_or_any_tensor(self):
        nodes = [("Relu", "x", "a", {}), ("Add", "a c", "y", {})]
        model = model_of(nodes, 13, ["n", 4, "h", "w"], c=np.float32(2))
        path = self.saved(model, outputs=["x", "c", "a"])[1]
        for found, expected in zip(
            in_onnx_runtime(path, {"x": X}), [X, 2, np.maximum(X, 0)], strict=True
        ):
            self.assertSame(found, expected)

    def test_external_weights_are_not_replaced(self):
        import onnx

        model, weights = self.folder / "model.onnx", self.folder / "weights"
        onnx.save(onnx.load(MODEL), str(model), save_as_external_data=True, location="weights")
        before = weights.read_bytes()
        with self.assertRaisesRegex(ValueError, "would replace the input"):
            millrace.Network(model, save=weights)
        self.assertEqual(weights.read_bytes(), before)
