sources = files('file.cpp', 'hash.cpp', 'machine.cpp', 'npy.cpp', 'random.cpp', 'simd.cpp',
                'tensor.cpp', 'thread_pool.cpp', 'wide_hash.cpp')
dependencies = [allocations_dep]
