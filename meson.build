project('millrace', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false'],
)

cpp = meson.get_compiler('cpp')

# Each is looked for by its name, then by its header, and else comes from its wraps.
packages = {
  'xtensor': {'header': 'xtensor/xtensor.hpp', 'wraps': ['xtensor-headers', 'xtl-headers']},
  'libhwy': {'header': 'hwy/highway.h', 'wraps': ['highway-headers']},
  'stb': {'header': 'stb_image.h', 'wraps': ['stb-headers']},
  'libxxhash': {'header': 'xxhash.h', 'wraps': ['xxhash-headers']},
}
if get_option('onnx').allowed()
  wraps = get_option('onnx').enabled() ? ['protozero-headers'] : []
  packages += {'protozero': {'header': 'protozero/pbf_reader.hpp', 'wraps': wraps}}
endif

headers = []
header_folders = []
pkg_config_names = []
foreach name, package : packages
  found = dependency(name, required: false, allow_fallback: package['wraps'].length() > 0)
  if found.found()
    # Only the headers are taken: the .pc files also add -l flags, and Millrace links nothing.
    headers += found.as_system().partial_dependency(compile_args: true, includes: true)
    if found.type_name() == 'pkgconfig'
      header_folders += found.get_variable('includedir', default_value: '')
      pkg_config_names += name
    endif
  elif not cpp.has_header(package['header'])
    foreach wrap : package['wraps']
      fallback = subproject(wrap)
      headers += fallback.get_variable('headers_dep')
      header_folders += fallback.get_variable('header_folder')
    endforeach
  endif
endforeach

developer = get_option('developer').disable_auto_if(meson.is_subproject())
foreach header, package : {
  'doctest/doctest.h': 'doctest-dev',
  'CLI/CLI.hpp': 'libcli11-dev',
  'nlohmann/json.hpp': 'nlohmann-json3-dev',
  'jpeglib.h': 'libjpeg62-turbo-dev',
  'protozero/pbf_reader.hpp': 'libprotozero-dev',
}
  if developer.auto() and not cpp.has_header(header)
    warning(f'No tests or examples will be built: they need <@header@> (Debian: @package@)')
    developer = developer.disable_auto_if(true)
  endif
endforeach

# These are linked, so outside Millrace's own programs they are used only if asked for.
linked = []
foreach option, libraries : {
  'png': {'libpng': '>=1.6', 'libisal': '>=2.30'},
  'webp': {'libwebp': '>=1.0'},
  'tiff': {'libtiff-4': '>=4.5'},
  'yaml': {'yaml-0.1': '>=0.2'},
  'xml': {'pugixml': '>=1.10'},
  'curl': {'libcurl': '>=7.88'},
}
  wanted = get_option(option).disable_auto_if(not developer.allowed())
  present = []
  foreach name, version : libraries
    library = dependency(name, version: version, include_type: 'system', required: wanted)
    present += library.found() ? [library] : []
  endforeach
  if present.length() == libraries.keys().length()
    linked += declare_dependency(compile_args: '-DMILLRACE_WITH_' + option.to_upper(),
                                 dependencies: present)
  endif
endforeach

millrace_dep = declare_dependency(
  include_directories: 'include',
  dependencies: [headers, linked, dependency('threads')],
)
meson.override_dependency('millrace', millrace_dep)

warnings = []
if developer.allowed()
  warnings = ['-Wall', '-Wextra', '-Wpedantic', '-Wconversion', '-Wshadow', '-Werror']
endif

subdir('src')
meson.override_dependency('millrace-compiled', millrace_compiled_dep)

if not (meson.is_subproject() or get_option('python'))
  subdir('packaging')
endif

if developer.allowed() or get_option('python')
  strict_dep = declare_dependency(compile_args: warnings, dependencies: millrace_compiled_dep)
  jpeg_dep = dependency('libjpeg', include_type: 'system', required: not meson.is_cross_build())
  # One translation unit for each program, since parsing xtensor is most of the compile time.
  unity = ['unity=on', 'unity_size=100']
endif

if developer.allowed()
  subdir('tests')
  if not meson.is_cross_build()
    subdir('examples')
    subdir('bench')
  endif
elif get_option('python')
  subdir('examples/cli')
endif

if get_option('python')
  subdir('python')
endif
