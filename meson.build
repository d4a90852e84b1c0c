project('millrace', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false'],
)

cpp = meson.get_compiler('cpp')

# Only the headers are taken: the .pc files also add -l flags, and Millrace links nothing.
required_headers = []
foreach name : ['xtensor', 'libhwy', 'stb', 'libxxhash']
  found = dependency(name, include_type: 'system')
  required_headers += found.partial_dependency(compile_args: true, includes: true)
endforeach

millrace_dep = declare_dependency(
  include_directories: 'include',
  dependencies: [required_headers, dependency('threads')],
)
meson.override_dependency('millrace', millrace_dep)

if get_option('developer').disable_auto_if(meson.is_subproject()).allowed()
  strict_dep = declare_dependency(
    compile_args: ['-Wall', '-Wextra', '-Wpedantic', '-Wconversion', '-Wshadow', '-Werror'],
    dependencies: millrace_dep,
  )
  jpeg_dep = dependency('libjpeg', include_type: 'system', required: not meson.is_cross_build())
  # One translation unit for each program, since parsing xtensor is most of the compile time.
  unity = ['unity=on', 'unity_size=100']

  subdir('tests')
  if not meson.is_cross_build()
    subdir('examples')
    subdir('bench')
  endif
endif
