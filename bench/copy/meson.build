executable('bench_copy', 'copy.cpp', dependencies: bench_dep, build_by_default: false)
