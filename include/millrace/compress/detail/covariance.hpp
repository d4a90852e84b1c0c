// The mean and covariance of a layer's input patches, which are all that a refit needs.
#ifndef MILLRACE_COMPRESS_DETAIL_COVARIANCE_HPP
#define MILLRACE_COMPRESS_DETAIL_COVARIANCE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "millrace/compress/detail/matrix.hpp"
#include "millrace/core/random.hpp"
#include "millrace/net/detail/quantize/layers.hpp"
#include "millrace/net/detail/quantize/moments.hpp"
#include "millrace/net/detail/quantize/runner.hpp"

namespace millrace::inline v1::detail {

/// A patch is a row of im2col, in the order (tap, channel). `packed` has the means, and then the
/// rows of the covariance's upper triangle.
struct patch_covariance {
  std::size_t size;
  std::vector<float> packed;

  [[nodiscard]] std::span<const float> means() const noexcept { return {packed.data(), size}; }

  [[nodiscard]] float operator()(std::size_t a, std::size_t b) const noexcept {
    const auto [row, column] = std::minmax(a, b);
    return packed[size + row * size - row * (row + 1) / 2 + column];
  }
};

/// Sums the outer products of patches that it draws from each input.
class covariance_gatherer {
 public:
  /// `layer` has one group. `channels` gives rough means, which are taken off against cancellation.
  covariance_gatherer(const graph_layer& layer, const channel_statistics& channels,
                      std::size_t patches_per_call, const sample_runner& runner)
      : layer_{layer},
        size_{layer.geometry().columns()},
        patches_per_call_{patches_per_call},
        threads_{runner.threads},
        patches_{512, size_ + 1},
        sums_{size_ + 1, size_ + 1} {
    for (std::size_t c = 0; c < channels.size(); ++c)
      centres_.push_back(static_cast<float>(channels.mean(c)));
  }

  void operator()(const tapped_tensor& input) {
    const call_geometry sizes = layer_.sizes_for(input.shape);
    const std::size_t pixels = sizes.out.images * sizes.out.plane();
    const std::size_t count = std::min(patches_per_call_, pixels);
    for (std::size_t i = 0; i < count; ++i) {
      const index_range stratum = even_part(pixels, count, i);
      add_patch(input.values.data(), sizes, stratum.first + random_.below(stratum.count));
    }
  }

  /// The last column of each patch is 1, so that of the sums has the totals and their count.
  [[nodiscard]] patch_covariance finish() && {
    flush();
    const double count = std::max(sums_(size_, size_), 1.0F);
    const auto offset = [&](std::size_t k) { return sums_(k, size_) / count; };
    patch_covariance result{size_, {}};
    result.packed.reserve(size_ * (size_ + 3) / 2);
    std::vector<double> offsets;
    for (std::size_t k = 0; k < size_; ++k) {
      offsets.push_back(offset(k));
      result.packed.push_back(centres_[k % centres_.size()] + static_cast<float>(offsets[k]));
    }
    for (std::size_t a = 0; a < size_; ++a) {
      for (std::size_t b = a; b < size_; ++b)
        result.packed.push_back(static_cast<float>(sums_(a, b) / count - offsets[a] * offsets[b]));
    }
    return result;
  }

 private:
  void add_patch(const float* input, const call_geometry& sizes, std::size_t pixel) {
    const std::size_t image = pixel / sizes.out.plane();
    const std::size_t top = pixel % sizes.out.plane() / sizes.out.width * sizes.y.stride;
    const std::size_t left = pixel % sizes.out.width * sizes.x.stride;
    float* to = &patches_(waiting_, 0);
    for (std::size_t tap = 0; tap < sizes.taps(); ++tap, to += sizes.channels) {
      // A coordinate in the leading padding wraps around, and so is outside too.
      const std::size_t y = top + tap / sizes.x.taps * sizes.y.dilation - sizes.y.before;
      const std::size_t x = left + tap % sizes.x.taps * sizes.x.dilation - sizes.x.before;
      if (y < sizes.in.height && x < sizes.in.width) {
        const float* const from =
            input + ((image * sizes.in.height + y) * sizes.in.width + x) * sizes.channels;
        std::transform(from, from + sizes.channels, centres_.begin(), to, std::minus{});
      } else {
        std::transform(centres_.begin(), centres_.end(), to, std::negate{});
      }
    }
    *to = 1;
    if (++waiting_ == patches_.rows) flush();
  }

  void flush() {
    const matrix_view rows = patches_.block({0, std::exchange(waiting_, 0)}, {0, size_ + 1});
    multiply_add(sums_, 1, rows.transposed(), rows, threads_, matrix_part::upper_triangle);
  }

  const graph_layer& layer_;
  std::size_t size_;
  std::size_t patches_per_call_;
  executor_ref threads_;
  std::vector<float> centres_;
  matrix patches_;
  std::size_t waiting_ = 0;
  matrix sums_;
  random_stream random_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_COVARIANCE_HPP
