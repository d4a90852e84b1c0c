sources = files('graph.cpp', 'onnx.cpp', 'operators.cpp', 'quantize.cpp')
dependencies = [allocations_dep]
