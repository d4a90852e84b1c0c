// Instance masks. The input's first byte says what follows: "s" a record's stored masks, "r" COCO's
// compressed run lengths, and anything else polygons, a part each, as int16 tenths of a pixel.
#include <algorithm>
#include <cstring>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/image/instance_mask.hpp"
#include "target.hpp"

namespace fuzz {
namespace {

constexpr mr::image_size outlined_size{8, 6};

inputs instance_seeds() {
  using namespace std::string_literals;
  const auto tenths = [](std::initializer_list<std::int16_t> numbers) {
    std::string bytes;
    for (const std::int16_t number : numbers) bytes += little(number);
    return bytes;
  };
  return {"s\x08\x06\x02\x00\x03\x05\x09\x00"s, "r8330l0",
          "p" + joined({tenths({10, 20, 55, 20, 30, 50}), tenths({-20, -9, 99, 5, 3, 70, 61, 0})})};
}

/// Checks that a mask survives drawing and storing, and returns its pixels.
std::vector<std::uint8_t> checked_pixels(const mr::instance_mask& mask) {
  std::vector<std::uint8_t> pixels(mask.size.area());
  std::vector<mr::instance_mask> back;
  require(!mr::detail::failure_of([&] {
    mr::draw_mask(mask, pixels.data(), mask.size);
    mr::decode_instance_masks(mr::encode_instance_masks({&mask, 1}, mask.size), back);
  }),
          "a mask that was read can be drawn and stored");
  require(back.size() == 1 && back[0] == mask, "a mask that is stored comes back");
  require(mr::mask_from_pixels(pixels, mask.size) == mask, "a mask has the runs of its pixels");
  return pixels;
}

void run_stored_masks(std::string_view bytes) {
  std::vector<mr::instance_mask> masks;
  if (mr::decode_instance_masks(mr::detail::bytes_of_text(bytes), masks).area() > 1 << 16) return;
  for (const mr::instance_mask& mask : masks) checked_pixels(mask);
}

void run_run_lengths(std::string_view text) {
  const mr::run_lengths runs = mr::parse_run_lengths(text, outlined_size);
  const std::vector<std::uint8_t> pixels = checked_pixels(mr::mask_from_run_lengths(runs));
  const auto [width, height] = outlined_size;
  std::size_t down = 0;
  for (std::size_t run = 0; run < runs.counts.size(); ++run) {
    for (const std::size_t end = down + runs.counts[run]; down < end; ++down) {
      require(pixels[down % height * width + down / height] == run % 2, "runs go down the columns");
    }
  }
}

void run_polygons(std::string_view bytes) {
  mr::polygon_list polygons;
  std::vector<std::uint8_t> united(outlined_size.area());
  for (const std::string_view part : parts_of(bytes)) {
    std::vector<double>& polygon = polygons.emplace_back();
    for (std::size_t at = 0; at + 2 <= part.size(); at += 2) {
      std::int16_t tenths = 0;
      std::memcpy(&tenths, &part[at], sizeof tenths);
      polygon.push_back(tenths / 10.0);
    }
    const auto own = checked_pixels(mr::mask_from_polygons({polygon}, outlined_size));
    for (std::size_t at = 0; at < own.size(); ++at) united[at] = std::max(united[at], own[at]);
  }
  require(checked_pixels(mr::mask_from_polygons(polygons, outlined_size)) == united,
          "the mask of several polygons is the union of their masks");
}

void run_instance(std::string_view input) {
  if (input.empty()) return;
  if (input[0] == 's') return run_stored_masks(input.substr(1));
  if (input[0] == 'r') return run_run_lengths(input.substr(1));
  run_polygons(input.substr(1));
}

const bool instance_added = add("instance", {instance_seeds, run_instance});

}  // namespace
}  // namespace fuzz
