// The definitions behind instance_mask.hpp.
#ifndef MILLRACE_IMAGE_INSTANCE_MASK_IPP
#define MILLRACE_IMAGE_INSTANCE_MASK_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/targets/coco_masks.hpp"
#include "millrace/image/detail/targets/mask_runs.hpp"
#include "millrace/image/instance_mask.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE instance_mask mask_from_pixels(std::span<const std::uint8_t> pixels,
                                               image_size size) {
  detail::check_run_limit(size);
  if (pixels.size() != size.area()) {
    detail::fail(errc::corrupt, pixels.size(), " values are not a mask of ", size);
  }
  instance_mask mask{size};
  detail::for_each_change(pixels, [&](std::size_t at, std::uint8_t before, std::uint8_t after) {
    if (before == 0 || after == 0) detail::toggle(mask.edges, at);
  });
  return mask;
}

MILLRACE_INLINE instance_mask mask_from_polygons(const polygon_list& polygons, image_size size) {
  detail::check_run_limit(size);
  detail::check_polygons(polygons);
  return detail::from_column_runs(detail::column_runs_of(polygons, size), size);
}

MILLRACE_INLINE instance_mask mask_from_run_lengths(const run_lengths& runs) {
  detail::check_run_limit(runs.size);
  detail::check_run_lengths(runs);
  std::vector<std::uint32_t> edges;
  std::size_t position = 0;
  for (const std::uint32_t count : std::span{runs.counts}.first(runs.counts.size() / 2 * 2)) {
    detail::toggle(edges, position += count);
  }
  return detail::from_column_runs(edges, runs.size);
}

MILLRACE_INLINE instance_mask mask_from_segmentation(const segmentation& given, image_size size) {
  if (const auto* const polygons = std::get_if<polygon_list>(&given)) {
    return mask_from_polygons(*polygons, size);
  }
  if (const auto* const runs = std::get_if<run_lengths>(&given)) {
    detail::check_mask_size(runs->size, size);
    return mask_from_run_lengths(*runs);
  }
  detail::check_mask(std::get<instance_mask>(given), size);
  return std::get<instance_mask>(given);
}

// A character, less '0', has five bits of a signed number, lowest first, and a sixth if more
// follow. From the fourth on, a number is the difference from the count two before it.
MILLRACE_INLINE run_lengths parse_run_lengths(std::string_view text, image_size size) {
  run_lengths runs{size};
  std::int64_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const int code = letter - '0';
    if (code < 0 || code > 63 || bits > 30) {
      detail::fail(errc::corrupt, "the counts of run lengths are not COCO's compressed text");
    }
    number |= std::int64_t{code & 31} << bits;
    bits += 5;
    if (code > 31) continue;
    if (code > 15) number -= std::int64_t{1} << bits;
    if (runs.counts.size() > 2) number += runs.counts[runs.counts.size() - 2];
    if (number < 0 || number > UINT32_MAX)
      detail::fail(errc::corrupt, "a run has the length ", number);
    runs.counts.push_back(static_cast<std::uint32_t>(number));
    number = bits = 0;
  }
  if (bits != 0) detail::fail(errc::corrupt, "the counts of run lengths end within a number");
  return runs;
}

MILLRACE_INLINE void draw_mask(const instance_mask& mask, std::uint8_t* out, image_size padded) {
  detail::check_runs(mask);
  if (mask.size.width > padded.width || mask.size.height > padded.height) {
    detail::fail(errc::invalid_argument, "cannot draw a mask of ", mask.size, " in ", padded);
  }
  std::fill_n(out, padded.area(), std::uint8_t{0});
  detail::for_each_span(mask, [&](std::size_t y, std::size_t begin, std::size_t end) {
    std::fill_n(out + y * padded.width + begin, end - begin, std::uint8_t{1});
  });
}

MILLRACE_INLINE std::vector<std::byte> encode_instance_masks(std::span<const instance_mask> masks,
                                                             image_size size) {
  std::vector<std::byte> bytes;
  const auto put = [&](std::size_t number) {
    for (; number > 127; number >>= 7U) bytes.push_back(static_cast<std::byte>(number | 128U));
    bytes.push_back(static_cast<std::byte>(number));
  };
  put(size.width);
  put(size.height);
  for (const instance_mask& mask : masks) {
    detail::check_mask(mask, size);
    put(mask.edges.size() / 2);
    std::uint32_t last = 0;
    for (const std::uint32_t edge : mask.edges) {
      put(edge - last);
      last = edge;
    }
  }
  return bytes;
}

MILLRACE_INLINE image_size decode_instance_masks(std::span<const std::byte> bytes,
                                                 std::vector<instance_mask>& into) {
  std::size_t at = 0;
  const auto take = [&] {
    std::uint32_t number = 0;
    for (unsigned shift = 0; shift < 32 && at < bytes.size(); shift += 7) {
      const auto byte = std::to_integer<std::uint32_t>(bytes[at++]);
      number |= (byte & 127U) << shift;
      if (byte < 128) return number;
    }
    detail::fail(errc::corrupt, "its instance masks are cut short or damaged");
  };
  const image_size size{take(), take()};
  detail::check_run_limit(size);
  std::size_t count = 0;
  for (; at < bytes.size(); ++count) {
    if (count == into.size()) into.emplace_back();
    instance_mask& mask = into[count];
    mask.size = size;
    mask.edges.clear();
    std::uint32_t edge = 0;
    for (std::size_t left = std::size_t{2} * take(); left > 0; --left) {
      mask.edges.push_back(edge += take());
    }
    detail::check_runs(mask);
  }
  into.resize(count);
  return size;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_INSTANCE_MASK_IPP
