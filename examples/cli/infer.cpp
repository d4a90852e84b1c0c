// millrace infer: an ONNX model on a tensor, or on a whole dataset through the loader.
#include <iomanip>
#include <limits>
#include <millrace/onnx.hpp>
#include <sstream>

#include "accuracy.hpp"
#include "classes.hpp"
#include "command.hpp"
#include "data.hpp"
#include "load_flags.hpp"

namespace cli {
namespace {

using tensors = std::vector<mr::dynamic_tensor<float>>;

json layers_json(const std::vector<mr::layer_profile>& layers, bool timed) {
  double total = 0;
  for (const mr::layer_profile& layer : layers) total += layer.seconds;
  json list = json::array();
  for (const mr::layer_profile& layer : layers) {
    json entry{
        {"name", layer.name}, {"operation", layer.operation}, {"output_shape", layer.output_shape}};
    entry["kernel"] = layer.plan ? json(mr::to_string(layer.plan->kernel)) : json();
    entry["sparsity"] = layer.plan ? json(layer.plan->sparsity) : json();
    if (timed) entry.update({{"seconds", layer.seconds}, {"share", layer.seconds / total}});
    list.push_back(entry);
  }
  return list;
}

std::string layers_table(const json& layers) {
  std::ostringstream table;
  table << "      ms  share  zeros  kernel  operation               node\n" << std::fixed;
  for (const json& layer : layers) {
    const auto percent = [&](const json& share) {
      if (share.is_null()) return void(table << std::setw(7) << "");
      table << std::setw(6) << std::setprecision(1) << 100 * share.get<double>() << '%';
    };
    table << std::right << std::setw(8) << std::setprecision(3)
          << layer["seconds"].get<double>() * 1e3;
    percent(layer["share"]);
    percent(layer["sparsity"]);
    table << "  " << std::left << std::setw(8)
          << (layer["kernel"].is_null() ? "" : layer["kernel"].get<std::string>()) << std::setw(23)
          << layer["operation"].get<std::string>() << ' '
          << mr::printable(layer["name"].get<std::string>()) << '\n';
  }
  return table.str();
}

/// The first output for every sample of an epoch, and how many of them name the sample's label.
struct predictions {
  accuracy score;
  std::vector<float> values = {};
  std::vector<std::size_t> shape = {0};

  void add(const mr::batch<float>& batch, const mr::dynamic_tensor<float>& scores, bool keep) {
    if (scores.dimension() == 0 || scores.shape(0) != batch.size()) {
      throw mr::error{mr::errc::mismatch, "the model's first output has no row for each sample"};
    }
    const std::size_t width = scores.size() / batch.size();
    const std::size_t real = batch.size() - batch.padding;
    const std::size_t before = shape[0];
    shape.assign(scores.shape().begin(), scores.shape().end());
    shape[0] = before + real;
    if (keep) values.insert(values.end(), scores.data(), scores.data() + real * width);
    for (std::size_t i = 0; i < real && batch.labels.size() != 0; ++i) {
      score.add({scores.data() + i * width, width}, batch.labels(i), batch.indices(i));
    }
    if (std::ranges::count(shape.begin() + 1, shape.end(), width) == 0 && width > 1) {
      score.mismatch = "the model's first output is not one score for each class";
    }
  }

  /// Outputs that are kept may be features, which is then no failure.
  void write_accuracy(report& result, bool kept) const {
    if (score.labelled == 0) return;
    if (!score.not_a_number.empty() || (!score.mismatch.empty() && !kept)) {
      result.failure = "there is no accuracy: " +
                       (score.not_a_number.empty() ? score.mismatch : score.not_a_number);
    } else if (!score.mismatch.empty()) {
      result.text += "There is no accuracy: " + score.mismatch + "\n";
    } else {
      result.data["accuracy"] =
          static_cast<double>(score.right) / static_cast<double>(score.labelled);
      result.text += std::to_string(score.right) + " of " + std::to_string(score.labelled) +
                     " samples are classified right\n";
    }
  }
};

struct infer_command {
  static constexpr const char* name = "infer";
  static constexpr const char* summary = "Run an ONNX model on a .npy tensor or on a dataset";
  static constexpr const char* example =
      "millrace infer model.onnx --data val.mill --resize 256 --crop center:224 --normalize "
      "--profile";

  std::filesystem::path model_path;
  std::filesystem::path input_path;
  std::filesystem::path output_path;
  std::filesystem::path class_file;
  data_flags data;
  load_flags loading;
  CLI::Option* channels_flag = nullptr;
  CLI::Option* batch_flag = nullptr;
  int repeat = 1;
  bool profile = false;

  void declare_flags(CLI::App& app) {
    app.add_option("MODEL", model_path, "An ONNX file")->required();
    CLI::Option* input = app.add_option("--input", input_path, "A float32 .npy file");
    data.declare(app, "--data")->required(false)->excludes(input);
    data.declare_reading(app);
    loading.order = "sequential";
    loading.declare(app);
    channels_flag =
        app.get_option("--channels")->description("Grey or RGB (default: as the model takes)");
    batch_flag =
        app.get_option("--batch")->description("Samples in a batch (default: the model's, or 64)");
    app.add_option("--classes", class_file,
                   "The model's classes in order: a list, a folder or DATA")
        ->type_name("FILE");
    app.add_option("--repeat", repeat, "Time this many calls and report the best")
        ->check(CLI::PositiveNumber);
    app.add_flag("--profile", profile, "Give each layer's sparsity, kernel, time and share");
    app.add_option("-o,--output", output_path,
                   "A .npy file for the output; further outputs go to Y.1.npy and on");
    app.callback([this] {
      if (input_path.empty() && data.paths.empty()) throw CLI::RequiredError{"--input or --data"};
    });
  }

  [[nodiscard]] report run(const context& given) const {
    const mr::network net = load(given);
    for (std::size_t i = 0; i < net.output_names().size() && !output_path.empty(); ++i) {
      check_is_not_among(path_of_output(i), {model_path, input_path});
    }
    if (!data.paths.empty()) return run_on_data(net, given);

    tensors outputs;
    report result = measure(net, mr::read_npy<float>(input_path), outputs, given);
    for (std::size_t i = 0; i < outputs.size() && !output_path.empty(); ++i) {
      mr::write_npy(path_of_output(i), outputs[i]);
    }
    return result;
  }

  [[nodiscard]] std::filesystem::path path_of_output(std::size_t number) const {
    if (number == 0) return output_path;
    return std::filesystem::path{output_path}.replace_extension("." + std::to_string(number) +
                                                                output_path.extension().native());
  }

  [[nodiscard]] mr::network<> load(const context& given) const {
    mr::graph model = mr::read_onnx(model_path);
    try {
      return mr::network{std::move(model), {}, given.threads};
    } catch (const mr::error& cause) {
      throw mr::error{cause.code(), "cannot load " + model_path.native() + ": " + cause.what()};
    }
  }

  template <class Input>
  report measure(const mr::network<>& net, const Input& input, tensors& outputs,
                 const context& given) const {
    net(input, outputs);  // Untimed: it takes the memory that later calls reuse.
    const double seconds = best_seconds(repeat, given, [&] { net(input, outputs); });
    const json layers =
        layers_json(net.profile(input, profile ? static_cast<std::size_t>(repeat) : 0), profile);
    std::ostringstream text;
    text << (profile ? layers_table(layers) : "") << std::fixed << std::setprecision(3)
         << seconds * 1e3 << " ms for a call, in " << layers.size() << " steps\n";
    return {{{"seconds", seconds}, {"layers", layers}, {"outputs", net.output_names()}},
            text.str()};
  }

  [[nodiscard]] report run_on_data(const mr::network<>& net, const context& given) const {
    load_flags fitted = loading;
    if (const auto& shape = net.input_shape(); shape.size() == 4) {
      if (batch_flag->empty() && shape[0] != mr::varying) fitted.options.batch_size = shape[0];
      if (channels_flag->empty() && shape[1] == 1) fitted.transforms.channels = 1;
    }
    const mr::dataset opened = data.open(given);
    data.check_is_not_read(output_path, opened);
    check_is_not_among(output_path, {class_file});
    mr::any_source samples = opened;
    if (!class_file.empty()) samples = mr::with_classes{opened, classes_in(class_file)};
    report result;
    predictions all{{samples.schema().classes, !class_file.empty()}};
    tensors outputs;
    for (const auto& batch : fitted.open<float>(samples, given).epoch(0)) {
      if (given.stop.stop_requested())
        throw mr::error{mr::errc::cancelled, "inference was cancelled"};
      if (outputs.empty()) {
        result = measure(net, batch.images, outputs, given);
      } else {
        net(batch.images, outputs);
      }
      all.add(batch, outputs[0], !output_path.empty());
      if (given.progress) given.progress({"inferring", all.shape[0], samples.size()});
    }
    if (outputs.empty())
      throw mr::error{mr::errc::invalid_argument, "the data has no samples to run on"};
    if (!output_path.empty()) mr::write_npy(output_path, xt::adapt(all.values, all.shape));

    result.data["samples"] = all.shape[0];
    all.write_accuracy(result, !output_path.empty());
    return result;
  }
};

const bool infer_added = add_command<infer_command>();

}
}
