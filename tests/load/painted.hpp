// A source whose images show where their own masks, boxes and points are.
#ifndef MILLRACE_TESTS_LOAD_PAINTED_HPP
#define MILLRACE_TESTS_LOAD_PAINTED_HPP

#include <array>

#include "loader_fixtures.hpp"
#include "millrace/load.hpp"

namespace test {

/// Each image is black with one white block, whose index in the mask and whose label are the
/// sample's number plus 1. A point is in its middle.
struct painted_source {
  std::size_t samples = 12;
  std::size_t mask_shrink = 1;  ///< Makes the masks of odd samples, or of all, too small.
  bool shrinks_all = false;
  static inline const mr::schema described{
      {mr::field::image("image"), mr::field_for(mr::role::mask), mr::field_for(mr::role::boxes),
       mr::field_for(mr::role::box_labels), mr::field_for(mr::role::points)}};

  static mr::image_size size_of(std::size_t index) {
    return {60 + index % 5 * 7, 50 + index % 3 * 9};
  }

  static mr::rectangle block_of(std::size_t index) {
    mr::random_stream random{index, 7};
    return {random.below(30), random.below(24), 14 + random.below(16), 14 + random.below(12)};
  }

  [[nodiscard]] std::size_t size() const { return samples; }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {samples, 2 * mask_shrink + shrinks_all}; }

  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    const auto values = buffer.start(5);
    const auto [width, height] = size_of(index);
    const mr::rectangle block = block_of(index);
    const auto pixels = buffer.allocate(width * height);
    const auto mask = buffer.allocate(width * height);
    for (std::size_t at = 0; at < pixels.size(); ++at) {
      const bool in =
          at % width - block.left < block.width && at / width - block.top < block.height;
      pixels[at] = static_cast<std::byte>(in ? 255 : 0);
      mask[at] = static_cast<std::byte>(in ? index + 1 : 0);
    }
    const auto kept = [&]<class Value>(std::initializer_list<Value> list) {
      auto* const room =
          reinterpret_cast<Value*>(buffer.allocate(list.size() * sizeof(Value)).data());
      return std::span<const Value>{room, std::copy(list.begin(), list.end(), room)};
    };
    const auto real = [](std::size_t place) { return static_cast<float>(place); };
    const std::size_t rows = shrinks_all || index % 2 == 1 ? height / mask_shrink : height;
    values[0] = mr::stored_image{pixels, mr::image_encoding::raw, width, height, 1};
    values[1] = mr::stored_image{mask.first(width * rows), mr::image_encoding::raw, width, rows, 1};
    values[2] = mr::boxes_value(
        kept({real(block.left), real(block.top), real(block.right()), real(block.bottom())}));
    values[3] = mr::field_value::array(kept({static_cast<std::int64_t>(index + 1)}));
    values[4] = mr::points_value(
        kept({real(block.left + block.right()) / 2, real(block.top + block.bottom()) / 2}));
    return {described, values};
  }
};

/// Adds two rasters that are 1000 on the block and 0 around it: "fine", uint16 at twice the image's
/// size, and "same", float32 at the image's.
struct painted_rasters {
  painted_source images;
  mr::schema described = [] {
    mr::schema all = painted_source::described;
    all.fields.push_back(mr::field::array<std::uint16_t>("fine", {mr::varying, mr::varying}));
    all.fields.push_back(mr::field::array<float>("same", {mr::varying, mr::varying}));
    mr::assign_roles(all, {.rasters = {{"fine"}, {"same"}}});
    return all;
  }();

  [[nodiscard]] std::size_t size() const { return images.size(); }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {images.samples, 99}; }

  template <class T>
  static mr::field_value painted(std::size_t index, std::size_t scale, mr::read_buffer& buffer) {
    const auto [width, height] = painted_source::size_of(index);
    const mr::rectangle block = painted_source::block_of(index);
    const std::array shape{scale * height, scale * width};
    const auto bytes = buffer.allocate(shape[0] * shape[1] * sizeof(T));
    for (std::size_t at = 0; at < shape[0] * shape[1]; ++at) {
      const bool in = at % shape[1] / scale - block.left < block.width &&
                      at / shape[1] / scale - block.top < block.height;
      reinterpret_cast<T*>(bytes.data())[at] = in ? T{1000} : T{0};
    }
    return mr::field_value::array(mr::element_type_of<T>, shape, bytes);
  }

  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    const std::span values = buffer.start(described.fields.size());
    images.read(index, buffer);  // It fills the first of the same values.
    values[values.size() - 2] = painted<std::uint16_t>(index, 2, buffer);
    values.back() = painted<float>(index, 1, buffer);
    return {described, values};
  }
};

/// Every number of a view's tensors, and where its geometries take a point.
template <class T>
std::vector<double> numbers_in(const mr::batch_view<T>& view) {
  std::vector<double> all;
  const auto append = [&](const auto&... tensors) {
    (all.insert(all.end(), tensors.data(), tensors.data() + tensors.size()), ...);
  };
  append(view.images, view.masks, view.boxes, view.box_labels, view.points);
  for (const mr::crop_geometry& each : view.geometry) {
    all.insert(all.end(), {each.map({3, 5}).x, each.map({3, 5}).y});
  }
  return all;
}

}  // namespace test

#endif  // MILLRACE_TESTS_LOAD_PAINTED_HPP
