subdir('cli')

# The arguments of a test that reports a skip, less the name of the package that it lacks.
skip_for = ['-c', 'import sys; print(sys.argv[1], "is not installed"); sys.exit(77)']

executable('demo', 'demo.cpp', dependencies: strict_dep)

# A tutorial runs with no arguments, from the root of the checkout, and is a test.
tutorial_env = {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'}
openmp_dep = dependency('openmp', required: false, disabler: true)
if is_disabler(openmp_dep)
  test('08_threads', python, args: skip_for + 'OpenMP', suite: 'tutorials')
endif
foreach name, extra_dependencies : {
  '01_prepare_and_load': [],
  '02_loader': [],
  '03_images': [],
  '04_augment_once': [],
  '05_cache': [],
  '06_records': [],
  '07_formats': [],
  '08_threads': [openmp_dep],
  '09_sparse_convolution': [],
  '10_pruned_network': [],
  '11_frame_to_logits': [],
  '12_copy': [],
  '13_detection': [],
  '14_int8': [],
  '15_segmentation': [],
  '16_boxes': [],
}
  tutorial = executable(name, name + '.cpp', dependencies: [strict_dep, extra_dependencies])
  test(name, tutorial, suite: 'tutorials', workdir: meson.project_source_root(), env: tutorial_env,
       timeout: 120)
endforeach

subdir('mpi')
