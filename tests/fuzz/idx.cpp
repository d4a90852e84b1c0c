// MNIST's IDX, and gzip around it. The input's parts are a file and perhaps its labels.
#include "datasets.hpp"

namespace fuzz {
namespace {

std::string idx_of(char type, const std::vector<std::uint32_t>& shape, std::size_t data_bytes) {
  std::string bytes{'\0', '\0', type, static_cast<char>(shape.size())};
  for (const std::uint32_t extent : shape) bytes += big(extent);
  return bytes + std::string(data_bytes, '\x81');
}

inputs idx_seeds() {
  using namespace std::string_literals;
  // An array of 8 by 16 bytes in a block with Huffman codes of its own, as zlib packs it.
  const std::string coded =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x1d\x8c\xb1\x0d\x00\x31\x0c\x02\xd1\x37\xa4\xfc"
      "\x31\x18\x87\xfd\xa7\xc9\x91\xc2\x12\x1c\x06\xe9\x7c\x92\x0e\xf7\x3b\xad\x82\x72\x1b\x44"
      "\x62\x4c\x12\xd5\x80\x91\x1a\xa7\xaa\x90\x2e\x8a\x9c\xf9\x10\x11\x53\x84\xa8\xef\x77\x2d"
      "\xf8\xc8\x7e\x97\x41\x36\xdd\xb5\xd8\xe9\xc4\x03\x88\x5e\x9c\x84\xff\x37\x8c\x00\x00\x00"s;
  return {joined({idx_of(0x08, {2, 2, 3}, 12), idx_of(0x08, {2}, 2)}),
          joined({idx_of(0x08, {1, 2, 2, 3}, 12), idx_of(0x0C, {1}, 4)}), idx_of(0x0D, {2, 3}, 24),
          gzipped(idx_of(0x0B, {2}, 0)) + gzipped("abcd"), coded};
}

void run_idx(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  if (parts.size() == 1) return check_dataset(write("data-idx", input));
  write("labels-idx1-ubyte", parts[1]);
  check_dataset(write("images-idx3-ubyte", parts[0]));
}

const bool idx_added = add("idx", {idx_seeds, run_idx});

}  // namespace
}  // namespace fuzz
