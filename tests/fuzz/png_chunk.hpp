// A PNG's chunk with its checksum, which a fuzzer would not find.
#ifndef MILLRACE_TESTS_FUZZ_PNG_CHUNK_HPP
#define MILLRACE_TESTS_FUZZ_PNG_CHUNK_HPP

#include <cstdint>
#include <string>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/detail/crc32.hpp"
#include "target.hpp"

namespace fuzz {

inline std::string chunk(const std::string& name, const std::string& data) {
  return big(static_cast<std::uint32_t>(data.size())) + name + data +
         big(mr::detail::crc32(mr::detail::bytes_of_text(name + data)));
}

}  // namespace fuzz

#endif  // MILLRACE_TESTS_FUZZ_PNG_CHUNK_HPP
