sources = files('conversion.cpp', 'image_folder.cpp', 'manifest.cpp', 'outputs.cpp', 'prepare.cpp',
                'reuse.cpp', 'split.cpp', 'store_jpeg.cpp', 'stream.cpp', 'targets.cpp')
