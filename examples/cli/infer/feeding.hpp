// How photos or DATA become a model's input.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_FEEDING_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_FEEDING_HPP

#include <algorithm>
#include <millrace/net.hpp>
#include <millrace/sources.hpp>
#include <optional>
#include <string>
#include <vector>

#include "../data.hpp"
#include "../load_flags.hpp"

namespace cli {

/// Nothing if `data` names DATA.
inline std::optional<mr::image_list> photos_in(const data_flags& data, const context& given) {
  return mr::list_source(
      data.paths,
      {.listing = {.progress = given.progress, .stop = given.stop}, .yolo = false, .photos = true});
}

/// How a model's input holds images. It is NCHW unless only its last axis can be the channels.
struct image_input {
  explicit image_input(const mr::port& port) : takes_pixels{port.kind == mr::element_kind::uint8} {
    const std::vector<std::size_t>& shape = port.shape;
    if (!shape.empty()) batch = shape[0];
    if (shape.size() != 4) return;
    const auto is_channels = [](std::size_t extent) { return extent == 1 || extent == 3; };
    const auto side = [](std::size_t extent) { return extent == mr::varying ? 224 : extent; };
    is_nhwc = is_channels(shape[3]) && !is_channels(shape[1]);
    is_grey = shape[is_nhwc ? 3 : 1] == 1;
    size = {side(shape[is_nhwc ? 2 : 3]), side(shape[is_nhwc ? 1 : 2])};
  }

  /// Calls `use(batch)` with each batch of an epoch, until it returns false.
  template <class Use>
  void feed(load_flags flags, const mr::any_source& samples, const context& given,
            const Use& use) const {
    if (is_nhwc) flags.options.layout = mr::layout::hwc;
    const auto feed_all = [&](const auto& loader) {
      for (const auto& next : loader.epoch(0, flags.start)) {
        if (given.stop.stop_requested())
          throw mr::error{mr::errc::cancelled, "inference was cancelled"};
        if (!use(next)) break;
      }
    };
    takes_pixels ? feed_all(flags.open<std::uint8_t>(samples, given))
                 : feed_all(flags.open<float>(samples, given));
  }

  [[nodiscard]] std::string describe(const load_flags& flags) const {
    return (takes_pixels ? flags.pipeline<std::uint8_t>().describe()
                         : flags.pipeline<float>().describe()) +
           (is_nhwc ? ", as NHWC" : "");
  }

  bool takes_pixels;
  bool is_nhwc = false;
  bool is_grey = false;
  std::size_t batch = mr::varying;
  std::optional<mr::image_size> size;  ///< Nothing unless it has four axes.
};

struct feeding_flags {
  load_flags loading;
  std::vector<float> means;
  std::vector<float> deviations;
  const CLI::App* flags = nullptr;

  void declare(CLI::App& app) {
    flags = &app;
    loading.order = "sequential";
    loading.declare(app);
    app.get_option("--channels")->description("Grey or RGB (default: as the model takes)");
    app.get_option("--batch")->description("Samples in a batch (default: the model's, or 64)");
    CLI::Option* mean =
        app.add_option("--mean", means, "To normalise with, from 0 to 1: one, or R,G,B")
            ->delimiter(',')
            ->allow_extra_args(false);
    mean->needs(app.add_option("--deviation", deviations, "Likewise")
                    ->delimiter(',')
                    ->allow_extra_args(false)
                    ->needs(mean));
  }

  /// Photos get the steps of ImageNet's evaluation, unless a flag gives any others.
  [[nodiscard]] load_flags fitted_to(const image_input& input, bool for_photos) const {
    load_flags fitted = loading;
    if (input.takes_pixels && (fitted.gives_floats() || !means.empty()))
      throw mr::error{
          mr::errc::mismatch,
          "the model takes uint8 pixels; leave out --normalize, --mean and --deviation"};
    if (!means.empty()) fitted.own_scaling = normalizing();
    if (!input.size) return fitted;
    if (!is_given("--batch") && input.batch != mr::varying) fitted.options.batch_size = input.batch;
    if (!is_given("--channels") && input.is_grey) fitted.transforms.channels = 1;
    if (!for_photos || is_given("--resize") || is_given("--crop") || is_given("--step"))
      return fitted;
    const bool is_colour = fitted.transforms.channels == 3;
    fitted.transforms.shorter_side =
        std::max(input.size->width, input.size->height) * (is_colour ? 256 : 224) / 224;
    fitted.transforms.crop = mr::center_crop{*input.size};
    fitted.normalize |= is_colour;
    return fitted;
  }

 private:
  [[nodiscard]] bool is_given(const char* flag) const {
    const CLI::Option* declared = flags->get_option_no_throw(flag);
    return declared != nullptr && !declared->empty();
  }

  [[nodiscard]] mr::normalize normalizing() const {
    if (means.size() != deviations.size() || (means.size() != 1 && means.size() != 3)) {
      throw CLI::ValidationError{"--mean and --deviation take one number each, or three each"};
    }
    if (means.size() == 1) return {means[0], deviations[0]};
    return {{means[0], means[1], means[2]}, {deviations[0], deviations[1], deviations[2]}};
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_FEEDING_HPP
