executable('walk', 'walk.cpp', dependencies: bench_dep, build_by_default: false)
shared_module('resize', 'resize.cpp', dependencies: bench_dep, build_by_default: false)
shared_module('decode', 'decode.cpp', dependencies: bench_dep, build_by_default: false)
