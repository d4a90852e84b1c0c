sources = files('graph.cpp', 'onnx.cpp', 'operators.cpp')
dependencies = [allocations_dep]
