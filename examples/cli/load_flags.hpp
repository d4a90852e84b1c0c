// The flags that describe a loader, for every command that runs one.
#ifndef MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP
#define MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <millrace/load.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "command.hpp"
#include "data.hpp"
#include "image_flags.hpp"
#include "step_flag.hpp"

namespace cli {

template <class Enum>
void add_choice(CLI::App& app, const std::string& name, Enum& value,
                const std::map<std::string, Enum>& choices, const std::string& help) {
  app.add_option_function<std::string>(
         name, [&value, choices](const std::string& word) { value = choices.at(word); }, help)
      ->check(CLI::IsMember(choices));
}

/// The uint8 transforms, and what their pixels depend on.
struct transform_flags {
  std::optional<std::size_t> shorter_side;
  mr::filter filter = mr::filter::bilinear;
  std::optional<mr::random_resized_crop> random_resized;
  std::optional<mr::center_crop> center;
  std::optional<mr::random_crop> padded;
  std::optional<mr::random_flip> flip;
  std::vector<chosen_step> steps;
  std::optional<mr::mixup_or_cutmix> mixer;  ///< The last step, if it is one of those.
  mr::target_options targets;
  std::uint64_t seed = 0;
  std::size_t channels = 3;
  std::string image_field;
  mr::role_options roles;
  decoder_flag decoder;

  void declare(CLI::App& app) {
    app.add_option_function<std::size_t>(
           "--resize", [this](std::size_t side) { shorter_side = side; },
           "Resize the shorter side to this, before the crop")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    app.add_option_function<std::string>(
           "--crop", [this](const std::string& text) { parse_crop(text); },
           "random-resized:S, center:S or padded:S:PAD, where S is N or WIDTHxHEIGHT")
        ->type_name("KIND:S");
    add_choice(app, "--filter", filter,
               {{"bilinear", mr::filter::bilinear},
                {"bicubic", mr::filter::bicubic},
                {"nearest", mr::filter::nearest}},
               "For --resize (default: bilinear)");
    app.add_flag_callback(
        "--flip", [this] { flip.emplace(); }, "Mirror half of the images, left to right");
    declare_steps(app);
    app.add_option("--seed", seed, "Of the order and the transforms (default: 0)")
        ->check(not_negative);
    app.add_option("--channels", channels, "Decode to grey or RGB (default: 3)")
        ->check(CLI::IsMember({1, 3}));
    add_image_field_flag(app, image_field);
    add_role_flags(app, roles);
    decoder.declare(app);
  }

  /// Those on uint8 pixels, and then `last`.
  template <class... Last>
  [[nodiscard]] auto pipeline(const Last&... last) const {
    mr::dynamic_pipeline<typename mr::pipeline<Last...>::value_type> all;
    if (shorter_side) all.add(mr::resize::shorter_side(*shorter_side, {.filter = filter}));
    if (random_resized) all.add(*random_resized);
    if (center) all.add(*center);
    if (padded) all.add(*padded);
    if (flip) all.add(*flip);
    for (const chosen_step& step : steps) std::visit([&](const auto& one) { all.add(one); }, step);
    (all.add(last), ...);
    return all;
  }

 private:
  void declare_steps(CLI::App& app) {
    app.add_option_function<std::vector<std::string>>(
           "--step", [this](const std::vector<std::string>& texts) { parse_steps(texts); },
           "Repeated, in order after the crop and flip. P is a probability, and 'A|B' is one of "
           "the "
           "two:" +
               step_forms())
        ->allow_extra_args(false)
        ->type_name("NAME[:ARG...]");
    app.add_option_function<std::uint16_t>(
           "--mask-fill", [this](std::uint16_t index) { targets.mask_fill = index; },
           "The index of a mask's padding (default: the dataset's)")
        ->check(CLI::Range(0, 65535).description(""));
    app.add_option("--min-box-side", targets.min_box_side, "Drop narrower boxes (default: 1 pixel)")
        ->check(not_negative);
    app.add_option("--min-box-visible", targets.min_box_visible,
                   "Drop boxes with a smaller share of their area left (default: 0)")
        ->check(CLI::Range(0.0, 1.0).description(""));
  }

  void parse_steps(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      if (mixer) {
        throw CLI::ValidationError{"--step", "mixup and cutmix come last, not before " + text};
      }
      const chosen_step step = step_in(text);
      if (const auto* const mixing = std::get_if<mr::mixup_or_cutmix>(&step)) {
        mixer = *mixing;
      } else {
        steps.push_back(step);
      }
    }
  }

  void parse_crop(const std::string& text) {
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    const auto size = parts.size() >= 2 ? size_in(parts[1]) : std::nullopt;
    const auto is = [&](const char* kind, std::size_t count) {
      return size && parts.size() == count && parts[0] == kind && !text.ends_with(':');
    };
    if (is("random-resized", 2)) {
      random_resized.emplace(*size);
    } else if (is("center", 2)) {
      center.emplace(*size);
    } else if (std::uint16_t padding = 0;
               is("padded", 3) && CLI::detail::lexical_cast(parts[2], padding)) {
      padded.emplace(*size, mr::random_crop_options{.padding = padding});
    } else {
      throw CLI::ValidationError{
          "--crop", "\"" + text + "\" is not random-resized:S, center:S or padded:S:PAD"};
    }
  }
};

/// A loader whose policies the flags chose.
template <class T>
struct chosen_loader {
  /// An epoch by its number. The first starts where `--start` says.
  std::function<mr::epoch_range<T>(std::uint64_t)> epoch;
  std::function<mr::loader_times()> times;
};

/// All of `load`'s flags but those of DATA, which are `data_flags`.
struct load_flags {
  transform_flags transforms;
  mr::loader_options options{.epochs = 1};
  bool normalize = false;
  std::optional<mr::normalize> own_scaling;  ///< It overrides `normalize`.
  std::string order = "shuffled";
  mr::windowed windows;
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
    app.add_option("--order", order, "windowed suits data larger than RAM (default: " + order + ")")
        ->check(CLI::IsMember({"sequential", "shuffled", "windowed"}));
    count("--lanes", windows.lanes, "Blocks that windowed mixes; best a multiple of --world");
    count("--block", windows.block, "Samples that windowed reads together");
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
  [[nodiscard]] chosen_loader<T> open(const mr::any_source& data, const context& given) const {
    if (order == "sequential") return open<T>(data, mr::sequential{}, given);
    if (order == "windowed") return open<T>(data, windows, given);
    return open<T>(data, mr::shuffled{}, given);
  }

  [[nodiscard]] mr::normalize scaling() const {
    if (own_scaling) return *own_scaling;
    if (!normalize) return {0, 1};
    const mr::normalize colour = mr::normalize::imagenet();
    if (transforms.channels == 3) return colour;
    return {0.449F, 0.226F};  // The averages of its three channels.
  }

 private:
  template <class T, class Order>
  chosen_loader<T> open(const mr::any_source& data, const Order& policy,
                        const context& given) const {
    mr::loader_options all = options;
    all.seed = transforms.seed;
    all.decoding.channels = transforms.channels;
    all.image_field = transforms.image_field;
    all.targets = transforms.targets;
    mr::dynamic_pipeline<T> each;
    if constexpr (std::same_as<T, float>) {
      each = transforms.pipeline(scaling());
    } else {
      each = transforms.pipeline();
    }
    if (transforms.mixer) each.add(*transforms.mixer);
    mr::multi_view<T> steps;
    steps.add(each, views);
    const mr::any_source samples = mr::with_roles{data, transforms.roles};
    return transforms.decoder.with([&](const auto& codec) {
      const mr::loader made{samples, steps, all, policy, codec, given.threads};
      return chosen_loader<T>{[made, consumed = start](std::uint64_t number) {
                                return made.epoch(number, number == 0 ? consumed : 0);
                              },
                              [made] { return made.times(); }};
    });
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_LOAD_FLAGS_HPP
