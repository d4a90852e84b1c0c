# host_stb.cpp is first, so that the host's own stb_image comes before ours.
sources = files('host_stb.cpp', 'canvas.cpp', 'decode.cpp', 'encode.cpp', 'image.cpp', 'jpeg.cpp',
                'png.cpp', 'refuse.cpp', 'resize.cpp', 'scaled.cpp', 'seek.cpp')
dependencies = [allocations_dep]
if jpeg_dep.found()
  sources += files('scan.cpp')
  dependencies += declare_dependency(compile_args: '-DTEST_TURBO', dependencies: jpeg_dep)
endif
