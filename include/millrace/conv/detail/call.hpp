// The arguments of the float32 kernels for one call of a layer.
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

/// The same run of pixels in each of several output channels.
struct output_block {
  float* first;
  index_range channels;
  std::size_t count;
  std::size_t step;  ///< From one channel to the next.
};

/// A type-erased Epilogue (post-op), so that the kernels are compiled once for all policies.
struct activation {
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  float low = -infinity;
  float high = infinity;
  /// Transforms outputs in place, just after they are stored and while they are in cache.
  std::optional<function_ref<void(const output_block&)>> rewrite = {};

  /// `rewrite` ignores the channel and accepts any float, so it may be given unused lanes too.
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
  bool streams;  ///< Use non-temporal stores for whole output vectors.
};

/// The share of a call that one thread takes at a time.
struct tile_task {
  std::size_t group;
  index_range tiles;
  index_range bands;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_CALL_HPP
