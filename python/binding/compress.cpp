// Calibrating, quantising and compressing networks.
#include <millrace/compress.hpp>

#include "call_inputs.hpp"
#include "job.hpp"

namespace binding {
namespace {

mr::compress_options compress_options_of(const settings& given, const job& watched) {
  mr::compress_options options{.progress = watched.reporter(), .stop = watched.token()};
  given["tolerance"].into(options.tolerance);
  given["sparsity"].into(options.sparsity);
  given["group"].into(options.group);
  given["float32"].into(options.float32);
  if (given["isa"]) options.instruction_set = given["isa"].as<mr::isa>();
  return options;
}

nb::list choices_of(const std::vector<mr::layer_choice>& layers) {
  nb::list all;
  for (const mr::layer_choice& layer : layers) {
    all.append(nb::make_tuple(text(layer.name), nb::tuple{nb::cast(layer.shape)},
                              text(to_string(layer.precision)), layer.sparsity, layer.group));
  }
  return all;
}

nb::tuple compress_graph(const mr::calibrator& seen, const nb::dict& arguments,
                         const job& watched) {
  const settings given{arguments};
  const mr::compress_options options = compress_options_of(given, watched);
  const mr::any_cache cache = cache_in(given["cache"]);
  mr::compress_result made = released([&] { return mr::compress(seen, options, cache); });
  nb::dict figures;
  figures["is_improved"] = made.is_improved;
  figures["sparsity"] = made.sparsity;
  figures["held_out"] = made.held_out;
  figures["error"] = made.error;
  figures["agreement"] = made.agreement;
  figures["expected_loss"] = made.expected_loss;
  figures["accuracy_before"] = made.accuracy_before;
  figures["accuracy_after"] = made.accuracy_after;
  figures["seconds_before"] = made.seconds_before;
  figures["seconds_after"] = made.seconds_after;
  figures["layers"] = choices_of(made.layers);
  return nb::make_tuple(std::move(made.model), figures);
}

nb::list plan_for_training(const mr::calibrator& seen, double work_removed,
                           const nb::dict& arguments, const job& watched) {
  const settings given{arguments};
  const mr::compress_options options = compress_options_of(given, watched);
  const mr::any_cache cache = cache_in(given["cache"]);
  return choices_of(released([&] { return mr::plan_pruning(seen, work_removed, options, cache); }));
}

}  // namespace

void bind_compress(nb::module_& module) {
  nb::class_<mr::calibrator>(module, "Calibrator")
      .def("__init__",
           [](mr::calibrator* self, const mr::graph& whole, std::size_t threads) {
             const without_gil scope;
             new (self) mr::calibrator{whole, {}, mr::thread_pool{threads}};
           })
      .def("add",
           [](mr::calibrator& self, const nb::list& arrays, const std::vector<std::int64_t>& labels,
              std::size_t classes) {
             const call_inputs given{arrays};
             released([&] { self.add_labelled(given.get(), {labels, classes}); });
           })
      .def("quantized",
           [](const mr::calibrator& self, const job& watched) {
             return released([&] { return self.quantized(watched.reporter(), watched.token()); });
           })
      .def("compress", compress_graph)
      .def("plan_pruning", plan_for_training);
}

}  // namespace binding
