// The rasters that follow one view of a batch: stacked, ragged or padded as its images are.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_RASTER_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_RASTER_STORAGE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/raster/scale.hpp"
#include "millrace/load/detail/batch/image_storage.hpp"

namespace millrace::inline v1::detail {

/// Threads may store different samples at once.
class raster_storage {
 public:
  raster_storage(std::span<const view_format> formats, collation_rules rules, std::size_t capacity,
                 std::pmr::memory_resource* memory)
      : layout_{rules.layout} {
    rules.mask_fill.reset();
    rules.size_multiple = 1;  // A padded raster keeps its scale to the padded image instead.
    for (const view_format& format : formats)
      rasters_.push_back(
          {{format, rules, capacity, memory}, std::vector<std::int64_t>(2 * capacity)});
  }

  [[nodiscard]] std::size_t size() const noexcept { return rasters_.size(); }

  void store(std::size_t sample, canvas& picture) {
    for (std::size_t at = 0; at < rasters_.size(); ++at) {
      const raster_view& planes = picture.followed_raster(at);
      write_raster(planes, rasters_[at].values.room_for(sample, planes.size).image, layout_);
      rasters_[at].sizes[2 * sample] = static_cast<std::int64_t>(planes.size.height);
      rasters_[at].sizes[2 * sample + 1] = static_cast<std::int64_t>(planes.size.width);
    }
  }

  /// Call once `images` are collated.
  void collate(const view_contents& images) {
    const auto first_of = [](const std::int64_t* sizes) {
      return image_size{static_cast<std::size_t>(sizes[1]), static_cast<std::size_t>(sizes[0])};
    };
    for (stored& each : rasters_) {
      const double scale = raster_scale(first_of(each.sizes.data()), first_of(images.sizes));
      each.values.collate(images.samples.size(), scaled_size(images.samples.front().size, scale));
    }
  }

  [[nodiscard]] view_contents contents(std::size_t raster, std::size_t count) noexcept {
    view_contents view{.sizes = rasters_[raster].sizes.data()};
    rasters_[raster].values.describe(count, view);
    return view;
  }

 private:
  struct stored {
    image_storage values;
    std::vector<std::int64_t> sizes;
  };

  layout layout_;
  std::vector<stored> rasters_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_RASTER_STORAGE_HPP
