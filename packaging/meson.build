# What `meson install` installs, and the drop-in folder. All of it is the same on every processor,
# and finds the headers relative to itself.
includedir = get_option('includedir')
datadir = get_option('datadir')

install_headers('../include/millrace.hpp')
install_subdir('../include/millrace', install_dir: includedir)
install_data(library_sources, install_dir: datadir / 'millrace/src')
install_data('millrace-targets.cmake', install_dir: datadir / 'cmake/millrace')
install_data('../LICENSE', install_dir: datadir / 'licenses/millrace')

python = find_program('python3')
relative_path = 'import os, sys; print(os.path.relpath(*sys.argv[1:]))'
prefix = get_option('prefix')
facts = {
  'version': meson.project_version(),
  'datadir_to_includedir': run_command(python, '-c', relative_path, prefix / includedir,
                                       prefix / datadir, check: true).stdout().strip(),
  'pkg_config_names': ' '.join(pkg_config_names),
}
foreach name, folder : {
  'millrace.pc': 'pkgconfig',
  'millrace-config.cmake': 'cmake/millrace',
  'millrace-config-version.cmake': 'cmake/millrace',
}
  configure_file(input: name + '.in', output: name, configuration: facts,
                 install_dir: datadir / folder)
endforeach

run_target('drop-in', command: [
  python, files('drop_in.py'), meson.project_build_root() / 'drop-in',
  '--folders', header_folders,
  '--', cpp.cmd_array(), get_option('cpp_args'),
])
