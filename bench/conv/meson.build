# conda-forge's oneDNN where `run` could install it, and otherwise Debian's.
onednn_prefix = meson.project_source_root() / '.bench' / 'onednn'
onednn_dep = cpp.find_library('dnnl', has_headers: 'dnnl.hpp', required: false)
if import('fs').is_dir(onednn_prefix / 'lib')
  onednn_dep = declare_dependency(
    compile_args: ['-isystem', onednn_prefix / 'include'],
    link_args: [onednn_prefix / 'lib' / 'libdnnl.so', '-Wl,-rpath,' + onednn_prefix / 'lib',
                '-Wl,--allow-shlib-undefined'],
  )
endif

openmp_dep = dependency('openmp', required: false)
if onednn_dep.found() and openmp_dep.found()
  executable('bench_conv', 'main.cpp', build_by_default: false,
             dependencies: [bench_dep, onednn_dep, openmp_dep])
endif
