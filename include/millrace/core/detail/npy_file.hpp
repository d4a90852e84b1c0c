// The header of a .npy file, version 1.0.
#ifndef MILLRACE_CORE_DETAIL_NPY_FILE_HPP
#define MILLRACE_CORE_DETAIL_NPY_FILE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

// The magic and version 1.0, which NumPy writes for every array of plain numbers.
inline constexpr std::string_view npy_magic{"\x93NUMPY\x01\x00", 8};
inline constexpr std::size_t npy_text_offset = npy_magic.size() + sizeof(std::uint16_t);

/// All that comes before the elements of a row-major array of NumPy's `type`.
inline std::string npy_preamble(const std::string& type, std::span<const std::size_t> shape) {
  std::string text = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (";
  for (const std::size_t extent : shape) text += std::to_string(extent) + ",";
  text += "), }";
  text.resize(round_up(npy_text_offset + text.size() + 1, 64) - npy_text_offset, ' ');
  text.back() = '\n';
  std::string start{npy_magic};
  start.resize(npy_text_offset);
  store_unaligned(&start[npy_magic.size()], static_cast<std::uint16_t>(text.size()));
  return start + text;
}

struct npy_header {
  std::string type;
  bool column_major = false;
  std::vector<std::size_t> shape;
  std::size_t data_offset = 0;
};

/// `at` is where the .npy bytes start in the file. The data offset counts from the file's start.
/// `File` has the `path`, `read` and `read_up_to` of `file`.
template <class File>
npy_header read_npy_header(const File& source, std::uint64_t at = 0) {
  const std::string& name = source.path().native();
  std::array<char, npy_text_offset> start{};
  if (source.read_up_to(at, std::as_writable_bytes(std::span{start})) < start.size() ||
      !std::equal(npy_magic.begin(), npy_magic.end(), start.begin())) {
    fail(errc::corrupt, name, " is not a .npy file of version 1.0");
  }
  std::string text(load_unaligned<std::uint16_t>(&start[npy_magic.size()]), '\0');
  source.read(at + start.size(), std::as_writable_bytes(std::span{text}));
  const std::size_t data_offset = at + start.size() + text.size();
  std::erase(text, ' ');

  const auto between = [&](std::string_view open, char close) {
    const std::size_t key = text.find(open);
    const std::size_t end = key == std::string::npos ? key : text.find(close, key + open.size());
    if (end == std::string::npos) fail(errc::corrupt, name, " has no ", open, " in its header");
    return std::string_view{text}.substr(key + open.size(), end - key - open.size());
  };
  npy_header header{std::string{between("'descr':'", '\'')},
                    text.find("'fortran_order':True") != std::string::npos,
                    {},
                    data_offset};
  for (std::string_view rest = between("'shape':(", ')'); !rest.empty();) {
    const std::string_view digits = rest.substr(0, rest.find(','));
    const auto extent = parse_number<std::size_t>(digits);
    if (!extent) fail(errc::corrupt, name, " has \"", digits, "\" in its shape");
    header.shape.push_back(*extent);
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
  }
  return header;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_NPY_FILE_HPP
