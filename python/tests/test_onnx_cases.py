"""The node cases that the installed onnx package generates."""

import sys
import warnings

import numpy as np
from support import ROOT, Case, needs

import millrace


def as_array(value):
    from onnx import TensorProto, numpy_helper

    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


@needs("onnx", "ml_dtypes")  # An onnx from before ml_dtypes is run by tests/cli.
class NodeCases(Case):
    def network_of(self, file):
        return millrace.Network(file, threads=1)

    def outputs_of(self, model, values, constants):
        from onnx import numpy_helper

        stored = model.graph.initializer
        stored.extend(numpy_helper.from_array(values[name], name) for name in constants)
        file = model.SerializeToString()
        del stored[len(stored) - len(constants) :]
        network = self.network_of(file)
        with np.errstate(over="ignore"):
            results = network(
                {port.name: values[port.name].astype(port.dtype) for port in network.inputs}
            )
        return results if isinstance(results, tuple) else (results,)

    def check(self, case, values, constants):
        expected = [as_array(each) for each in case.data_sets[0][1]]
        # Such cases round after each step, and a network only where it is told to.
        types = {each.dtype.name for each in [*expected, *values.values()]}
        near = 2e-2 if "bfloat16" in types else 2e-3 if "float16" in types else 2e-4
        near = 0 if case.name.startswith("test_cast") and "float64" not in types else near
        for found, wanted in zip(
            self.outputs_of(case.model, values, constants), expected, strict=True
        ):
            self.assertEqual(found.shape, wanted.shape)
            self.assertEqual(found.dtype.kind == "f", "float" in wanted.dtype.name)
            with np.errstate(over="ignore"):
                np.testing.assert_allclose(found, wanted.astype(found.dtype), near, near / 5)

    def test_every_case_of_every_operator_passes_or_is_refused_by_name(self):
        from onnx.backend.test.case.node import collect_testcases

        sys.path.append(str(ROOT / "tests/cli"))
        from onnx_cases import OPERATORS, adapt, choices_of_constants, is_claimed, refusal_of

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            cases = [case for case in collect_testcases() if is_claimed(case.name, case.model)]
        passed = set()
        for case in cases:
            adapt(case.model)
            inputs = [port.name for port in case.model.graph.input]
            values = dict(zip(inputs, map(as_array, case.data_sets[0][0]), strict=True))
            for constants in choices_of_constants(case.name, case.model, inputs):
                with self.subTest(case.name):
                    if words := refusal_of(case.name):
                        with self.assertRaisesRegex(millrace.Error, words):
                            self.outputs_of(case.model, values, constants)
                        continue
                    self.check(case, values, constants)
                    passed |= {node.op_type for node in case.model.graph.node}
        self.assertEqual(OPERATORS - passed, set())
