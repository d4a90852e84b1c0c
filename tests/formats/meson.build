sources = files('beton.cpp', 'cifar.cpp', 'copies.cpp', 'gzip.cpp', 'idx.cpp', 'open.cpp',
                'recordio.cpp', 'webdataset.cpp')
dependencies = [allocations_dep]
