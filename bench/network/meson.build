executable('bench_network', 'worker.cpp', dependencies: bench_dep, build_by_default: false)
