subdir('cli')

executable('demo', 'demo.cpp', dependencies: strict_dep)

# A tutorial runs with no arguments, from the root of the checkout, and is a test.
tutorial_env = {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'}
foreach source : run_command('sh', '-c', 'ls [0-9][0-9]_*.cpp 2>/dev/null || true', check: true).stdout().split()
  name = source.split('.')[0]
  test(name, executable(name, source, dependencies: [strict_dep, name == '02_threads' ? dependency('openmp') : []]), suite: 'tutorials',
       workdir: meson.project_source_root(), env: tutorial_env, timeout: 120)
endforeach

foreach folder : ['mpi', 'pytorch']
  if import('fs').exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
