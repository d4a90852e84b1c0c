// MNIST's IDX: one big-endian array with a sample along its first axis, and labels in a second
// file.
#ifndef MILLRACE_FORMATS_DETAIL_IDX_READER_HPP
#define MILLRACE_FORMATS_DETAIL_IDX_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/formats/detail/foreign_file.hpp"

namespace millrace::inline v1::detail::idx {

inline std::optional<element_type> element_for(char code) noexcept {
  switch (code) {
    case 0x08: return element_type::uint8;
    case 0x09: return element_type::int8;
    case 0x0B: return element_type::int16;
    case 0x0C: return element_type::int32;
    case 0x0D: return element_type::float32;
    case 0x0E: return element_type::float64;
    default: return std::nullopt;
  }
}

inline bool recognises(scanner& source) {
  const std::string_view start = source.start(4);
  return start.size() == 4 && is_blank(start.substr(0, 2)) && element_for(start[2]) &&
         start[3] >= 1 && static_cast<std::size_t>(start[3]) <= 1 + max_array_rank;
}

/// Whether a header that `recognises` is that of a whole file or of one cut short.
inline bool is_believable(scanner& source) {
  const std::string_view start = source.start(4 * (2 + max_array_rank));
  const std::size_t rank = static_cast<unsigned char>(start[3]);
  if (start.size() < 4 * (1 + rank)) return true;
  auto bytes = static_cast<double>(size_of(*element_for(start[2])));
  for (std::size_t axis = 1; axis <= rank; ++axis) {
    bytes *= __builtin_bswap32(load_unaligned<std::uint32_t>(&start[4 * axis]));
  }
  return bytes + static_cast<double>(start.size()) >= static_cast<double>(source.size()) &&
         bytes < 0x1p48;
}

struct layout {
  explicit layout(scanner& source) {
    if (!recognises(source)) source.corrupt(0, "this is no IDX header");
    const std::string start{source.start(4)};
    const auto next_extent = [&] {
      data += 4;
      return std::size_t{__builtin_bswap32(source.value<std::uint32_t>(data - 4, "the header"))};
    };
    element = *element_for(start[2]);
    count = next_extent();
    sample_bytes = size_of(element);
    bool overflows = false;
    for (int axis = 1; axis < start[3]; ++axis) {
      shape.push_back(next_extent());
      overflows |= __builtin_mul_overflow(sample_bytes, shape.back(), &sample_bytes);
    }
    std::uint64_t total = 0;
    if (overflows || sample_bytes == 0 || __builtin_mul_overflow(count, sample_bytes, &total)) {
      source.corrupt(4, "the header's dimensions are impossible");
    }
    source.require(data, total, concat("the data of ", count, " samples"));
    if (data + total != source.size()) {
      source.corrupt(data + total, "data follows the ", count, " samples that the header claims");
    }
  }

  [[nodiscard]] byte_range range_of(std::size_t index) const noexcept {
    return {data + index * sample_bytes, sample_bytes};
  }

  [[nodiscard]] bool holds_images() const noexcept {
    return element == element_type::uint8 &&
           (shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4));
  }

  element_type element = element_type::uint8;
  std::size_t count = 0;
  std::vector<std::size_t> shape;  ///< Of a sample.
  std::size_t sample_bytes = 0;
  std::uint64_t data = 4;  ///< The offset of the first sample.
};

/// The labels that go with a name like train-images-idx3-ubyte; nothing for another kind of name.
inline std::optional<location> find_labels(const location& images) {
  std::string name = images.path.filename();
  const auto replace = [&name](std::string_view word, std::string_view other) {
    const std::size_t at = name.rfind(word);
    if (at != std::string::npos) name.replace(at, word.size(), other);
    return at != std::string::npos;
  };
  if (!replace("images", "labels")) return std::nullopt;
  const bool conventional = replace("idx3", "idx1") || replace("idx4", "idx1");
  const std::string other_packing =
      name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz";
  for (const std::string& candidate : {name, other_packing}) {
    if (auto found = images.beside(candidate)) return found;
  }
  if (!conventional) return std::nullopt;
  fail(errc::not_found, "the labels of ", images.path.native(), " are missing: put ", name,
       " beside it, or take \"images\" out of its name to read it without labels");
}

template <class... OnUse>
class reader final : public foreign_file {
 public:
  explicit reader(input_file& input) : foreign_file{input}, layout_{input.scan()} {
    schema described{{layout_.holds_images()
                          ? field::image("image")
                          : field::array("data", layout_.element, layout_.shape)}};
    if (const auto place = find_labels(input.named())) {
      input_file labels = input.companion(*place);
      open_labels(labels);
      described.fields.push_back(field::integer("label"));
    }
    describe(std::move(described), layout_.count);
  }

 private:
  void open_labels(input_file& input) {
    const layout found{input.scan()};
    if (!found.shape.empty() || found.element >= element_type::float16) {
      input.scan().unsupported(2, "labels must be one integer for each image");
    }
    if (found.count != layout_.count) {
      fail_at(errc::mismatch, input.scan().name(), 4, "there are ", found.count, " labels for the ",
              layout_.count, " samples of ", name());
    }
    labels_.emplace(found, input.open_stored());
    read_also(input);
  }

  byte_range range_of(std::size_t index, read_buffer& /*unused*/) const override {
    return layout_.range_of(index);
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    const std::span<const std::byte> sample = bytes(layout_.range_of(index), buffer);
    const std::vector<std::size_t>& shape = layout_.shape;
    if (layout_.holds_images()) {
      const std::size_t channels = shape.size() == 3 ? shape[2] : 1;
      values[0] = stored_image{sample, image_encoding::raw, shape[1], shape[0], channels};
    } else {
      values[0] = field_value::array(layout_.element, shape, little_endian(sample, buffer));
    }
    if (labels_) values[1] = label_of(index, buffer);
  }

  std::span<const std::byte> little_endian(std::span<const std::byte> sample,
                                           read_buffer& buffer) const {
    const std::size_t last = size_of(layout_.element) - 1;
    if (last == 0) return sample;
    const std::span<std::byte> turned = buffer.allocate(sample.size());
    for (std::size_t i = 0; i < sample.size(); ++i) turned[i] = sample[i ^ last];
    return turned;
  }

  std::int64_t label_of(std::size_t index, read_buffer& buffer) const {
    const auto& [shape, stored] = *labels_;
    const byte_range range = shape.range_of(index);
    const std::span<const std::byte> digits = stored.read(range.offset, range.size, buffer);
    const bool negative = shape.element != element_type::uint8 && digits[0] >= std::byte{0x80};
    std::int64_t label = negative ? -1 : 0;
    for (const std::byte digit : digits) label = label * 256 + std::to_integer<int>(digit);
    return label;
  }

  layout layout_;
  std::optional<std::pair<layout, any_file>> labels_;
};

}  // namespace millrace::inline v1::detail::idx

#endif  // MILLRACE_FORMATS_DETAIL_IDX_READER_HPP
