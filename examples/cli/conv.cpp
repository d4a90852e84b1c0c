// millrace conv: one layer on tensors from .npy files.
#include <limits>
#include <millrace/conv.hpp>
#include <optional>

#include "command.hpp"
#include "instruction_sets.hpp"

namespace cli {
namespace {

struct conv_command {
  static constexpr const char* name = "conv";
  static constexpr const char* summary = "Run one float32 convolution on .npy tensors, and time it";
  static constexpr const char* example =
      "millrace conv --input x.npy --weights w.npy --stride 2 --pad 3 --prune 0.9 -o y.npy";

  std::string input_path;
  std::string weights_path;
  std::string bias_path;
  std::string output_path;
  std::vector<std::size_t> stride{1};
  std::vector<std::size_t> pad{0};
  std::vector<std::size_t> dilation{1};
  std::size_t groups = 1;
  bool relu = false;
  double prune = 0;
  std::string kernel = "automatic";
  std::optional<mr::isa> isa;
  int repeat = 1;

  void declare_flags(CLI::App& app) {
    const auto add_list = [&](const char* flag, auto& values, int most, const char* help) {
      return app.add_option(flag, values, help)
          ->delimiter(',')
          ->expected(1, most)
          ->check(not_negative);
    };
    app.add_option("--input", input_path, "The input, NCHW")->required();
    app.add_option("--weights", weights_path, "The weights, OIHW")->required();
    app.add_option("--bias", bias_path, "One value for each output channel");
    add_list("--stride", stride, 2, "H[,W] (default: 1)");
    add_list("--pad", pad, 4, "P, or H,W, or TOP,LEFT,BOTTOM,RIGHT (default: 0)");
    add_list("--dilation", dilation, 2, "H[,W] (default: 1)");
    app.add_option("--groups", groups, "Groups of channels (default: 1)")->check(not_negative);
    app.add_flag("--relu", relu, "Apply ReLU to the output");
    app.add_option("--prune", prune, "Set this share of the weights to zero, smallest first")
        ->check(CLI::Range(0.0, 1.0));
    app.add_option("--kernel", kernel, "The kernel (default: automatic)")
        ->check(CLI::IsMember({"automatic", "sparse", "dense"}));
    add_isa_flag(app, "--isa", isa, "The instruction set (default: the best that this CPU has)");
    app.add_option("--repeat", repeat, "Time this many calls and report the best")
        ->check(CLI::PositiveNumber);
    app.add_option("-o,--output", output_path, "Write the output to this .npy file");
    app.callback([this] {
      if (pad.size() == 3) throw CLI::ValidationError{"--pad", "takes one, two or four numbers"};
    });
  }

  [[nodiscard]] report run(const context& given) const {
    if (isa) mr::use_isa(*isa);
    if (kernel == "sparse") return run_with(mr::sparse{}, given);
    if (kernel == "dense") return run_with(mr::dense{}, given);
    return run_with(mr::automatic{}, given);
  }

  [[nodiscard]] mr::conv_options options() const {
    const auto side = [&](std::size_t index) { return pad[index % pad.size()]; };
    return {.stride = {stride.front(), stride.back()},
            .padding = {side(0), side(1), side(2), side(3)},
            .dilation = {dilation.front(), dilation.back()},
            .groups = groups};
  }

  template <class Kernel>
  [[nodiscard]] report run_with(Kernel chosen, const context& given) const {
    check_is_not_among(output_path, {input_path, weights_path, bias_path});
    const auto input = mr::read_npy<float, 4>(input_path);
    auto weights = mr::read_npy<float, 4>(weights_path);
    const auto bias = bias_path.empty() ? mr::tensor<float, 1>(std::array{weights.shape(0)}, 0.0F)
                                        : mr::read_npy<float, 1>(bias_path);
    mr::prune(weights, prune);
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const mr::clamp last_step{relu ? 0 : -infinity, infinity};
    const mr::conv2d layer{weights, bias, options(), chosen, last_step, given.threads};
    const mr::conv_plan plan = layer.plan(input);

    auto output = layer(input);  // Untimed: it takes the memory that later calls reuse.
    const double seconds = best_seconds(repeat, given, [&] { layer(input, output); });
    if (!output_path.empty()) mr::write_npy(output_path, output);

    const double dense_gflops = plan.dense_equivalent_flops / seconds / 1e9;
    const double useful_gflops = plan.useful_flops / seconds / 1e9;
    std::ostringstream text;
    text << plan << '\n'
         << std::fixed << std::setprecision(3) << seconds * 1e3 << " ms: " << std::setprecision(1)
         << dense_gflops << " GFLOP/s dense-equivalent, " << useful_gflops << " useful\n";
    return {{{"seconds", seconds},
             {"kernel", mr::to_string(plan.kernel)},
             {"isa", mr::to_string(plan.instruction_set)},
             {"sparsity", plan.sparsity},
             {"input_sparsity", plan.input_sparsity.value_or(0)},
             {"dense_gflops", dense_gflops},
             {"useful_gflops", useful_gflops},
             {"output_shape", plan.output_shape},
             {"reason", plan.reason}},
            text.str()};
  }
};

const bool conv_added = add_command<conv_command>();

}
}
