import re

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx_cases import cases_using_only
from onnx_models import ModelTest
from program import ROOT

TABLE = (ROOT / "include/millrace/net/operators.ipp").read_text()
OPERATORS = set(re.findall(r'^ +(?:\{|\w+\()"([A-Z]\w+)",', TABLE, re.MULTILINE))
OPERATORS |= {"QLinearConv", "QLinearMatMul"}
# These are newer than Debian's cases. test_operators.py has them.
WITHOUT_CASES = {"Attention", "Gelu", "GroupNormalization", "Mish", "RMSNormalization", "Swish"}
TYPES = {"float16", "float32", "float64", "int32", "int64", "bool"}
BYTES = {"uint8", "int8"}
ON_BYTES = {"DequantizeLinear", "MaxPool", "QLinearConv", "QLinearMatMul", "QuantizeLinear"}

# The variants that are refused: a part of the case's name, and the words of the refusal.
REFUSED = {
    "(Conv|[Pp]ool_?|convtranspose_)3d": "3-D window",
    "training": "training_mode",
    "maxpool_with_argmax": "output 1",
}
# These align the corner of a fraction of a pixel, which ONNX's reference no longer does.
OUTDATED = "resize_downsample_scales_(linear|cubic)_align_corners"
# Before opset 7 these broadcast in another way.
OUTDATED += "|operator_add_.*broadcast|PReLU_.*multiparam"
# The inputs that decide a shape or are packed, which the cases give at run time.
FIXED = {
    **dict.fromkeys(["ConstantOfShape", "Range"], 0),
    **dict.fromkeys(["Conv", "ConvTranspose", "CumSum", "Dropout", "Expand", "Pad"], 1),
    **dict.fromkeys(["ReduceSum", "Reshape", "Resize", "Slice", "Split", "Squeeze"], 1),
    **dict.fromkeys(["Tile", "TopK", "Unsqueeze", "Upsample"], 1),
    "QLinearConv": 1,
}


class Conformance(ModelTest):
    def case_flags(self, case, constants):
        graph = case.model.graph
        graph.initializer.extend(numpy_helper.from_array(case.values[n], n) for n in constants)
        self.save(case.model)
        del graph.initializer[len(graph.initializer) - len(constants) :]
        flags = ["infer", "m.onnx", "-o", "y.npy"]
        for number, name in enumerate(set(case.inputs) - constants):
            value = case.values[name]
            wide = {"f": np.float32, "i": np.int64}.get(value.dtype.kind, value.dtype)
            wide = value.dtype if value.dtype.name in BYTES else wide
            np.save(self.folder / f"{number}.npy", value.astype(wide))
            flags += ["--input", f"{name}={number}.npy"]
        return flags

    def check_outputs(self, case):
        for number, expected in enumerate(case.outputs):
            found = self.written(number)
            self.assertEqual((found.shape, found.dtype.kind), (expected.shape, expected.dtype.kind))
            halves = any(each.dtype == np.float16 for each in case.outputs)
            with np.errstate(over="ignore"):  # Doubles were given to the network as floats.
                narrow = expected.astype(np.float32) if expected.dtype == np.float64 else expected
            near = 1e-4 if "window" in case.name else 1e-5  # Those cases take pi to be 3.1415.
            np.testing.assert_allclose(found, narrow, rtol=1e-3 if halves else 1e-4, atol=near)

    def test_every_case_of_every_operator_passes_or_is_refused_by_name(self):
        passed = set()
        for case in cases_using_only(OPERATORS):
            if re.search(OUTDATED, case.name):
                continue
            nodes = case.model.graph.node
            types = TYPES | BYTES if nodes[0].op_type in ON_BYTES else TYPES
            if {each.dtype.name for each in [*case.values.values(), *case.outputs]} - types:
                continue
            fixed = {name for each in nodes for name in each.input[FIXED.get(each.op_type, 99) :]}
            fixed = set(case.inputs) if "window" in case.name else fixed & set(case.inputs)
            for port in *case.model.graph.input, *case.model.graph.output:
                if port.type.tensor_type.elem_type == TensorProto.DOUBLE:
                    port.type.tensor_type.elem_type = TensorProto.FLOAT
            with self.subTest(case.name):
                refusals = [words for part, words in REFUSED.items() if re.search(part, case.name)]
                if refusals:
                    self.check_refused(self.case_flags(case, fixed), refusals[0])
                    continue
                # Both at run time, and with all but the first input as weights.
                for constants in {frozenset(fixed), frozenset(fixed | set(case.inputs[1:]))}:
                    self.json(*self.case_flags(case, constants))
                    self.check_outputs(case)
                passed |= {each.op_type for each in nodes}
        self.assertEqual(OPERATORS - passed, WITHOUT_CASES)
