// NumPy's .npy files. xtensor's own reader accepts a cut file, its writer is not atomic, and its
// header costs every includer seconds of <regex>.
#ifndef MILLRACE_CORE_NPY_HPP
#define MILLRACE_CORE_NPY_HPP

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/core/arithmetic.hpp"
#include "millrace/core/atomic_file.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/file.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {
namespace detail {

// The magic and version 1.0, which NumPy writes for every array of plain numbers.
inline constexpr std::string_view npy_magic{"\x93NUMPY\x01\x00", 8};
inline constexpr std::size_t npy_text_offset = npy_magic.size() + sizeof(std::uint16_t);

template <class T>
  requires std::is_arithmetic_v<T>
std::string npy_type() {
  const char integer = std::is_signed_v<T> ? 'i' : 'u';
  const char number = std::is_floating_point_v<T> ? 'f' : integer;
  return concat(sizeof(T) == 1 ? '|' : '<', std::is_same_v<T, bool> ? 'b' : number, sizeof(T));
}

/// All that comes before the elements of a row-major array of `T`.
template <class T>
std::string npy_preamble(std::span<const std::size_t> shape) {
  std::string text = "{'descr': '" + npy_type<T>() + "', 'fortran_order': False, 'shape': (";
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
inline npy_header read_npy_header(const file& source, std::uint64_t at = 0) {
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
    const auto parsed = std::from_chars(digits.begin(), digits.end(), header.shape.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != digits.end()) {
      fail(errc::corrupt, name, " has \"", digits, "\" in its shape");
    }
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
  }
  return header;
}

template <class Tensor>
Tensor read_npy_as(const std::filesystem::path& path, std::optional<std::size_t> rank) {
  using value_type = typename Tensor::value_type;
  const file source{path};
  const npy_header header = read_npy_header(source);
  if (const std::string type = npy_type<value_type>(); header.type != type) {
    fail(errc::mismatch, path.native(), " holds NumPy type ", header.type, ", not ", type,
         "; convert it with astype('", type, "')");
  }
  if (rank && header.shape.size() != *rank) {
    fail(errc::mismatch, path.native(), " has shape ", shape_text(header.shape),
         ", but an array of rank ", *rank, " is needed");
  }
  const std::size_t bytes = checked_product(
      {element_count(header.shape, path.native()), sizeof(value_type)}, path.native());
  if (bytes > source.size() - header.data_offset) {
    fail(errc::corrupt, path.native(), " is cut short: shape ", shape_text(header.shape), " needs ",
         bytes, " bytes of data");
  }
  auto values = Tensor::from_shape(header.shape);
  source.read(header.data_offset, std::as_writable_bytes(std::span{values.data(), values.size()}));
  if (header.column_major) {
    const auto stored = values.storage();
    std::copy(stored.begin(), stored.end(), values.template begin<xt::layout_type::column_major>());
  }
  return values;
}

}

/// Reads an array of `T` with `Rank` dimensions. Another type or rank, or a cut file, is an error.
template <class T, std::size_t Rank>
tensor<T, Rank> read_npy(const std::filesystem::path& path) {
  return detail::read_npy_as<tensor<T, Rank>>(path, Rank);
}

/// The same for an array of any rank.
template <class T>
dynamic_tensor<T> read_npy(const std::filesystem::path& path) {
  return detail::read_npy_as<dynamic_tensor<T>>(path, std::nullopt);
}

/// Writes any xtensor expression, atomically.
template <class Expression>
void write_npy(const std::filesystem::path& path, const xt::xexpression<Expression>& values) {
  using value_type = std::remove_cv_t<typename Expression::value_type>;
  const Expression& array = values.derived_cast();
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  const detail::contiguous<value_type> elements{array};
  detail::atomic_file output{path};
  output.append(detail::bytes_of_text(detail::npy_preamble<value_type>(shape)));
  output.append(std::as_bytes(std::span{elements.data(), array.size()}));
  output.publish();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_NPY_HPP
