mpi_dep = dependency('ompi-c', include_type: 'system', required: false)
mpirun = find_program('mpirun', required: false)
if not (mpi_dep.found() and mpirun.found())
  test('mpi', python, args: skip_for + 'Open MPI', suite: 'tutorials')
  subdir_done()
endif

shards = executable('shards', 'shards.cpp', cpp_args: '-DOMPI_SKIP_MPICXX',
                    dependencies: [strict_dep, mpi_dep])

# On this machine alone, over shared memory, whatever its user and number of cores.
one_machine = ['--allow-run-as-root', '--oversubscribe', '--mca', 'btl', 'self,vader']
# Four ranks do not divide the six photos, so that padding is exercised too.
foreach ranks : ['2', '4']
  test('mpi_' + ranks + '_ranks', mpirun, suite: 'tutorials', timeout: 120,
       args: [one_machine, '-np', ranks, shards, 'examples/data',
              meson.current_build_dir() / 'shards-' + ranks],
       workdir: meson.project_source_root(), env: tutorial_env)
endforeach
