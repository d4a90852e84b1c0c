sources = files('errors.cpp', 'int8.cpp', 'layer.cpp', 'nhwc.cpp', 'plan.cpp', 'real_weights.cpp', 'shapes.cpp', 'weights.cpp')
dependencies = [allocations_dep]
