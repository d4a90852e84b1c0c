executable('bench_outputs', 'outputs.cpp', dependencies: bench_dep, build_by_default: false)
