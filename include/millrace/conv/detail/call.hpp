// What the kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_CALL_HPP
#define MILLRACE_CONV_DETAIL_CALL_HPP

#include <cstddef>
#include <limits>
#include <optional>
#include <span>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/function_ref.hpp"

namespace millrace::inline v1::detail {

/// The same run of outputs in each of some channels.
struct output_block {
  float* first;
  index_range channels;
  std::size_t count;
  std::size_t step;  ///< From one channel to the next.
};

/// An Epilogue as the kernels see it, so that they are compiled once and not for each policy.
struct activation {
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  float low = -infinity;
  float high = infinity;
  /// Rewrites outputs that have just been stored, and are still in the caches.
  std::optional<function_ref<void(const output_block&)>> rewrite = {};

  /// It ignores the channel and takes any number, so it may be given whole vectors, idle lanes too.
  bool rewrites_anything = false;

  [[nodiscard]] bool clamps() const noexcept { return low != -infinity || high != infinity; }
};

struct conv_buffers {
  const float* input = nullptr;
  const float* residual = nullptr;  ///< Null, or shaped like the output. May be the output.
  float* output = nullptr;
};

struct conv_call : call_geometry, conv_buffers {
  const float* bias;
  activation last_step;
  bool streams;  ///< Whole vectors of the output are stored past the caches.
};

/// The share of a call that one thread takes at a time.
struct tile_task {
  std::size_t group;
  index_range tiles;
  index_range bands;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_CALL_HPP
