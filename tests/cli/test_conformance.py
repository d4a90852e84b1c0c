"""ONNX's conformance cases, from Debian's libonnx-testdata."""

import re

import numpy as np
from onnx import numpy_helper
from onnx_cases import (
    BYTES,
    OPERATORS,
    adapt,
    choices_of_constants,
    debian_cases,
    inputs_of,
    is_claimed,
    refusal_of,
    tensors,
)
from onnx_models import ModelTest

# These are newer than Debian's cases.
WITHOUT_CASES = {"Attention", "Gelu", "GroupNormalization", "Mish", "RMSNormalization", "Swish"}
WITHOUT_CASES |= {"LpNormalization"}
# The first two broadcast as opset 6 did. Debian's cases store bfloat16 as uint16.
LEFT_OUT = "operator_add_.*broadcast|PReLU_.*multiparam|BFLOAT16"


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
        passed = set()
        for folder, model in debian_cases():
            name = folder.name
            if not is_claimed(name, model) or re.search(LEFT_OUT, name):
                continue
            adapt(model)
            values = inputs_of(folder, model)
            for constants in choices_of_constants(name, model, list(values)):
                with self.subTest(name):
                    flags = self.case_flags(model, values, constants)
                    if refusal_of(name):
                        self.check_refused(flags, refusal_of(name))
                        continue
                    self.json(*flags)
                    self.check_outputs(name, tensors(folder, "output"))
                    passed |= {node.op_type for node in model.graph.node}
        self.assertEqual(OPERATORS - passed, WITHOUT_CASES)
