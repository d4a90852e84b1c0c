// The engine under every pipeline: a list of steps in a checked order, and how to run them.
#ifndef MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
#define MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/load/any_step.hpp"

namespace millrace::inline v1 {

struct frame_options;

namespace detail {

class runtime_pipeline {
 public:
  // Out of line, so that a program which is compiled once does not build the list's code again.
  runtime_pipeline() noexcept;
  runtime_pipeline(const runtime_pipeline&);
  runtime_pipeline& operator=(const runtime_pipeline&);
  ~runtime_pipeline();

  /// Refuses a step that cannot come next.
  void add(const any_step& step);

  [[nodiscard]] bool empty() const noexcept { return steps_.empty(); }
  [[nodiscard]] bool gives_floats() const noexcept { return order_.is_float; }
  [[nodiscard]] std::size_t value_bytes() const noexcept {
    return order_.is_float ? sizeof(float) : 1;
  }

  /// The steps that the loader runs itself, since they take other samples. Null if absent.
  [[nodiscard]] const mosaic* mosaic_step() const noexcept;
  [[nodiscard]] const mixup_or_cutmix* mixing_step() const noexcept;

  /// Refuses unless the output's values have this size.
  void check_value_bytes(std::size_t bytes) const;
  void check_needs_no_loader() const;

  /// Runs the uint8 transforms: all of them, or those before the mosaic if there is one.
  void apply(canvas& picture, random_stream& random) const;
  void apply_after_mosaic(canvas& picture, random_stream& random) const;

  /// Writes floats, or else values of the image's own type. `random` is the sample's stream, before
  /// any draw.
  void write(canvas& picture, void* out, layout order, std::optional<random_stream> random) const;

  /// `apply`, then `write`, on a canvas that the thread keeps. `targets` may be null.
  crop_geometry run(const image_view& frame, void* out, std::size_t out_size, annotations* targets,
                    const frame_options& options) const;
  crop_geometry run(std::span<const std::byte> file, decoder_ref codec, void* out,
                    std::size_t out_size, annotations* targets, const frame_options& options) const;

  [[nodiscard]] runtime_pipeline uint8_part() const { return part(0, order_.uint8_steps); }
  [[nodiscard]] runtime_pipeline finishing_part() const {
    return part(order_.uint8_steps, steps_.size());
  }
  [[nodiscard]] std::string describe() const;

 private:
  crop_geometry run_on(canvas& picture, void* out, std::size_t out_size, annotations* targets,
                       const frame_options& options) const;
  [[nodiscard]] runtime_pipeline part(std::size_t first, std::size_t end) const;

  std::vector<any_step> steps_;
  step_order order_;
  std::size_t before_mosaic_ = 0;  // How many uint8 steps come before any mosaic.
};

/// Refuses `more` views after the `present` ones if they would be too many.
void check_view_count(std::size_t present, std::size_t more);

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_DETAIL_RUNTIME_PIPELINE_HPP
