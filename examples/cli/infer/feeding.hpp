// How photos or DATA become a model's input.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_FEEDING_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_FEEDING_HPP

#include <algorithm>
#include <filesystem>
#include <millrace/net.hpp>
#include <optional>
#include <vector>

#include "../data.hpp"
#include "../load_flags.hpp"

namespace cli {

/// Nothing if `data` names DATA.
inline std::optional<mr::image_list> photos_in(const data_flags& data, const context& given) {
  const std::vector<std::filesystem::path> files = data.files();
  if (std::error_code absent;
      files.size() == 1 && std::filesystem::is_directory(files[0], absent)) {
    return mr::image_folder{files[0], {.progress = given.progress, .stop = given.stop}};
  }
  if (std::ranges::any_of(files, [](const auto& file) { return mr::is_dataset(file); }))
    return std::nullopt;
  return mr::image_list{.names = {files.begin(), files.end()}};
}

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

  /// Photos for which no flag says otherwise get the steps of ImageNet's evaluation.
  [[nodiscard]] load_flags fitted_to(const std::vector<std::size_t>& shape, bool for_photos) const {
    load_flags fitted = loading;
    if (!means.empty()) fitted.own_scaling = normalizing();
    if (shape.size() != 4) return fitted;
    if (!is_given("--batch") && shape[0] != mr::varying) fitted.options.batch_size = shape[0];
    if (!is_given("--channels") && shape[1] == 1) fitted.transforms.channels = 1;
    if (!for_photos || is_given("--resize") || is_given("--crop")) return fitted;
    const auto side = [&](std::size_t axis) {
      return shape[axis] == mr::varying ? 224 : shape[axis];
    };
    const bool is_colour = fitted.transforms.channels == 3;
    fitted.transforms.shorter_side = std::max(side(2), side(3)) * (is_colour ? 256 : 224) / 224;
    fitted.transforms.center.emplace(mr::image_size{side(3), side(2)});
    fitted.normalize |= is_colour;
    return fitted;
  }

 private:
  [[nodiscard]] bool is_given(const char* flag) const { return flags->count(flag) != 0; }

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
