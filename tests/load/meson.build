sources = files(
  'order.cpp',
  'ranks.cpp',
  'state.cpp',
)
dependencies = [allocations_dep, jpeg_dep]
