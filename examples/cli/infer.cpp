// millrace infer: an ONNX model on tensors, on photos, or on a whole dataset through the loader.
#include <iomanip>
#include <millrace/onnx.hpp>
#include <sstream>

#include "classes.hpp"
#include "command.hpp"
#include "data.hpp"
#include "infer/agreement.hpp"
#include "infer/calibration.hpp"
#include "infer/feeding.hpp"
#include "infer/inputs.hpp"
#include "infer/predictions.hpp"
#include "infer/profile.hpp"
#include "load_flags.hpp"

namespace cli {
namespace {

using tensors = std::vector<mr::dynamic_tensor<float>>;

/// The model that runs, and the model as it was given if that has been changed.
struct models {
  mr::network<> net;
  std::optional<mr::network<>> original;
  tensors outputs = {};
  tensors original_outputs = {};
  double original_seconds = 0;
  agreement compared = {};

  /// The first `share` of the first output counts.
  void compare(mr::network_inputs inputs, double share = 1) {
    if (!original) return;
    original->run(inputs, original_outputs);
    const mr::dynamic_tensor<float>& before = original_outputs[0];
    const auto count =
        static_cast<std::size_t>(std::llround(share * static_cast<double>(before.size())));
    compared.add(
        {before.data(), count}, {outputs[0].data(), count},
        before.size() / (before.dimension() < 2 ? 1 : std::max<std::size_t>(before.shape(0), 1)));
  }
};

struct infer_command {
  static constexpr const char* name = "infer";
  static constexpr const char* summary = "Run an ONNX model on photos, a dataset or .npy tensors";
  static constexpr const char* example =
      "millrace infer model.onnx --data cat.jpg --top 5 --classes names.txt";

  std::filesystem::path model_path;
  std::vector<std::string> input_words;
  std::filesystem::path output_path;
  std::filesystem::path class_file;
  mr::onnx_options reading;
  data_flags data;
  feeding_flags feeding;
  calibration_flags calibration;
  std::optional<double> prune;
  std::size_t top = 0;
  int repeat = 1;
  bool int8 = false;
  bool profile = false;

  void declare_flags(CLI::App& app) {
    app.add_option("MODEL", model_path, "An ONNX file")->required();
    CLI::Option* input =
        app.add_option("--input", input_words,
                       "A .npy file; for a model with several inputs, NAME=X.npy for each")
            ->allow_extra_args(false)
            ->type_name("X.npy");
    CLI::Option* photos = data.declare(app, "--data")->required(false)->excludes(input);
    photos->description("Photos, a folder of them, or any DATA that load takes");
    data.declare_reading(app);
    feeding.declare(app);
    app.add_option("--classes", class_file,
                   "The model's classes in order: a list, a folder or DATA")
        ->type_name("FILE");
    app.add_option("--top", top, "Give this many of each sample's most probable classes")
        ->check(CLI::PositiveNumber)
        ->needs(photos);
    add_until_flag(app, reading);
    app.add_option("--prune", prune,
                   "Zero this share of each layer's weights, and compare with the model as given")
        ->check(CLI::Range(0.0, 1.0).description(""))
        ->type_name("SHARE");
    CLI::Option* asked =
        app.add_flag("--int8", int8, "Quantise the model, and compare with it as given");
    asked->needs(calibration.declare(app)->needs(asked));
    app.add_option("--repeat", repeat, "Time this many calls and report the best")
        ->check(CLI::PositiveNumber);
    app.add_flag("--profile", profile,
                 "Give each layer's sparsity, kernel, precision, time and share");
    app.add_option("-o,--output", output_path,
                   "A .npy file for the output; further outputs go to Y.1.npy and on");
  }

  [[nodiscard]] report run(const context& given) const {
    models loaded = load(given);
    report result = data.paths.empty() ? run_on_tensors(loaded, given) : run_on_data(loaded, given);
    if (loaded.original) loaded.compared.write(result, loaded.original_seconds);
    return result;
  }

  [[nodiscard]] models load(const context& given) const {
    mr::graph model = mr::read_onnx(model_path, reading);
    const auto compiled = [&](mr::graph description) {
      try {
        return mr::network{std::move(description), {}, given.threads};
      } catch (const mr::error& cause) {
        throw mr::error{cause.code(),
                        "cannot load " + mr::printable(model_path.native()) + ": " + cause.what()};
      }
    };
    std::optional<mr::network<>> original;
    if (prune || int8) original = compiled(model);
    if (prune) model.prune(*prune);
    if (int8) {
      calibration_setting setting{original->inputs(), data, feeding, {}};
      for (std::size_t i = 0; i < original->outputs().size() && !output_path.empty(); ++i)
        setting.outputs.push_back(path_of_output(i));
      mr::calibrator seen{std::move(model), {}, given.threads};
      calibration.fill(seen, setting, given);
      model = seen.quantized(given.progress, given.stop);
    }
    return {compiled(std::move(model)), original};
  }

  report measure(models& loaded, mr::network_inputs inputs, const context& given) const {
    const auto seconds_of_calls = [&](const mr::network<>& net, tensors& outputs) {
      net.run(inputs, outputs);  // Untimed: it takes the memory that later calls reuse.
      return best_seconds(repeat, given, [&] { net.run(inputs, outputs); });
    };
    if (loaded.original)
      loaded.original_seconds = seconds_of_calls(*loaded.original, loaded.original_outputs);
    const double seconds = seconds_of_calls(loaded.net, loaded.outputs);
    const json layers = layers_json(
        loaded.net.profile(inputs, profile ? static_cast<std::size_t>(repeat) : 0), profile);
    std::ostringstream text;
    text << (profile ? layers_table(layers) : "") << std::fixed << std::setprecision(3)
         << seconds * 1e3 << " ms for a call, in " << layers.size() << " steps\n";
    return {{{"seconds", seconds}, {"layers", layers}, {"outputs", loaded.net.output_names()}},
            text.str()};
  }

  [[nodiscard]] std::filesystem::path path_of_output(std::size_t number) const {
    if (number == 0) return output_path;
    return std::filesystem::path{output_path}.replace_extension("." + std::to_string(number) +
                                                                output_path.extension().native());
  }

  [[nodiscard]] report run_on_tensors(models& loaded, const context& given) const {
    if (input_words.empty() && !loaded.net.inputs().empty())
      throw CLI::RequiredError{"--input or --data"};
    const std::vector<std::filesystem::path> files = input_files(input_words, loaded.net.inputs());
    const std::size_t written = output_path.empty() ? 0 : loaded.net.outputs().size();
    for (std::size_t i = 0; i < written; ++i) {
      check_is_not_among(path_of_output(i), {model_path});
      check_is_not_among(path_of_output(i), files);
    }
    const std::vector<input_tensor> read = read_inputs(files, loaded.net.inputs());
    const std::vector<mr::network_input> inputs = views_of(read);
    report result = measure(loaded, inputs, given);
    loaded.compare(inputs);
    for (std::size_t i = 0; i < written; ++i)
      write_output(path_of_output(i), loaded.outputs[i], loaded.net.outputs()[i].kind);
    return result;
  }

  /// Labels are renumbered by --classes. With --top, those that it lacks only cost the accuracy.
  [[nodiscard]] mr::any_source relabelled(const mr::any_source& samples, predictions& all) const {
    if (class_file.empty() ||
        (all.top.count != 0 && !samples.schema().find("label") && samples.schema().classes.empty()))
      return samples;
    try {
      const mr::with_classes named{samples, all.top.names};
      all.score.classes = all.top.names;
      return named;
    } catch (const mr::error& cause) {
      if (all.top.count == 0) throw;
      all.score.mismatch = cause.what();
      return samples;
    }
  }

  [[nodiscard]] report run_on_data(models& loaded, const context& given) const {
    if (loaded.net.inputs().size() != 1) input_files({}, loaded.net.inputs());
    if (loaded.net.inputs().empty()) throw mr::error{mr::errc::mismatch, "the model has no input"};
    const image_input input{loaded.net.inputs()[0]};
    const std::optional<mr::image_list> listed = photos_in(data, given);
    const load_flags fitted = feeding.fitted_to(input, listed.has_value());
    check_is_not_among(output_path, {model_path, class_file});
    const mr::any_source opened =
        listed ? mr::any_source{mr::image_files{*listed}} : mr::any_source{data.open(given)};
    if (!output_path.empty()) check_is_not_among(output_path, opened.inputs());
    const bool has_other_results = !output_path.empty() || loaded.original || profile;
    const bool lacks_a_result = listed && listed->labels.empty() && !has_other_results;
    predictions all{{opened.schema().classes, !class_file.empty()},
                    {top == 0 && lacks_a_result ? 5 : top, classes_in(class_file)},
                    !output_path.empty()};
    const mr::any_source samples = relabelled(opened, all);

    report result;
    input.feed(fitted, samples, given, [&](const auto& batch) {
      const mr::network_input images{batch.images};
      const std::size_t rows =
          input.batch == mr::varying ? batch.size() : std::max(input.batch, batch.size());
      const std::vector inputs{rows != batch.size() ? images.samples(0, rows) : images};
      if (loaded.outputs.empty()) {
        result = measure(loaded, inputs, given);
      } else {
        loaded.net.run(inputs, loaded.outputs);
      }
      if (loaded.outputs[0].dimension() == 0 || loaded.outputs[0].shape(0) != rows) {
        throw mr::error{mr::errc::mismatch, "the model's first output has no row for each sample"};
      }
      loaded.compare(inputs,
                     static_cast<double>(batch.size() - batch.padding) / static_cast<double>(rows));
      all.add(batch, loaded.outputs[0], samples);
      if (given.progress) given.progress({"inferring", all.shape[0], samples.size()});
      return true;
    });
    if (loaded.outputs.empty())
      throw mr::error{mr::errc::invalid_argument, "the data has no samples to run on"};
    if (!output_path.empty())
      write_output(output_path, xt::adapt(all.values, all.shape), loaded.net.outputs()[0].kind);

    const std::string steps = input.describe(fitted);
    result.data["preprocessing"] = steps;
    all.write(result, has_other_results || all.top.count != 0);
    result.text = "Preprocessing: " + steps + "\n" + result.text;
    return result;
  }
};

const bool infer_added = add_command<infer_command>();

}  // namespace
}  // namespace cli
