// Reading, writing and running networks.
#include <millrace/net.hpp>
#include <millrace/onnx.hpp>
#include <variant>

#include "call_inputs.hpp"
#include "values.hpp"

namespace binding {
namespace {

/// A callback for the calling thread, which looks for Ctrl-C now and then.
class signal_watch {
 public:
  void operator()() {
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return;
    due_ = now + signal_interval;
    if (const with_gil gil; gil && PyErr_CheckSignals() != 0) throw raised{};
  }

 private:
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + signal_interval;
};

const char* numpy_name(mr::element_kind kind) {
  switch (kind) {
    case mr::element_kind::real: return "float32";
    case mr::element_kind::integer: return "int64";
    case mr::element_kind::boolean: return "bool";
    case mr::element_kind::uint8: return "uint8";
    case mr::element_kind::int8: return "int8";
  }
  return "unknown";
}

nb::list described(const std::vector<mr::port>& ports) {
  nb::list all;
  for (const mr::port& each : ports) {
    std::vector<std::optional<std::size_t>> shape(each.shape.begin(), each.shape.end());
    for (auto& extent : shape) {
      if (extent == mr::varying) extent.reset();
    }
    all.append(nb::make_tuple(text(each.name), numpy_name(each.kind), shape));
  }
  return all;
}

class any_network {
 public:
  any_network(mr::graph& whole, int kernel, std::size_t threads)
      : held_{released([&]() -> choice {
          const mr::thread_pool pool{threads};
          if (kernel == 1) return mr::network{std::move(whole), {}, mr::sparse{}, pool};
          if (kernel == 2) return mr::network{std::move(whole), {}, mr::dense{}, pool};
          return mr::network{std::move(whole), {}, pool};
        })} {}

  [[nodiscard]] nb::list inputs() const {
    return std::visit([](const auto& network) { return described(network.inputs()); }, held_);
  }
  [[nodiscard]] nb::list outputs() const {
    return std::visit([](const auto& network) { return described(network.outputs()); }, held_);
  }

  [[nodiscard]] nb::list run(const nb::list& arrays) const {
    const call_inputs given{arrays};
    std::vector<mr::network_output> results;
    released([&] {
      std::visit([&](const auto& network) { network.run(given.get(), results, signal_watch{}); },
                 held_);
    });
    nb::list all;
    const auto lend = [&]<class Tensor>(Tensor& result) {
      auto moved = std::make_unique<Tensor>(std::move(result));
      const Tensor& values = *moved;
      all.append(array_of(values, owner_of(std::move(moved))));
    };
    for (mr::network_output& result : results) std::visit(lend, result);
    return all;
  }

  [[nodiscard]] nb::list profile(const nb::list& arrays) const {
    const call_inputs given{arrays};
    const auto measure = [&](const auto& network) { return network.profile(given.get(), 1); };
    nb::list all;
    for (const mr::layer_profile& layer : released([&] { return std::visit(measure, held_); })) {
      all.append(nb::make_tuple(text(layer.name), text(layer.operation),
                                nb::tuple{nb::cast(layer.output_shape)}, layer.seconds,
                                text(to_string(layer.precision)),
                                layer.plan ? text(to_string(layer.plan->kernel)) : nb::none(),
                                layer.plan ? nb::cast(layer.plan->sparsity) : nb::none(),
                                layer.plan ? nb::cast(layer.plan->input_sparsity) : nb::none()));
    }
    return all;
  }

 private:
  using choice = std::variant<mr::network<>, mr::network<mr::sparse>, mr::network<mr::dense>>;
  choice held_;
};

/// `rows` are left, top, right, bottom and score. There is a label for each.
std::vector<std::size_t> suppress(const array_in<float, nb::shape<-1, 5>>& rows,
                                  const std::vector<std::size_t>& labels, float min_score,
                                  float max_overlap, std::size_t max_detections) {
  const without_gil scope;
  std::vector<mr::detection> found;
  found.reserve(rows.shape(0));
  for (std::size_t i = 0; i < rows.shape(0); ++i)
    found.push_back({rows(i, 0), rows(i, 1), rows(i, 2), rows(i, 3), rows(i, 4), labels.at(i)});
  return mr::unsuppressed_indices(
      found,
      {.min_score = min_score, .max_overlap = max_overlap, .max_detections = max_detections});
}

}  // namespace

void bind_network(nb::module_& module) {
  using release = nb::call_guard<without_gil>;
  nb::class_<mr::graph>(module, "Graph")
      .def("prune", &mr::graph::prune, release{})
      .def("check_output", &mr::check_onnx_output, release{})
      .def("take_pixels", &mr::graph::take_pixels, release{})
      .def("write", &mr::write_onnx, release{})
      .def("inputs", [](const mr::graph& whole) { return described(whole.inputs()); });
  module.def(
      "read_onnx",
      [](const std::filesystem::path& path, const std::vector<std::string>& outputs) {
        return mr::read_onnx(path, {outputs});
      },
      release{});
  module.def("parse_onnx", [](const nb::bytes& file, const std::vector<std::string>& outputs) {
    return released([&, bytes = bytes_of(file)] { return mr::read_onnx(bytes, {}, {outputs}); });
  });
  module.def("non_max_suppression", suppress);
  nb::class_<any_network>(module, "Network")
      .def(nb::init<mr::graph&, int, std::size_t>())
      .def("inputs", &any_network::inputs)
      .def("outputs", &any_network::outputs)
      .def("run", &any_network::run)
      .def("profile", &any_network::profile);
}

}  // namespace binding
