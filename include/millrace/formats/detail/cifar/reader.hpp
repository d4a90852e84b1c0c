// CIFAR's binary files: records of one or two label bytes and three 32x32 planes, and nothing else.
#ifndef MILLRACE_FORMATS_DETAIL_CIFAR_READER_HPP
#define MILLRACE_FORMATS_DETAIL_CIFAR_READER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/core/detail/simd.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/detail/foreign_file.hpp"

#define MILLRACE_KERNELS "millrace/formats/detail/cifar/kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail::cifar {

inline constexpr std::size_t side = 32;
inline constexpr std::size_t plane = side * side;

struct variant {
  data_format format;
  std::size_t label_bytes;  ///< The last is the class; one before it is the coarse class.
  std::array<std::uint8_t, 2> label_counts;
  std::string_view class_file;

  [[nodiscard]] constexpr std::size_t record_bytes() const { return label_bytes + 3 * plane; }

  [[nodiscard]] bool allows(std::span<const std::byte> record) const {
    for (std::size_t i = 0; i < label_bytes; ++i) {
      if (std::to_integer<std::uint8_t>(record[i]) >= label_counts[i]) return false;
    }
    return true;
  }
};

inline constexpr variant ten{data_format::cifar10, 1, {10}, "batches.meta.txt"};
inline constexpr variant hundred{data_format::cifar100, 2, {20, 100}, "fine_label_names.txt"};

/// Goes by the first labels and the size. One of the two may be off, for the reader to report.
inline std::optional<data_format> recognise(scanner& source) {
  std::optional<data_format> best;
  std::pair<double, bool> best_evidence;
  for (const variant& kind : {ten, hundred}) {
    std::size_t seen = 0;
    std::size_t allowed = 0;
    for (std::uint64_t at = 0; seen < 16 && at + 1 < source.size(); at += kind.record_bytes()) {
      ++seen;
      if (kind.allows(source.bytes(at, 2, "a label"))) ++allowed;
    }
    const bool whole = source.size() % kind.record_bytes() == 0;
    if (seen == 0 || !(whole ? 3 * allowed >= 2 * seen : seen > 1 && allowed == seen)) continue;
    const std::pair evidence{static_cast<double>(allowed) / static_cast<double>(seen), whole};
    if (evidence > best_evidence) std::tie(best, best_evidence) = std::pair{kind.format, evidence};
  }
  return best;
}

/// Whether the file is whole records, whatever else its first pixels may look like.
inline bool is_whole(scanner& source) {
  const std::optional<data_format> found = recognise(source);
  return found && source.size() % (found == ten.format ? ten : hundred).record_bytes() == 0;
}

template <class... OnUse>
class reader final : public foreign_file {
 public:
  reader(input_file& input, const variant& kind) : foreign_file{input}, kind_{kind} {
    const std::uint64_t size = input.scan().size();
    const std::size_t count = size / kind.record_bytes();
    if (size % kind.record_bytes() != 0) {
      input.scan().require(count * kind.record_bytes(), kind.record_bytes(), "a CIFAR record");
    }
    schema described{{field::image("image"), field::integer("label")}};
    if (kind.label_bytes == 2) described.fields.push_back(field::integer("coarse_label"));
    described.classes = read_classes(input);
    describe(std::move(described), count);
  }

 private:
  std::vector<std::string> read_classes(input_file& input) {
    const std::optional<location> place = input.named().beside(kind_.class_file);
    if (!place) return {};
    input_file list = input.companion(*place);
    std::vector<std::string> names;
    for (const std::string_view line : split_at(list.scan().start(1U << 16U), '\n')) {
      if (const auto name = without_outer_space(line); !name.empty()) names.emplace_back(name);
    }
    if (const std::size_t count = kind_.label_counts[kind_.label_bytes - 1];
        names.size() != count) {
      list.scan().corrupt(0, "it should name ", count, " classes, but names ", names.size());
    }
    depend_on(list);
    return names;
  }

  byte_range range_of(std::size_t index, read_buffer& /*unused*/) const override {
    return {index * kind_.record_bytes(), kind_.record_bytes()};
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    const byte_range range = range_of(index, buffer);
    const std::span<const std::byte> record = bytes(range, buffer);
    if (!kind_.allows(record)) {
      damaged(index, range.offset, "its label is no class of ", to_string(kind_.format));
    }
    const std::span<std::byte> pixels = buffer.allocate(3 * plane);
    dispatch([&](auto target) {
      interleave_planes(target, reinterpret_cast<const std::uint8_t*>(&record[kind_.label_bytes]),
                        plane, reinterpret_cast<std::uint8_t*>(pixels.data()));
    });
    values[0] = stored_image{pixels, image_encoding::raw, side, side, 3};
    values[1] = std::to_integer<int>(record[kind_.label_bytes - 1]);
    if (kind_.label_bytes == 2) values[2] = std::to_integer<int>(record[0]);
  }

  variant kind_;
};

}  // namespace millrace::inline v1::detail::cifar

#endif  // MILLRACE_FORMATS_DETAIL_CIFAR_READER_HPP
