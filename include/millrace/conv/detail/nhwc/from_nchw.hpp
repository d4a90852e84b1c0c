// Runs a channels-last layer on NCHW tensors, transposing a piece at a time while it is in cache.
#ifndef MILLRACE_CONV_DETAIL_NHWC_FROM_NCHW_HPP
#define MILLRACE_CONV_DETAIL_NHWC_FROM_NCHW_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/nhwc/product_layer.hpp"
#include "millrace/core/detail/model_scratch.hpp"

namespace millrace::inline v1::detail {

/// A piece is some whole images, or a band of rows of one. Bands start where Winograd's tiles do,
/// so their size changes no sum.
class transposed_call {
 public:
  transposed_call(const conv_call& call, isa set, const executor_ref& threads)
      : call_{call}, set_{set}, threads_{threads} {}

  /// What a piece takes for each thread, for an image as wide as this call's.
  static std::size_t scratch_floats(const call_geometry& sizes) noexcept {
    const std::size_t rows = round_up(ceil_div(pixels_each, sizes.out.width), winograd::outputs);
    return (rows * sizes.y.stride + sizes.y.reach()) * sizes.in.width * sizes.in.channels +
           rows * sizes.out.width * sizes.out.channels;
  }

  void run(const nhwc_product_layer& layer, kernel_kind kernel) const {
    const std::size_t pixels = pixels_each * threads_.concurrency();
    const unit_parts images{
        call_.out.images, 1,
        std::min(call_.out.images, ceil_div(call_.out.images * call_.out.plane(), pixels))};
    unit_parts bands{call_.out.height, winograd::outputs};
    bands.parts = std::min(ceil_div(call_.out.plane(), pixels), bands.units());
    for (std::size_t i = 0; i < images.parts * bands.parts; ++i)
      run_piece(layer, kernel, images[i / bands.parts], bands[i % bands.parts]);
  }

 private:
  // Enough for each thread to spread the fetching of Winograd's weights over 56 tiles.
  static constexpr std::size_t pixels_each = 896;
  static constexpr std::size_t channels_together = 16;

  void run_piece(const nhwc_product_layer& layer, kernel_kind kernel, index_range images,
                 index_range rows) const {
    const std::size_t top = call_.input_rows(rows).first;
    call_geometry piece = call_.band(rows);
    piece.in.images = piece.out.images = images.count;

    model_scratch<struct transposed_tensors> memory;
    const std::size_t input_floats = round_up(piece.in.size(), cache_line / sizeof(float));
    float* const input = memory.template reserve<float>(input_floats + piece.out.size());
    float* const output = input + input_floats;
    const auto signed_size = [](std::size_t size) { return static_cast<std::ptrdiff_t>(size); };

    for_each_part(piece.in, [&](auto target, std::size_t image, index_range channels) {
      transpose(target,
                call_.input + (images.first + image) * call_.in.image() +
                    channels.first * call_.in.plane() + top * call_.in.width,
                signed_size(call_.in.plane()), input + image * piece.in.image() + channels.first,
                signed_size(piece.in.channels), piece.in.plane(), channels.count);
    });
    layer.run(kernel, piece, {{input, nullptr, output}, piece.in.channels}, {}, threads_);
    for_each_part(piece.out, [&](auto target, std::size_t image, index_range channels) {
      deliver_transposed(target, call_, output + image * piece.out.image(), images.first + image,
                         {rows.first * piece.out.width, piece.out.plane()}, channels);
    });
  }

  /// Calls `visit(target, image, channels)` on the threads, to cover `tensor`.
  template <class Visit>
  void for_each_part(const image_batch& tensor, const Visit& visit) const {
    unit_parts channels{tensor.channels, channels_together};
    channels.parts = std::min(ceil_div(threads_.concurrency(), tensor.images), channels.units());
    run_tasks(threads_, tensor.images * channels.parts, [&](std::size_t task, std::size_t) {
      dispatch(set_, [&](auto target) {
        visit(target, task / channels.parts, channels[task % channels.parts]);
      });
    });
  }

  const conv_call& call_;
  isa set_;
  const executor_ref& threads_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_FROM_NCHW_HPP
