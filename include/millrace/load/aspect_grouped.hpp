// The order that keeps images of like shape together, so that their batches need little padding.
#ifndef MILLRACE_LOAD_ASPECT_GROUPED_HPP
#define MILLRACE_LOAD_ASPECT_GROUPED_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/image/geometry.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1 {

/// Every sample once. The epoch is shuffled and cut into pools, and each pool is sorted by eight
/// groups of aspect ratio, which are those of torchvision's detection recipe. Pools run from tall
/// to wide and back in turn, so even a batch that straddles groups or pools has like images.
/// Unlike a batch sampler, it needs no batch size, and so resumes with any.
class aspect_grouped {
 public:
  static constexpr std::size_t default_pool = 1024;

  /// `sizes` has one for each sample, as from `image_sizes_of`. A larger `pool` suits larger
  /// batches, and gives longer runs of one shape.
  explicit aspect_grouped(std::span<const image_size> sizes, std::size_t pool = default_pool);

  [[nodiscard]] std::vector<std::size_t> arrange(const epoch_key& key) const;
  [[nodiscard]] std::string describe() const;

 private:
  std::vector<std::uint8_t> groups_;
  std::size_t pool_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_ASPECT_GROUPED_HPP
