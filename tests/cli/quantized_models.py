"""Builds a quantised ONNX model and, in NumPy, what it must give.

Scales are powers of two, so that no sum is rounded and the two can be compared exactly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx_models import model_of, node


@dataclass
class Value:
    name: str
    array: np.ndarray


def windows(x, size, stride, pad, fill=0):
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)], constant_values=fill)
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


class Quantized:
    def __init__(self, shape, levels=np.uint8):
        self.random = np.random.default_rng(0)
        self.levels = levels
        self.nodes = []
        self.constants = {}
        self.input = Value("x", self.random.integers(-64, 64, shape) / 16)

    def constant(self, array):
        name = f"c{len(self.constants)}"
        self.constants[name] = array
        return Value(name, array)

    def op(self, kind, inputs, array, **attributes):
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(node(kind, [each.name for each in inputs], [name], name, **attributes))
        return Value(name, array)

    def coding(self, scale, zero):
        """`zero` counts from the lowest level."""
        zero_point = self.levels(zero + np.iinfo(self.levels).min)
        return [self.constant(np.float32(scale)), self.constant(zero_point)]

    @staticmethod
    def snapped(array, scale, zero):
        return np.clip(np.rint(array / scale), -zero, 255 - zero) * scale

    def rounded(self, x, scale, zero=128):
        coding = self.coding(scale, zero)
        levels = self.op("QuantizeLinear", [x, *coding], None)
        return self.op("DequantizeLinear", [levels, *coding], self.snapped(x.array, scale, zero))

    def weights(self, shape, axis=0, zeros=0.9):
        levels = self.random.integers(-128, 128, shape) * (self.random.random(shape) >= zeros)
        scales = self.random.choice([1 / 256, 1 / 128], shape[axis])
        inputs = [np.int8(levels), np.float32(scales), np.zeros(shape[axis], np.int8)]
        real = np.moveaxis(np.moveaxis(levels, axis, -1) * scales, -1, axis)
        return self.op("DequantizeLinear", map(self.constant, inputs), real, axis=axis)

    def bias(self, count):
        levels = self.random.integers(-500, 500, count)
        inputs = [self.constant(np.int32(levels)), self.constant(np.float32(1 / 256))]
        return self.op("DequantizeLinear", inputs, levels / 256)

    def conv(self, x, outputs, size=3, zeros=0.9):
        w = self.weights((outputs, x.array.shape[1], size, size), zeros=zeros)
        b = self.bias(outputs)
        y = np.einsum("nchwij,ocij->nohw", windows(x.array, size, 1, size // 2), w.array)
        return self.op("Conv", [x, w, b], y + b.array[:, None, None], pads=[size // 2] * 4)

    def pool(self, kind, x, size, stride, pad=0):
        under = windows(x.array, size, stride, pad, -np.inf)
        y = under.max((4, 5)) if kind == "MaxPool" else under.mean((4, 5))
        return self.op(kind, [x], y, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[pad] * 4)

    def model(self, *outputs):
        names = [each.name for each in outputs]
        return model_of(self.nodes, self.input.array.shape, names, **self.constants)
