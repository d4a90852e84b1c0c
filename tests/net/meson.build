sources = files('chains.cpp', 'graph.cpp', 'layouts.cpp', 'onnx.cpp', 'operators.cpp', 'quantize.cpp',
                'write_onnx.cpp')
dependencies = [allocations_dep]
