executable('walk', 'walk.cpp', dependencies: bench_dep, build_by_default: false)
shared_module('resize', 'resize.cpp', dependencies: bench_dep, build_by_default: false)
shared_module('decode', 'decode.cpp', dependencies: bench_dep, build_by_default: false)

spng = dependency('spng', include_type: 'system', required: false)
if spng.found()
  shared_module('png_bench', 'png.cpp', dependencies: [bench_dep, spng], build_by_default: false)
endif
