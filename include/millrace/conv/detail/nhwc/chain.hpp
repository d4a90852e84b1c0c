// Runs a chain of channels-last layers depth first, as in a MobileNet's expand, depthwise, project.
// Each intermediate tensor is held only as a sliding window of rows (a line buffer), in L2.
#ifndef MILLRACE_CONV_DETAIL_NHWC_CHAIN_HPP
#define MILLRACE_CONV_DETAIL_NHWC_CHAIN_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/conv/detail/tasks.hpp"
#include "millrace/core/machine.hpp"

namespace millrace::inline v1::detail {

/// No layer may use Winograd's kernel, whose sums would depend on where the rows are cut.
class nhwc_chain {
 public:
  static constexpr std::size_t most_links = 3;

  struct link {
    const nhwc_layer* layer;
    call_geometry sizes;
  };

  explicit nhwc_chain(std::vector<link> links) : links_{std::move(links)} {
    const image_batch& out = links_.back().sizes.out;
    std::size_t image_floats = 0;
    for (const link& each : std::span{links_}.subspan(1)) image_floats += each.sizes.in.image();
    // The rest of L2 is for the weights, and for the input and output that stream past.
    const std::size_t room = machine_caches().l2 / 4 / sizeof(float);
    images_ = std::clamp<std::size_t>(room / image_floats, 1, out.images);
    rows_ = ceil_div(out.height, ceil_div(image_floats, room));

    std::size_t rows = rows_;
    for (std::size_t i = links_.size(); i-- > 1;) {
      const call_geometry& sizes = links_[i].sizes;
      const std::size_t reached = (rows - 1) * sizes.y.stride + sizes.y.reach() + 1;
      rows = images_ > 1 ? sizes.in.height : std::min(reached, sizes.in.height);
      window_starts_[i] = scratch_floats_;
      scratch_floats_ +=
          round_up(images_ * rows * sizes.in.width * sizes.in.channels, cache_line / sizeof(float));
    }
    window_starts_[0] = scratch_floats_;
    std::size_t for_kernels = 0;
    for (const link& each : links_)
      for_kernels = std::max(for_kernels, each.layer->plan(each.sizes, {}).scratch_bytes);
    scratch_floats_ += for_kernels / sizeof(float);
  }

  /// Any residual is added to the last layer. `last_steps` holds each layer's activation.
  void run(const nhwc_buffers& buffers, std::span<const activation> last_steps,
           const executor_ref& threads) const {
    const image_batch& out = links_.back().sizes.out;
    // One task per thread: where two tasks split an image, both compute the halo rows.
    const std::size_t tasks = std::min(out.images * out.height, threads.concurrency());
    run_with_scratch(threads, tasks, scratch_floats_, [&](std::size_t task, float* scratch) {
      worker each{*this, buffers, last_steps, scratch};
      each.run(even_part(out.images * out.height, tasks, task));
    });
  }

 private:
  struct worker {
    /// Computes `rows` of the last layer's output, numbered across the whole batch.
    void run(index_range rows) {
      const image_batch& out = chain.links_.back().sizes.out;
      for (std::size_t row = rows.first; row < rows.end();) {
        const std::size_t y = row % out.height;
        const index_range band{y, std::min({chain.rows_, out.height - y, rows.end() - row})};
        images = {row / out.height, band.count == out.height
                                        ? std::min(chain.images_, (rows.end() - row) / out.height)
                                        : 1};
        if (y == 0) windows = {};
        const std::size_t offset = row * out.width * out.channels;
        produce(chain.links_.size() - 1, band,
                buffers.residual != nullptr ? buffers.residual + offset : nullptr,
                buffers.output + offset);
        row += images.count * band.count;
      }
    }

    void produce(std::size_t index, index_range rows, const float* residual, float* output) {
      const auto& [layer, whole] = chain.links_[index];
      // A pass over several images takes every input row, even trailing rows that no tap reads.
      call_geometry sizes = images.count > 1 ? whole : whole.band(rows);
      sizes.in.images = sizes.out.images = images.count;
      const index_range needed =
          images.count > 1 ? index_range{0, whole.in.height} : whole.input_rows(rows);
      nhwc_buffers band{{nullptr, residual, output},
                        index == 0 ? buffers.input_pitch : whole.in.channels};
      band.input = index == 0 ? buffers.input + (images.first * whole.in.height + needed.first) *
                                                    whole.in.width * band.input_pitch
                              : slide_window(index, needed);
      layer->run_alone(sizes, band, last_steps[index], scratch + chain.window_starts_[0]);
    }

    /// Slides layer `index`'s line buffer to the `needed` input rows, computing only the new ones.
    const float* slide_window(std::size_t index, index_range needed) {
      const image_batch& in = chain.links_[index].sizes.in;
      const std::size_t row_floats = in.width * in.channels;
      float* const window = scratch + chain.window_starts_[index];
      const index_range held = std::exchange(windows[index], needed);
      const std::size_t kept = std::max(held.end(), needed.first) - needed.first;
      if (kept != 0 && needed.first != held.first)
        std::copy_n(window + (needed.first - held.first) * row_floats, kept * row_floats, window);
      if (kept < needed.count)
        produce(index - 1, {needed.first + kept, needed.count - kept}, nullptr,
                window + kept * row_floats);
      return window;
    }

    const nhwc_chain& chain;
    const nhwc_buffers& buffers;
    std::span<const activation> last_steps;
    float* scratch;
    index_range images = {};
    std::array<index_range, most_links> windows = {};  ///< The input rows in each line buffer.
  };

  std::vector<link> links_;
  std::size_t images_ = 0;  ///< The most images in one pass through the chain.
  std::size_t rows_ = 0;    ///< The most rows of the last output in one pass.
  /// Each line buffer's offset in the scratch. Layer 0 has none: entry 0 is the kernels' scratch.
  std::array<std::size_t, most_links> window_starts_ = {};
  std::size_t scratch_floats_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_CHAIN_HPP
