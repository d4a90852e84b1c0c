// millrace compress: a model and some photos in, a faster model of about the same accuracy out.
#include <iomanip>
#include <millrace/compress.hpp>
#include <millrace/onnx.hpp>
#include <sstream>

#include "classes.hpp"
#include "command.hpp"
#include "infer/calibration.hpp"
#include "instruction_sets.hpp"

namespace cli {
namespace {

json layers_of(const mr::compress_result& made) {
  json list = json::array();
  for (const mr::layer_choice& layer : made.layers) {
    list.push_back({{"name", layer.name},
                    {"shape", layer.shape},
                    {"precision", mr::to_string(layer.precision)},
                    {"sparsity", layer.sparsity},
                    {"group", layer.group}});
  }
  return list;
}

std::string summary_of(const mr::compress_result& made) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << " zeros  in groups of  precision  node\n";
  for (const mr::layer_choice& layer : made.layers) {
    text << std::right << std::setw(5) << 100 * layer.sparsity << '%' << std::setw(14)
         << layer.group << "  " << std::left << std::setw(11) << mr::to_string(layer.precision)
         << mr::printable(layer.name) << '\n';
  }
  text << 100 * made.sparsity << "% of the weights are zero. On " << made.held_out
       << " held-out samples, outputs move by " << 100 * made.error << "% of their spread.\n";
  if (made.agreement && made.expected_loss) {
    text << "The top answer is the same for " << 100 * *made.agreement << "%. Expect to lose "
         << 100 * *made.expected_loss << " points of accuracy.\n";
  }
  if (made.accuracy_before && made.accuracy_after) {
    text << "By the labels, " << 100 * *made.accuracy_before << "% were right, and "
         << 100 * *made.accuracy_after << "% are.\n";
  }
  text << std::setprecision(3) << "A call took " << made.seconds_before * 1e3
       << " ms on one thread, and takes " << made.seconds_after * 1e3 << " ms.\n";
  return text.str();
}

struct compress_command {
  static constexpr const char* name = "compress";
  static constexpr const char* summary = "Quantise and prune an ONNX model, keeping its accuracy";
  static constexpr const char* example =
      "millrace compress model.onnx --calibrate photos -o small.onnx";

  std::filesystem::path model_path;
  std::filesystem::path output_path;
  std::filesystem::path class_file;
  mr::onnx_options reading;
  data_flags data;
  feeding_flags feeding;
  calibration_flags calibration{.most_samples = 4096};
  mr::compress_options options;

  void declare_flags(CLI::App& app) {
    app.add_option("MODEL", model_path, "An ONNX file in float32")->required();
    calibration.declare(app)->required();
    app.add_option("-o,--output", output_path, "The ONNX file to write")->required();
    CLI::Option* tolerance =
        app.add_option("--tolerance", options.tolerance,
                       "A classifier's loss of accuracy (default: 0.01), or another model's "
                       "error over its outputs' spread (0.05)")
            ->type_name("T");
    app.add_option("--sparsity", options.sparsity, "Make this share of the weights zero instead")
        ->check(CLI::Range(0.0, 1.0).description(""))
        ->type_name("SHARE")
        ->excludes(tolerance);
    app.add_option("--group", options.group,
                   "Input channels to prune together (default: 4; 1 with --sparsity or --float32)")
        ->check(CLI::IsMember({1, 4}));
    app.add_flag("--float32", options.float32, "Only prune");
    add_isa_flag(app, "--for", options.instruction_set, "Plan for another CPU");
    add_until_flag(app, reading);
    app.add_option("--classes", class_file,
                   "The model's classes in order, for the labels: a list, a folder or DATA")
        ->type_name("FILE");
    app.add_option("--cache", data.cache, "Keep statistics here (default: the user's cache)")
        ->type_name("DIR");
    data.declare_reading(app);
    feeding.declare(app);
    // The samples are one shuffled draw, in batches that suit the model.
    for (const char* flag : {"--batch", "--order", "--lanes", "--block", "--pool", "--epochs",
                             "--rank", "--world", "--start", "--remainder", "--drop-last"})
      app.remove_option(app.get_option(flag));
  }

  [[nodiscard]] report run(const context& given) const {
    mr::graph model = mr::read_onnx(model_path, reading);
    mr::check_onnx_output(model, output_path);
    check_is_not_among(output_path, {class_file});
    const std::vector<mr::port> ports = model.inputs();
    mr::calibrator seen{std::move(model), {}, given.threads};
    const std::optional<std::string> steps = calibration.fill(
        seen, {ports, data, feeding, {output_path}, classes_in(class_file)}, given);
    mr::compress_options watched = options;
    watched.progress = given.progress;
    watched.stop = given.stop;
    const mr::compress_result made = mr::compress(seen, watched, data.chosen_cache());
    if (made.is_improved) mr::write_onnx(made.model, output_path);

    report result{{{"path", made.is_improved ? json(output_path.native()) : json()},
                   {"sparsity", made.sparsity},
                   {"held_out", made.held_out},
                   {"agreement", made.agreement ? json(*made.agreement) : json()},
                   {"expected_loss", made.expected_loss ? json(*made.expected_loss) : json()},
                   {"error", made.error},
                   {"seconds_before", made.seconds_before},
                   {"seconds_after", made.seconds_after},
                   {"layers", layers_of(made)}}};
    if (made.accuracy_before && made.accuracy_after) {
      result.data["accuracy_before"] = *made.accuracy_before;
      result.data["accuracy_after"] = *made.accuracy_after;
    }
    result.text =
        made.is_improved
            ? summary_of(made) + "Wrote " + mr::printable(output_path.native()) + "\n"
            : "No model was both faster and within the tolerance, so nothing was written.\n";
    if (steps) {
      result.data["preprocessing"] = *steps;
      result.text = "Preprocessing: " + *steps + "\n" + result.text;
    }
    return result;
  }
};

const bool compress_added = add_command<compress_command>();

}  // namespace
}  // namespace cli
