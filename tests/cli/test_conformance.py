"""ONNX's conformance cases, from Debian's libonnx-testdata."""

import re
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx_cases import BYTES, OPERATORS, adapt, choices_of_constants, is_claimed, refusal_of
from onnx_models import ModelTest

FOLDER = Path("/usr/share/libonnx-testdata/data")
# These are newer than Debian's cases.
WITHOUT_CASES = {"Attention", "Gelu", "GroupNormalization", "Mish", "RMSNormalization", "Swish"}
WITHOUT_CASES |= {"LpNormalization"}
# The first two broadcast as opset 6 did. Debian's cases store bfloat16 as uint16.
LEFT_OUT = "operator_add_.*broadcast|PReLU_.*multiparam|BFLOAT16"


def tensors(folder, kind):
    paths = sorted((folder / "test_data_set_0").glob(f"{kind}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in paths]


class Conformance(ModelTest):
    def case_flags(self, model, values, constants):
        stored = model.graph.initializer
        stored.extend(numpy_helper.from_array(values[name], name) for name in constants)
        self.save(model)
        del stored[len(stored) - len(constants) :]
        flags = ["infer", "m.onnx", "-o", "y.npy"]
        for number, name in enumerate(set(values) - constants):
            value = values[name]
            wide = {"f": np.float32, "i": np.int64}.get(value.dtype.kind, value.dtype)
            wide = value.dtype if value.dtype.name in BYTES | {"float16"} else wide
            with np.errstate(over="ignore"):
                np.save(self.folder / f"{number}.npy", value.astype(wide))
            flags += ["--input", f"{name}={number}.npy"]
        return flags

    def check_outputs(self, name, outputs):
        for number, expected in enumerate(outputs):
            found = self.written(number)
            self.assertEqual((found.shape, found.dtype.kind), (expected.shape, expected.dtype.kind))
            halves = any(each.dtype == np.float16 for each in outputs)
            with np.errstate(over="ignore"):  # Doubles were given to the network as floats.
                narrow = expected.astype(np.float32) if expected.dtype == np.float64 else expected
            # Those cases take pi to be 3.1415, or have four decimals.
            near = 1e-4 if "window" in name or "gridsample" in name else 1e-5
            np.testing.assert_allclose(found, narrow, rtol=1e-3 if halves else 1e-4, atol=near)

    def test_every_case_of_every_operator_passes_or_is_refused_by_name(self):
        if not FOLDER.exists():
            self.skipTest("libonnx-testdata is not installed")
        passed = set()
        for path in sorted(FOLDER.glob("*/*/model.onnx")):
            name, model = path.parent.name, onnx.load(str(path))
            if not is_claimed(name, model) or re.search(LEFT_OUT, name):
                continue
            adapt(model)
            stored = {tensor.name for tensor in model.graph.initializer}
            inputs = [port.name for port in model.graph.input if port.name not in stored]
            values = dict(zip(inputs, tensors(path.parent, "input"), strict=True))
            for constants in choices_of_constants(name, model, inputs):
                with self.subTest(name):
                    flags = self.case_flags(model, values, constants)
                    if refusal_of(name):
                        self.check_refused(flags, refusal_of(name))
                        continue
                    self.json(*flags)
                    self.check_outputs(name, tensors(path.parent, "output"))
                    passed |= {node.op_type for node in model.graph.node}
        self.assertEqual(OPERATORS - passed, WITHOUT_CASES)
