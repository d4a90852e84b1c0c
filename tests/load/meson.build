sources = files(
  'augment.cpp',
  'batch.cpp',
  'faults.cpp',
  'mixup.cpp',
  'order.cpp',
  'pipeline.cpp',
  'ranks.cpp',
  'resume.cpp',
  'seek.cpp', 'state.cpp',
  'threads.cpp',
  'transforms.cpp',
)
dependencies = [allocations_dep, jpeg_dep]
