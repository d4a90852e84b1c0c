// The flags that describe a loader, for every command that runs one.
#ifndef MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP
#define MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <millrace/load.hpp>
#include <millrace/step_registry.hpp>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "data.hpp"
#include "image_flags.hpp"

namespace cli {

/// Every step with its parameters and their defaults, for --help.
inline std::string steps_help() {
  std::string text =
      "Repeated, in order after the crop and flip. 'A|B' is one of the two. P is a probability,\n"
      "and a size is N or WIDTHxHEIGHT. Parameters can be named, as in pad:4:fill=124,116,104:";
  for (const mr::step_row& row : mr::step_registry()) {
    text.append("\n  ").append(row.form).append("  ");
    for (const auto& [name, type, preset] : row.parameters) {
      text.append(" ").append(name).append(preset.empty() ? "" : "=").append(preset);
    }
  }
  return text;
}

/// The steps, and what their pixels depend on.
struct transform_flags {
  std::optional<std::size_t> shorter_side;
  mr::filter filter = mr::filter::bilinear;
  std::optional<mr::any_step> crop;
  bool flip = false;
  std::vector<mr::any_step> steps;
  mr::target_options targets;
  std::uint64_t seed = 0;
  std::size_t channels = 3;
  std::string image_field;
  mr::role_options roles;
  decoder_flag decoder;

  void declare(CLI::App& app) {
    app.add_option("--resize", shorter_side, "Resize the shorter side to this, before the crop")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    app.add_option_function<std::string>(
           "--crop", [this](const std::string& text) { parse_crop(text); },
           "random-resized:S, center:S or padded:S:PAD, where S is N or WIDTHxHEIGHT")
        ->type_name("KIND:S");
    add_filter_flag(app, filter, "For --resize (default: bilinear)");
    app.add_flag("--flip", flip, "Mirror half of the images, left to right");
    declare_steps(app);
    app.add_option("--seed", seed, "Of the order and the transforms (default: 0)")
        ->check(not_negative);
    app.add_option("--channels", channels, "Decode to grey or RGB (default: 3)")
        ->check(CLI::IsMember({1, 3}));
    add_image_field_flag(app, image_field);
    add_role_flags(app, roles);
    decoder.declare(app);
  }

  /// The last of the steps that gives floats, if any does.
  [[nodiscard]] const mr::normalize* scaling() const {
    const mr::normalize* last = nullptr;
    for (const mr::any_step& step : steps) {
      if (const auto* const found = step.get_if<mr::normalize>()) last = found;
    }
    return last;
  }

  [[nodiscard]] bool mixes() const {
    return !steps.empty() && steps.back().stage() == mr::step_stage::batch;
  }

  /// `added` comes last, but for any mixup or cutmix.
  template <class T = std::uint8_t>
  [[nodiscard]] mr::dynamic_pipeline<T> pipeline(
      const std::optional<mr::normalize>& added = {}) const {
    mr::dynamic_pipeline<T> all;
    if (shorter_side) all.add(mr::resize::shorter_side(*shorter_side, {.filter = filter}));
    if (crop) all.add(*crop);
    if (flip) all.add(mr::random_flip{});
    for (std::size_t at = 0; at < steps.size() - (mixes() ? 1 : 0); ++at) all.add(steps[at]);
    if (added) all.add(*added);
    if (mixes()) all.add(steps.back());
    return all;
  }

 private:
  void declare_steps(CLI::App& app) {
    app.add_option_function<std::vector<std::string>>(
           "--step", [this](const std::vector<std::string>& texts) { parse_steps(texts); },
           steps_help())
        ->allow_extra_args(false)
        ->type_name("NAME[:ARG...]");
    app.add_option("--mask-fill", targets.mask_fill,
                   "The index of a mask's padding (default: the dataset's)")
        ->check(CLI::Range(0, 65535).description(""));
    app.add_option("--min-box-side", targets.min_box_side, "Drop narrower boxes (default: 1 pixel)")
        ->check(not_negative);
    app.add_option("--min-box-visible", targets.min_box_visible,
                   "Drop boxes with a smaller share of their area left (default: 0)")
        ->check(CLI::Range(0.0, 1.0).description(""));
  }

  void parse_steps(const std::vector<std::string>& texts) {
    mr::dynamic_pipeline<> in_order;
    for (const std::string& text : texts) {
      as_usage("--step", text, [&] { in_order.add(steps.emplace_back(mr::parse_step(text))); });
    }
  }

  void parse_crop(const std::string& text) {
    const std::string kind = text.substr(0, text.find(':'));
    const std::string values = text.substr(kind.size());
    const bool is_padded = kind == "padded";
    if ((!is_padded && kind != "random-resized" && kind != "center") ||
        std::count(values.begin(), values.end(), ':') != (is_padded ? 2 : 1)) {
      throw CLI::ValidationError{
          "--crop", "\"" + text + "\" is not random-resized:S, center:S or padded:S:PAD"};
    }
    as_usage("--crop", text, [&] {
      crop = mr::parse_step(is_padded ? "random-crop" + values + ":pad_if_needed=false"
                                      : kind + "-crop" + values);
    });
  }

  /// Reports the library's refusal of `text` as wrong usage.
  static void as_usage(const char* flag, const std::string& text,
                       const std::function<void()>& parse) {
    try {
      parse();
    } catch (const mr::error& cause) {
      throw CLI::ValidationError{flag, '"' + text + "\": " + cause.what()};
    }
  }
};

/// All of `load`'s flags but those of DATA, which are `data_flags`.
struct load_flags {
  transform_flags transforms;
  mr::loader_options options{.epochs = 1};
  bool normalize = false;
  std::optional<mr::normalize> own_scaling;  ///< It overrides `normalize`.
  std::string order;                         ///< Empty for the library's default.
  mr::windowed windows;
  std::size_t pool = mr::aspect_grouped::default_pool;
  std::size_t start = 0;
  std::size_t views = 1;

  void declare(CLI::App& app) {
    const auto count = [&](const char* name, auto& value, const char* help) {
      app.add_option(name, value, help)->check(not_negative);
    };
    count("--batch", options.batch_size, "Samples in each rank's batch (default: 64)");
    transforms.declare(app);
    add_label_field_flag(app, options.label_field);
    app.add_flag("--normalize", normalize, "Give float32, by ImageNet's mean and deviation");
    app.add_option("--order", order,
                   "windowed suits data larger than RAM (default: " +
                       (order.empty() ? "shuffled, or windowed for a URL" : order) + ")")
        ->check(CLI::IsMember({"sequential", "shuffled", "windowed", "aspect-grouped"}));
    count("--lanes", windows.lanes, "Blocks that windowed mixes; best a multiple of --world");
    count("--block", windows.block, "Samples that windowed reads together");
    count("--pool", pool, "Samples that aspect-grouped sorts by shape (default: 1024)");
    count("--epochs", options.epochs, "Passes over the data (default: 1)");
    count("--rank", options.rank, "This process's number, from 0");
    count("--world", options.world, "The number of processes (default: 1)");
    count("--start", start, "Samples of the first epoch already consumed, over all ranks");
    add_choice(app, "--remainder", options.remainder,
               {{"pad", mr::rank_remainder::pad},
                {"drop", mr::rank_remainder::drop},
                {"uneven", mr::rank_remainder::uneven}},
               "For samples that do not divide by --world (default: pad)");
    app.add_flag("--drop-last", options.drop_last, "Leave out a short last batch");
    add_choice(app, "--on-bad", options.on_bad,
               {{"fail", mr::on_bad_record::fail}, {"substitute", mr::on_bad_record::substitute}},
               "For a damaged record (default: fail)");
  }

  /// `T` is `std::uint8_t`, or `float`: normalised if `normalize` is set, else from 0 to 1.
  template <class T>
  [[nodiscard]] mr::any_loader<T> open(const mr::any_source& data, const context& given) const {
    if (order == "sequential") return open_with<T>(data, given, mr::sequential{});
    if (order == "windowed") return open_with<T>(data, given, windows);
    if (order == "shuffled") return open_with<T>(data, given, mr::shuffled{});
    if (order == "aspect-grouped") return open_with<T>(data, given, grouped(data, given));
    return open_with<T>(data, given);
  }

  [[nodiscard]] mr::normalize scaling() const {
    if (own_scaling) return *own_scaling;
    if (!normalize)
      return transforms.scaling() != nullptr ? *transforms.scaling() : mr::normalize{0, 1};
    if (transforms.channels == 3) return mr::normalize::imagenet();
    return {0.449F, 0.226F};  // The averages of its three channels.
  }

  [[nodiscard]] bool gives_floats() const { return normalize || transforms.scaling() != nullptr; }

  template <class T>
  [[nodiscard]] mr::dynamic_pipeline<T> pipeline() const {
    const bool steps_suffice = transforms.scaling() != nullptr && !normalize && !own_scaling;
    if (!std::same_as<T, float> || steps_suffice) return transforms.pipeline<T>();
    return transforms.pipeline<T>(scaling());
  }

 private:
  [[nodiscard]] mr::aspect_grouped grouped(const mr::any_source& data, const context& given) const {
    const mr::survey_options how{transforms.image_field, options.on_bad, given.progress,
                                 given.stop};
    return transforms.decoder.with([&](const auto& codec) {
      return mr::aspect_grouped{mr::image_sizes_of(data, how, codec, given.threads), pool};
    });
  }

  template <class T, class... Order>
  mr::any_loader<T> open_with(const mr::any_source& data, const context& given,
                              const Order&... policy) const {
    mr::loader_options all = options;
    all.seed = transforms.seed;
    all.decoding.channels = transforms.channels;
    all.image_field = transforms.image_field;
    all.targets = transforms.targets;
    mr::multi_view<T> steps;
    steps.add(pipeline<T>(), views);
    const mr::any_source samples = mr::with_roles{data, transforms.roles};
    return transforms.decoder.with([&](const auto& codec) {
      return mr::any_loader<T>{mr::loader{samples, steps, all, policy..., codec, given.threads}};
    });
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP
