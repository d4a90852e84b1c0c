// The places in a PNG where Pillow finds an orientation.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_ORIENTATION_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_ORIENTATION_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/detail/formats/png.hpp"
#include "millrace/image/detail/orientation.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"

namespace millrace::inline v1::detail::png {

/// The text of a tEXt, zTXt or iTXt chunk, or an eXIf's data. Empty if it inflates past 1 MiB.
inline std::string text_of(const chunk& holder) {
  std::string_view rest = characters_of(holder.data());
  const auto skip_word = [&] {
    rest.remove_prefix(std::min(before_zero_byte(rest).size() + 1, rest.size()));
  };
  const auto skip_bytes = [&](std::size_t count) {
    rest.remove_prefix(std::min(count, rest.size()));
  };
  bool deflated = holder.is("zTXt");
  if (!holder.is("eXIf")) skip_word();
  if (deflated) skip_bytes(1);
  if (holder.is("iTXt")) {
    deflated = !rest.starts_with('\0');
    skip_bytes(2);
    skip_word();  // The language,
    skip_word();  // and the keyword in it.
  }
  if (!deflated) return std::string{rest};
  std::string text(std::size_t{1} << 20U, '\0');
  const char* const packed = rest.data();
  const int length =
      stb::stbi_zlib_decode_buffer(text.data(), static_cast<int>(text.size()), packed,
                                   static_cast<int>(std::min(rest.size(), text.size())));
  text.resize(static_cast<std::size_t>(std::max(length, 0)));
  return text;
}

/// ImageMagick's form: three lines, and then the bytes in hexadecimal.
inline std::string from_raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string bytes;
  for (text = without_outer_space(text); text.size() >= 2;
       text = without_outer_space(text.substr(2))) {
    bytes += static_cast<char>(parse_number<std::uint8_t>(text.substr(0, 2), 16).value_or(0));
  }
  return bytes;
}

inline int read_orientation(std::span<const std::byte> bytes) {
  std::optional<chunk> exif;
  std::optional<chunk> raw_profile;
  std::optional<chunk> xmp;
  for_each_chunk(bytes, [&](const chunk& next) {
    const bool is_text = next.is("tEXt") || next.is("zTXt") || next.is("iTXt");
    const std::string_view keyword = is_text ? before_zero_byte(characters_of(next.data())) : "";
    if (next.is("eXIf") || keyword == "exif") exif = next;
    if (keyword == "Raw profile type exif") raw_profile = next;
    if (keyword == "XML:com.adobe.xmp") xmp = next;
  });
  const auto checked_text = [&](const chunk& holder) {
    holder.check(bytes);
    return text_of(holder);
  };
  std::optional<int> code;
  if (exif) {
    code = exif_orientation(bytes_of_text(checked_text(*exif)));
  } else if (raw_profile) {
    code = exif_orientation(bytes_of_text(from_raw_profile(checked_text(*raw_profile))));
  }
  // A damaged packet that says nothing of the orientation is ignored like any other text.
  if (!code && xmp && xmp_orientation(text_of(*xmp))) code = xmp_orientation(checked_text(*xmp));
  return code.value_or(1);
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_ORIENTATION_HPP
