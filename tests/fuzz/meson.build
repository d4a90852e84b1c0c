# `replay` builds with any compiler. `fuzz` needs the flags that ./run in this folder gives.
fuzz_targets = [
  static_library('fuzz_files',
                 'datasets.cpp', 'beton.cpp', 'cache.cpp', 'cifar.cpp', 'idx.cpp', 'mill.cpp',
                 'recordio.cpp', 'tar.cpp',
                 dependencies: strict_dep, override_options: unity, build_by_default: false),
  static_library('fuzz_annotations',
                 'coco.cpp', 'instance.cpp', 'mask.cpp', 'raster.cpp', 'voc.cpp', 'yolo.cpp',
                 dependencies: strict_dep, override_options: unity, build_by_default: false),
  static_library('fuzz_others', 'target.cpp', 'image.cpp', 'manifest.cpp', 'onnx.cpp', 'scan.cpp',
                 include_directories: '..', dependencies: [strict_dep, jpeg_dep],
                 build_by_default: false),
]
executable('replay', 'replay.cpp',
           link_whole: fuzz_targets, dependencies: strict_dep, build_by_default: false)
executable('fuzz', 'libfuzzer.cpp', link_args: '-fsanitize=fuzzer',
           link_whole: fuzz_targets, dependencies: strict_dep, build_by_default: false)
