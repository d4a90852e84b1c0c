sources = files('bytes.cpp', 'tensors.cpp')
dependencies = [allocations_dep]
