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
    if (!is_tensors()) {
      if (ports.size() != 1) input_files({}, ports, "--calibrate");
      add_data(seen, ports[0].shape, data, feeding, given);
    } else if (const input_tensors inputs{files(ports), ports};
               ports.size() == 1 && inputs.reals.size() == 1) {
      add(seen, inputs.reals[0], ports[0].shape, given);
    } else {
      seen.add(inputs.views);
    }
    return seen.quantized();
  }

 private:
  [[nodiscard]] bool is_tensors() const { return words[0].ends_with(".npy"); }

  /// In batches of the model's size if that is fixed, and otherwise small, for the memory's sake.
  template <class Tensor>
  static void add(mr::calibrator& seen, const Tensor& all, const std::vector<std::size_t>& shape,
                  const context& given) {
    if (shape.empty() || all.dimension() != shape.size() || shape[0] == 0) return seen.add({all});
    const bool is_fixed = shape[0] != mr::varying;
    const std::size_t each = is_fixed ? shape[0] : 8;
    for (std::size_t first = 0; first < all.shape(0); first += each) {
      if (given.stop.stop_requested())
        throw mr::error{mr::errc::cancelled, "calibration was cancelled"};
      seen.add({samples_of(all, first, is_fixed ? each : std::min(each, all.shape(0) - first))});
    }
  }

  void add_data(mr::calibrator& seen, const std::vector<std::size_t>& shape, const data_flags& data,
                const feeding_flags& feeding, const context& given) const {
    data_flags own = data;
    own.paths.assign(words.begin(), words.end());
    own.same_as.clear();
    const std::optional<mr::image_list> listed = photos_in(own, given);
    const mr::any_source samples =
        listed ? mr::any_source{mr::image_files{*listed}} : mr::any_source{own.open(given)};
    load_flags fitted = feeding.fitted_to(
        shape, (data.paths.empty() ? listed : photos_in(data, given)).has_value());
    fitted.order = "shuffled";  // A dataset may be sorted by class.
    fitted.start = 0;
    fitted.options = {.batch_size = shape.empty() || shape[0] == mr::varying ? 8 : shape[0],
                      .on_bad = fitted.options.on_bad,
                      .epochs = 1};
    const std::size_t total = std::min(most_samples, samples.size());
    if (total == 0) return;
    std::size_t done = 0;
    for (const auto& batch : fitted.open<float>(samples, given).epoch(0)) {
      add(seen, batch.images, shape, given);
      done = std::min(done + batch.size(), total);
      if (given.progress) given.progress({"calibrating", done, total});
      if (done == total) break;
    }
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_CALIBRATION_HPP
