sources = files(
  'content_cache.cpp',
  'eviction.cpp',
  'file_digests.cpp',
  'forged.cpp',
  'sharing.cpp',
)
