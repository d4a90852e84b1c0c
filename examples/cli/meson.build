cli_sources = files(
  'augment.cpp',
  'cache.cpp',
  'compress.cpp',
  'conv.cpp',
  'export.cpp',
  'infer.cpp',
  'info.cpp',
  'load.cpp',
  'main.cpp',
  'pack.cpp',
  'verify.cpp',
  'warm.cpp',
)

millrace_program = executable('millrace', cli_sources,
  cpp_args: '-DMILLRACE_PROGRAM_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [strict_dep, jpeg_dep, dependency('CLI11', include_type: 'system'),
                 dependency('nlohmann_json', include_type: 'system')],
  override_options: unity,
  install: get_option('python'),
)

# Debian's own Python, which has the NumPy and Pillow that give these tests their expected values.
test('cli', find_program('/usr/bin/python3', 'python3'), protocol: 'tap', timeout: 2400,
     args: [meson.project_source_root() / 'tests/cli/main.py', millrace_program])
