"""Small ONNX models, and running them through the program."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from program import ProgramTest

node = helper.make_node


def floats(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def model_of(nodes, shape, outputs=("y",), opset=13, **constants):
    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "test", [floats("x", shape)], map(floats, outputs), tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


class ModelTest(ProgramTest):
    def save(self, model):
        (self.folder / "m.onnx").write_bytes(model.SerializeToString())

    def flags(self, model, x):
        self.save(model)
        np.save(self.folder / "x.npy", np.float32(x))
        return ["infer", "m.onnx", "--input", "x.npy", "-o", "y.npy"]

    def infer(self, model, x, *flags):
        report = self.json(*self.flags(model, x), *flags)
        return self.written(0), report

    def written(self, number):
        return np.load(self.folder / (f"y.{number}.npy" if number else "y.npy"))


def steps_of(report):
    return [layer["operation"] for layer in report["layers"]]
