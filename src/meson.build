# The library compiled once, for a target that asks for it. With an object for each component, they
# build side by side, and a program links only those that it uses.
library_sources = files(
  'operators.cpp',
  'conv.cpp',
  'int8.cpp',
  'dataset.cpp',
  'formats.cpp',
  'net.cpp',
  'quantize.cpp',
  'compress.cpp',
  'load.cpp',
  'transforms.cpp',
  'step_registry.cpp',
  'cache.cpp',
  'remote.cpp',
  'decoders.cpp',
  'image.cpp',
  'onnx.cpp',
  'coco.cpp',
  'yolo.cpp',
  'voc.cpp',
  'record.cpp',
  'targets.cpp',
  'core.cpp',
  'copy.cpp',
  'turbo_decoder.cpp',
)

separate_dep = declare_dependency(compile_args: '-DMILLRACE_SEPARATE_COMPILATION',
                                  dependencies: millrace_dep)
jpeg_headers = dependency('libjpeg', include_type: 'system', required: false, allow_fallback: false)

millrace_compiled_dep = declare_dependency(
  link_with: static_library(
    'millrace', library_sources,
    cpp_args: warnings,
    dependencies: [separate_dep, jpeg_headers.partial_dependency(compile_args: true, includes: true)],
    override_options: ['cpp_std=c++20', 'unity=off'],
    build_by_default: false,
  ),
  dependencies: separate_dep,
)
