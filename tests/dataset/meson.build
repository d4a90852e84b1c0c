sources = files('conversion.cpp', 'image_folder.cpp', 'manifest.cpp', 'prepare.cpp', 'reuse.cpp',
                'split.cpp', 'stream.cpp', 'targets.cpp')
