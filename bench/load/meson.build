executable('bench_loader', 'loader.cpp', dependencies: [bench_dep, jpeg_dep],
           build_by_default: false)
