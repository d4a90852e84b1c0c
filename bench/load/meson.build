executable('bench_loader', 'loader.cpp', dependencies: [bench_dep, jpeg_dep],
           build_by_default: false)
executable('bench_recipes', 'recipes.cpp', dependencies: bench_dep, build_by_default: false)
executable('bench_scaling', 'scaling.cpp', dependencies: bench_dep, build_by_default: false)
executable('bench_steps_values', 'steps_values.cpp', dependencies: bench_dep,
           build_by_default: false)
executable('bench_formats_values', 'formats_values.cpp', dependencies: bench_dep,
           build_by_default: false)
