bench_dep = declare_dependency(include_directories: '.', dependencies: strict_dep)

# Each folder has a `run` script, which installs its peers and builds its program.
foreach folder : ['conv', 'copy', 'records', 'prepare', 'load', 'network', 'compress']
  subdir(folder)
endforeach
