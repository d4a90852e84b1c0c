// Running a pipeline on one frame, with no loader.
#ifndef MILLRACE_LOAD_FRAME_HPP
#define MILLRACE_LOAD_FRAME_HPP

#include <cstddef>
#include <optional>
#include <span>

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/load/detail/thread_canvas.hpp"

namespace millrace::inline v1 {

struct frame_options {
  millrace::layout layout = millrace::layout::chw;
  std::size_t channels = 3;  ///< What the frame is converted to first: 3 or 1.
  /// What random steps draw from, such as `sample_random` makes. By default each call draws anew.
  std::optional<random_stream> random = {};
  target_options targets = {};
};

namespace detail {

/// A stream that no other call, thread or process gets.
random_stream fresh_random_stream();

/// What the steps after `normalize` draw from. It does not depend on how much the steps before
/// drew, so it is the same when those were run by `augment`.
inline random_stream stream_for_floats(random_stream of_sample) noexcept {
  return random_stream{of_sample.next(), 0};
}

template <class Pipeline, class Value>
crop_geometry transform_frame(const Pipeline& steps, const image_view& frame, std::span<Value> out,
                              annotations* targets, const frame_options& options) {
  const thread_canvas borrowed;
  canvas& picture = *borrowed;
  picture.open(frame, options.channels);
  if (targets != nullptr) picture.follow(*targets, options.targets);
  const random_stream random = options.random ? *options.random : fresh_random_stream();
  steps.apply(picture, random);
  if (const std::size_t needed = picture.size().area() * picture.channels(); out.size() != needed) {
    fail(errc::mismatch, "the output has room for ", out.size(), " values, but the result is ",
         picture.size(), "x", picture.channels(), ", which is ", needed);
  }
  steps.write(picture, out.data(), options.layout, random);
  if (targets != nullptr) picture.read_targets(*targets);
  return picture.geometry();
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_FRAME_HPP
