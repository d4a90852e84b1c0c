// Flags about images that several commands share.
#ifndef MILLRACE_EXAMPLES_CLI_IMAGE_FLAGS_HPP
#define MILLRACE_EXAMPLES_CLI_IMAGE_FLAGS_HPP

#include <millrace/core/detail/text.hpp>
#include <millrace/dataset.hpp>
#include <millrace/step_registry.hpp>
#include <millrace/turbo_decoder.hpp>
#include <millrace/turbo_encoder.hpp>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"

namespace cli {

inline const CLI::Validator is_size{
    [](const std::string& text) {
      return mr::parse_image_size(text) ? "" : "must be N or WIDTHxHEIGHT, from 1";
    },
    ""};

inline void add_filter_flag(CLI::App& app, mr::filter& kind, const char* help) {
  using enum mr::filter;
  add_choice(app, "--filter", kind,
             {{"bilinear", bilinear}, {"bicubic", bicubic}, {"nearest", nearest}}, help);
}

inline void add_quality_flag(CLI::App& app, std::optional<int>& quality) {
  app.add_option("--quality", quality, "For --store jpeg, from 1 to 100 (default: 90)")
      ->check(CLI::Range(1, 100).description(""))
      ->type_name("Q");
}

inline void add_image_field_flag(CLI::App& app, std::string& name) {
  app.add_option("--image-field", name, "Of DATA with several images, the one to work on")
      ->type_name("NAME");
}

inline mr::joint_pairs flip_pairs_in(const std::string& text) {
  mr::joint_pairs pairs;
  if (text == "none") return pairs;
  for (const std::string_view pair : mr::detail::split_at(text, ',')) {
    const std::size_t dash = pair.find('-');
    const auto left = mr::detail::parse_number<std::size_t>(pair.substr(0, dash));
    const auto right = mr::detail::parse_number<std::size_t>(pair.substr(dash + 1));
    if (dash == std::string_view::npos || !left || !right) {
      throw CLI::ValidationError{"--flip-pairs",
                                 '"' + text + "\" is neither like 1-2,3-4 nor none"};
    }
    pairs.push_back({*left, *right});
  }
  return pairs;
}

inline void add_role_flags(CLI::App& app, mr::role_options& roles) {
  app.add_option("--mask-field", roles.mask_field, "The image of DATA that is the mask")
      ->type_name("NAME");
  app.add_option("--still", roles.still,
                 "A field of DATA that does not move with the image; repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  const auto add_rasters = [&roles](const std::vector<std::string>& texts) {
    try {
      for (const std::string& text : texts) roles.rasters.push_back(mr::raster_role::parse(text));
    } catch (const mr::error& cause) {
      throw CLI::ValidationError{"--rasters", cause.what()};
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--rasters", add_rasters,
         "Follows the image in its own type and scale: a field, a manifest's column, a folder,\n"
         "or 'image' itself; repeated. Options: nearest, bilinear, bicubic, chw, hwc, "
         "at-image-size")
      ->allow_extra_args(false)
      ->type_name("NAME[:OPTION...][=DIR]");
  app.add_option_function<std::string>(
         "--flip-pairs",
         [&roles](const std::string& text) { roles.flip_pairs = flip_pairs_in(text); },
         "Keypoints that swap in a flip, as 1-2,3-4, or none (default: the dataset's)")
      ->type_name("PAIRS");
  app.add_option("--class-ids", roles.class_ids,
                 "The id of each class, as 1,2,5 (default: the source's)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("IDS");
}

inline void add_label_field_flag(CLI::App& app, std::string& name) {
  app.add_option("--label-field", name, "The field of DATA that holds the labels (default: label)")
      ->type_name("NAME");
}

struct decoder_flag {
  std::string name = "builtin";

  void declare(CLI::App& app) {
    app.add_option("--decoder", name,
                   "For JPEG; only turbo reads arithmetic coding (default: builtin)")
        ->check(CLI::IsMember({"builtin", "stb", "turbo"}));
  }

  /// Calls `work` with the chosen decoder.
  template <class Work>
  auto with(const Work& work) const {
    if (name == "stb") return work(mr::stb_decoder{});
    return name == "turbo" ? work(mr::turbo_decoder{}) : work(mr::builtin_decoder{});
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_IMAGE_FLAGS_HPP
