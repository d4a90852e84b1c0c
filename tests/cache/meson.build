sources = files(
  'content_cache.cpp',
  'eviction.cpp',
  'file_digests.cpp',
  'forged.cpp',
  'packs.cpp',
  'sharing.cpp',
)
dependencies = [allocations_dep]
