// --calibrate: the typical inputs that a model is quantised or compressed on.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP

#include <filesystem>
#include <millrace/dataset.hpp>
#include <millrace/net.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accuracy.hpp"
#include "feeding.hpp"
#include "inputs.hpp"

namespace cli {

/// What a command has settled before it calibrates.
struct calibration_setting {
  const std::vector<mr::port>& ports;
  const data_flags& data;  ///< Photos and DATA are prepared as these are, if they name anything.
  const feeding_flags& feeding;
  std::vector<std::filesystem::path> outputs;  ///< None may be a file that calibration reads.
  /// The model's classes, in its order, if the user has given them.
  std::vector<std::string> classes = {};
};

struct calibration_flags {
  std::vector<std::string> words = {};
  std::size_t most_samples = 256;

  CLI::Option* declare(CLI::App& app) {
    CLI::Option* data =
        app.add_option("--calibrate", words,
                       "Typical inputs: photos, a folder or DATA; or X.npy, or NAME=X.npy for each")
            ->type_name("DATA");
    app.add_option("--calibration-samples", most_samples,
                   "Draw this many of them, if they are not .npy (default: " +
                       std::to_string(most_samples) + ")")
        ->check(CLI::PositiveNumber)
        ->needs(data);
    return data;
  }

  /// Returns the steps that prepared the samples, unless they came as arrays.
  std::optional<std::string> fill(mr::calibrator& seen, const calibration_setting& setting,
                                  const context& given) const {
    if (!words[0].ends_with(".npy")) return add_data(seen, setting, given);
    const auto files = input_files(words, setting.ports, "--calibrate");
    for (const auto& output : setting.outputs) check_is_not_among(output, files);
    add(seen, views_of(read_inputs(files, setting.ports)), {}, given);
    return std::nullopt;
  }

 private:
  static void add(mr::calibrator& seen, mr::network_inputs batch, const mr::class_labels& labels,
                  const context& given) {
    try {
      seen.add_labelled(batch, labels, given.stop);
    } catch (const mr::error& failure) {
      throw mr::error{failure.code(),
                      std::string{"in a batch from --calibrate: "} + failure.what()};
    }
  }

  std::string add_data(mr::calibrator& seen, const calibration_setting& setting,
                       const context& given) const {
    if (setting.ports.size() != 1) input_files({}, setting.ports, "--calibrate");
    const image_input input{setting.ports[0]};
    data_flags own = setting.data;
    own.paths.assign(words.begin(), words.end());
    own.same_as.clear();
    const std::optional<mr::image_list> listed = photos_in(own, given);
    mr::any_source samples =
        listed ? mr::any_source{mr::image_files{*listed}} : mr::any_source{own.open(given)};
    for (const auto& output : setting.outputs) check_is_not_among(output, samples.inputs());
    if (!setting.classes.empty()) samples = mr::with_classes{samples, setting.classes};
    const std::vector<std::string>& classes = samples.schema().classes;
    const bool has_known_order = !setting.classes.empty() || !are_numbers_out_of_order(classes);

    load_flags fitted = setting.feeding.fitted_to(
        input, (setting.data.paths.empty() ? listed : photos_in(setting.data, given)).has_value());
    fitted.order = "shuffled";  // A dataset may be sorted by class.
    fitted.start = 0;
    fitted.options = {.batch_size = input.batch == mr::varying ? 8 : input.batch,
                      .on_bad = fitted.options.on_bad,
                      .epochs = 1};
    const std::size_t total = std::min(most_samples, samples.size());
    if (total == 0) return {};
    std::size_t done = 0;
    input.feed(fitted, samples, given, [&](const auto& batch) {
      const std::span labels{batch.labels.data(), has_known_order ? batch.labels.size() : 0};
      add(seen, {batch.images}, {labels, classes.size()}, given);
      done = std::min(done + batch.size(), total);
      if (given.progress) given.progress({"reading", done, total});
      return done < total;
    });
    return input.describe(fitted);
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP
