// The interface between the public `batch` and `batch_storage`, whose definition users never parse.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_LOADED_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_LOADED_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "millrace/image/canvas.hpp"
#include "millrace/load/options.hpp"
#include "millrace/load/state.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1 {

/// A bad record that another sample replaced.
struct substitution {
  std::size_t sample = 0;  ///< The position in the batch.
  std::size_t index = 0;   ///< The bad record's number in the dataset.
  std::string reason = {};
};

namespace detail {

/// The deleter of a `lease`: returns the object to the `recycler` that made it.
template <class T>
struct give_back {
  std::shared_ptr<void> pool;
  void (*put)(void* pool, T* object) noexcept = nullptr;

  void operator()(T* object) const noexcept { put(pool.get(), object); }
};

template <class T>
using lease = std::unique_ptr<T, give_back<T>>;

struct batch_storage;

/// One sample's part of a batch. In a padded batch, `size` includes the padding.
struct sample_contents {
  std::byte* image = nullptr;
  std::int32_t* mask = nullptr;
  image_size size = {};
};

/// Pointers into a batch's storage. Here and in `batch_contents`, null means that a part is absent.
struct view_contents {
  std::byte* images = nullptr;
  std::array<std::size_t, 4> image_shape = {};
  std::int32_t* masks = nullptr;
  std::array<std::size_t, 3> mask_shape = {};
  std::size_t box_count = 0;
  float* boxes = nullptr;
  std::int64_t* box_labels = nullptr;
  std::uint8_t* box_crowd = nullptr;
  std::size_t point_count = 0;
  float* points = nullptr;
  std::span<const crop_geometry> geometry = {};
  std::int64_t* sizes = nullptr;
  std::span<const sample_contents> samples = {};
  std::size_t channels = 0;
  millrace::layout layout = {};
  element_type element = element_type::uint8;  ///< Of the images.
  std::span<const annotations> shapes = {};    ///< Of each sample, if there are boxes or points.
  batch_storage* storage = nullptr;            ///< The batch that has this view.
  std::size_t number = 0;                      ///< The view's position in `storage`.
};

/// One sample's objects.
struct instance_contents {
  std::size_t count = 0;
  float* boxes = nullptr;
  std::int64_t* labels = nullptr;
  std::uint8_t* crowd = nullptr;
  float* areas = nullptr;
  float* keypoints = nullptr;
  std::size_t joints = 0;
  std::uint8_t* masks = nullptr;
  image_size mask_size = {};
  field_value image_id = {};
};

/// Whether images of `stored` can be viewed as `wanted`. uint16 takes the bits of half floats.
constexpr bool can_view_as(element_type stored, element_type wanted) noexcept {
  return stored == wanted || (size_of(stored) == 2 && wanted == element_type::uint16);
}

constexpr std::array<std::size_t, 3> shape_of_image(image_size size, std::size_t channels,
                                                    layout order) noexcept {
  return order == layout::hwc ? std::array{size.height, size.width, channels}
                              : std::array{channels, size.height, size.width};
}

struct batch_contents {
  std::size_t size;
  std::size_t views;
  millrace::layout layout;
  std::int64_t* labels;
  std::int64_t* indices;
  std::int64_t* mixed_labels;
  float mix_weight;
  std::size_t padding;
  std::span<const substitution> substitutions;
  loader_state state;
};

batch_contents contents_of(batch_storage& storage) noexcept;

view_contents contents_of(batch_storage& storage, std::size_t view);

/// The same, with a raster in place of the images and no targets.
view_contents raster_contents_of(batch_storage& storage, std::string_view name, std::size_t view);

/// Returns `view`, or `errc::mismatch` unless its images can be viewed as `wanted`.
view_contents checked_element(const view_contents& view, element_type wanted);

instance_contents instances_of(const view_contents& view, std::size_t sample);

/// The stacked values of a fixed-size field. Fills `shape`, whose length is the rank wanted.
std::byte* stacked_field(const batch_storage& storage, std::string_view name, element_type element,
                         std::span<std::size_t> shape);

field_value field_of_sample(const batch_storage& storage, std::string_view name,
                            std::size_t sample);

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_DETAIL_BATCH_LOADED_HPP
