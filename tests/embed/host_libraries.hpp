// A host's own stb_image and xxHash, set up unlike Millrace's.
#ifndef MILLRACE_TESTS_EMBED_HOST_LIBRARIES_HPP
#define MILLRACE_TESTS_EMBED_HOST_LIBRARIES_HPP

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_PNM
#include <stb/stb_image.h>

#ifdef HOST_INLINES_XXHASH
#define XXH_INLINE_ALL
#endif
#ifdef HOST_IMPLEMENTS_XXHASH
#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#endif
#include <xxhash.h>

#endif  // MILLRACE_TESTS_EMBED_HOST_LIBRARIES_HPP
