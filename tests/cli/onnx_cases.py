"""What Millrace claims of ONNX's conformance cases.

test_conformance.py runs Debian's through the program, and python/tests/test_onnx_cases.py runs
those of the newest onnx package.
"""

import re
import unittest
from pathlib import Path

import onnx
from onnx import TensorProto, numpy_helper

# Kept by hand, so that an operator which drops out of the library's table fails its cases.
OPERATORS = set(
    """
    Abs Add And ArgMax ArgMin Atan Attention AveragePool BatchNormalization Cast CastLike Ceil Clip
    Concat Constant ConstantOfShape Conv ConvTranspose Cos CumSum DepthToSpace DequantizeLinear Div
    Dropout Einsum Elu Equal Erf Exp Expand Flatten Floor GRU Gather GatherElements GatherND Gelu
    Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GridSample GroupNormalization
    HardSigmoid HardSwish Identity InstanceNormalization IsNaN LRN LSTM LayerNormalization LeakyRelu
    Less LessOrEqual Log LogSoftmax LpNormalization MatMul Max MaxPool Mean Min Mish Mod Mul Neg Not
    OneHot Or PRelu Pad Pow QLinearConv QLinearMatMul QuantizeLinear RMSNormalization Range
    Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize Round Scatter ScatterElements ScatterND
    Selu Shape Sigmoid Sign Sin Size Slice Softmax Softplus Softsign SpaceToDepth Split Sqrt Squeeze
    Sub Sum Swish Tanh Tile TopK Transpose Trilu Unsqueeze Upsample Where Xor
    """.split()  # noqa: SIM905
)
TYPES = {"float16", "bfloat16", "float32", "float64", "int32", "int64", "bool"}
BYTES = {"uint8", "int8"}
ON_BYTES = {"DequantizeLinear", "MaxPool", "QLinearConv", "QLinearMatMul", "QuantizeLinear"}

# The variants that are refused: a part of the case's name, and the words of the refusal.
REFUSED = {
    "(Conv|(?<!globalmax)[Pp]ool_?|convtranspose_)3d": "3-D window",
    "training": "training_mode",
    "maxpool_with_argmax": "output 1",
    "attention.*(past|padded_kv|nonpad|softcap|qk_matmul|window)(?!.*expanded)": r"Attention \(",
    "quantizelinear_blocked": "block_size",
    "scatter.*_mean": "reduction=mean",
}
# These align the corner of a fraction of a pixel, which ONNX's reference no longer does.
OUTDATED = "resize_downsample_scales_(linear|cubic)_align_corners"
# The inputs that decide a shape or are packed, which the cases give at run time.
FIXED = {
    **dict.fromkeys(["ConstantOfShape", "Range"], 0),
    **dict.fromkeys(["OneHot", "Conv", "ConvTranspose", "CumSum", "Dropout", "Expand", "Pad"], 1),
    **dict.fromkeys(["Reshape", "Resize", "Slice", "Split", "Squeeze"], 1),
    **dict.fromkeys(["Tile", "TopK", "Unsqueeze", "Upsample", "QLinearConv"], 1),
    **{name: 1 for name in OPERATORS if name.startswith("Reduce")},
}


def debian_cases():
    """The folder and the model of each case in libonnx-testdata."""
    folder = Path("/usr/share/libonnx-testdata/data")
    if not folder.exists():
        raise unittest.SkipTest("libonnx-testdata is not installed")
    return ((path.parent, onnx.load(str(path))) for path in sorted(folder.glob("*/*/model.onnx")))


def tensors(folder, kind):
    paths = sorted((folder / "test_data_set_0").glob(f"{kind}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in paths]


def inputs_of(folder, model):
    """The values that a case gives at run time, by name."""
    stored = {item.name for item in model.graph.initializer}
    names = [port.name for port in model.graph.input if port.name not in stored]
    return dict(zip(names, tensors(folder, "input"), strict=True))


def is_claimed(name, model):
    graph = model.graph
    ports = [*graph.input, *graph.output]
    if not {node.op_type for node in graph.node} <= OPERATORS or re.search(OUTDATED, name):
        return False
    types = TYPES | BYTES if graph.node[0].op_type in ON_BYTES else TYPES
    names = {TensorProto.DataType.Name(port.type.tensor_type.elem_type).lower() for port in ports}
    return {{"float": "float32", "double": "float64"}.get(each, each) for each in names} <= types


def refusal_of(name):
    return next((words for part, words in REFUSED.items() if re.search(part, name)), None)


def adapt(model):
    """Float64 ports become float32. Opsets below 7, in which operators first came, become 7."""
    for port in *model.graph.input, *model.graph.output:
        if port.type.tensor_type.elem_type == TensorProto.DOUBLE:
            port.type.tensor_type.elem_type = TensorProto.FLOAT
    for opset in model.opset_import:
        if opset.domain == "" and opset.version < 7:
            opset.version = 7
            for node in model.graph.node:
                for gone in [a for a in node.attribute if a.name in {"broadcast", "is_test"}]:
                    node.attribute.remove(gone)


def choices_of_constants(name, model, inputs):
    """Sets of `inputs` to store in the model: those that must be, and then all but the first."""
    fixed = {n for node in model.graph.node for n in node.input[FIXED.get(node.op_type, 99) :]}
    fixed = (
        set(inputs)
        if re.search("(blackman|hamming|hann)window|center_crop_pad", name)
        else fixed & set(inputs)
    )
    return {frozenset(fixed), frozenset(fixed | set(inputs[1:]))}
