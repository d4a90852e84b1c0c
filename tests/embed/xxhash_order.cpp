// Compiled with the host's xxHash and Millrace's forced in, in either order.
#include <string_view>
#include <typeinfo>

#include "expect.hpp"

// A host may ask for more of xxHash later.
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

int main(int /*count*/, char** arguments) {
  const std::string_view text = arguments[0];
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  XXH3_128bits_update(&state, text.data(), text.size());
  const XXH128_hash_t hosts = XXH3_128bits_digest(&state);
  expect(millrace::hash(std::as_bytes(std::span{text})).low == hosts.low64, "the hashes agree");
#ifndef HOST_INLINES_XXHASH
  expect(typeid(hosts).name() == std::string_view{"13XXH128_hash_t"}, "its type keeps its name");
#endif
}
