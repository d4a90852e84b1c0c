// --int8 and --calibrate: quantising a model on typical inputs.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP

#include <filesystem>
#include <millrace/net.hpp>
#include <string>
#include <vector>

#include "feeding.hpp"
#include "inputs.hpp"

namespace cli {

struct calibration_flags {
  bool int8 = false;
  std::vector<std::string> words;
  std::size_t most_samples = 256;

  void declare(CLI::App& app) {
    CLI::Option* asked =
        app.add_flag("--int8", int8, "Quantise the model, and compare with it as given");
    CLI::Option* data =
        app.add_option("--calibrate", words,
                       "Typical inputs: what --data takes, prepared alike, or what --input takes")
            ->type_name("DATA")
            ->needs(asked);
    asked->needs(data);
    app.add_option("--calibration-samples", most_samples,
                   "Draw this many of them, if they are not .npy (default: 256)")
        ->check(CLI::PositiveNumber)
        ->needs(data);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files(const std::vector<mr::port>& ports) const {
    if (!int8) return {};
    return is_tensors()
               ? input_files(words, ports, "--calibrate")
               : mr::expand_paths(std::vector<std::filesystem::path>(words.begin(), words.end()));
  }

  /// Photos and DATA are prepared as `data` is, if that names anything.
  [[nodiscard]] mr::graph quantized(mr::graph model, const std::vector<mr::port>& ports,
                                    const data_flags& data, const feeding_flags& feeding,
                                    const context& given) const {
    mr::calibrator seen{std::move(model), {}, given.threads};
    if (is_tensors()) {
      add(seen, views_of(read_inputs(files(ports), ports)), given);
    } else {
      if (ports.size() != 1) input_files({}, ports, "--calibrate");
      add_data(seen, ports, data, feeding, given);
    }
    return seen.quantized();
  }

 private:
  [[nodiscard]] bool is_tensors() const { return words[0].ends_with(".npy"); }

  static void add(mr::calibrator& seen, mr::network_inputs batch, const context& given) {
    try {
      seen.add(batch, given.stop);
    } catch (const mr::error& failure) {
      throw mr::error{failure.code(),
                      std::string{"in a batch from --calibrate: "} + failure.what()};
    }
  }

  void add_data(mr::calibrator& seen, const std::vector<mr::port>& ports, const data_flags& data,
                const feeding_flags& feeding, const context& given) const {
    const image_input input{ports[0]};
    data_flags own = data;
    own.paths.assign(words.begin(), words.end());
    own.same_as.clear();
    const std::optional<mr::image_list> listed = photos_in(own, given);
    const mr::any_source samples =
        listed ? mr::any_source{mr::image_files{*listed}} : mr::any_source{own.open(given)};
    load_flags fitted = feeding.fitted_to(
        input, (data.paths.empty() ? listed : photos_in(data, given)).has_value());
    fitted.order = "shuffled";  // A dataset may be sorted by class.
    fitted.start = 0;
    fitted.options = {.batch_size = input.batch == mr::varying ? 8 : input.batch,
                      .on_bad = fitted.options.on_bad,
                      .epochs = 1};
    const std::size_t total = std::min(most_samples, samples.size());
    if (total == 0) return;
    std::size_t done = 0;
    input.feed(fitted, samples, given, [&](const auto& batch) {
      add(seen, {batch.images}, given);
      done = std::min(done + batch.size(), total);
      if (given.progress) given.progress({"calibrating", done, total});
      return done < total;
    });
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP
