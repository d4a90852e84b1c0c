if not cpp.has_header('doctest/doctest.h')
  error('The tests need doctest (Debian: doctest-dev)')
endif

# The library is optimised in full. Its tests build a third faster without that.
quick = ['optimization=1']

test_include = include_directories('.')
test_dep = declare_dependency(
  include_directories: test_include,
  link_with: static_library('test_main', 'support/main.cpp',
                            include_directories: test_include, dependencies: strict_dep,
                            override_options: quick),
  dependencies: strict_dep,
)
allocations_dep = declare_dependency(
  link_whole: static_library('allocations', 'support/allocations.cpp',
                             include_directories: test_include, dependencies: strict_dep,
                            override_options: quick),
)
test_env = {'MILLRACE_SOURCE_DIR': meson.project_source_root()}
python = find_program('python3')

# Each folder sets `sources`, and may set `dependencies`. It becomes the program test_<folder>.
foreach folder : ['core', 'copy', 'record', 'image', 'cache', 'formats', 'dataset', 'load', 'conv', 'net',
                  'compress', 'policies']
  dependencies = []
  subdir(folder)
  program = executable('test_' + folder, sources,
                       dependencies: [test_dep, dependencies], override_options: unity + quick)
  test(folder, program, protocol: 'tap', env: test_env, timeout: 900)
endforeach

subdir('fuzz')
