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
  'step_registry.cpp',
  'steps.cpp',
  'targets.cpp',
  'threads.cpp',
  'transforms.cpp',
  'unequal.cpp',
  'views.cpp',
)
dependencies = [allocations_dep, jpeg_dep]
