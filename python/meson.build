# The Python package, which `pip install .` builds through pyproject.toml.
py = import('python').find_installation(pure: false)

nanobind = run_command(py, '-c', 'import nanobind; print(nanobind.__path__[0], end="")',
                       check: true).stdout()
nanobind_dep = declare_dependency(
  compile_args: ['-isystem' + nanobind / 'include', '-isystem' + nanobind / 'ext/robin_map/include',
                 '-DNB_COMPACT_ASSERTIONS', '-fno-strict-aliasing'],
  dependencies: py.dependency(),
)
nanobind_library = static_library('nanobind', nanobind / 'src/nb_combined.cpp',
                                  dependencies: nanobind_dep, gnu_symbol_visibility: 'hidden')

py.extension_module(
  '_core',
  'binding/dataset.cpp', 'binding/instances.cpp', 'binding/loader.cpp', 'binding/module.cpp',
  'binding/network.cpp', 'binding/compress.cpp', 'binding/prepare.cpp', 'binding/steps.cpp',
  cpp_args: '-DMILLRACE_PROGRAM_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [strict_dep, jpeg_dep, nanobind_dep],
  link_with: nanobind_library,
  # Another module's copy of Millrace, xtensor or Highway must not be mistaken for this one.
  link_args: '-Wl,--exclude-libs,ALL',
  override_options: unity,
  subdir: 'millrace',
  install: true,
)

install_subdir('millrace', install_dir: py.get_install_dir(), exclude_directories: '__pycache__')
