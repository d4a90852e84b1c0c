// The definitions behind onnx.hpp.
#ifndef MILLRACE_NET_ONNX_IPP
#define MILLRACE_NET_ONNX_IPP

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/mapping.hpp"
#include "millrace/core/output_guard.hpp"
#include "millrace/net/detail/onnx/export/serializer.hpp"
#include "millrace/net/detail/onnx/graph_end.hpp"
#include "millrace/net/detail/onnx/importer.hpp"
#include "millrace/net/detail/onnx/qlinear.hpp"
#include "millrace/net/onnx.hpp"

namespace millrace::inline v1 {

namespace detail::onnx {

inline graph read_model(std::span<const std::byte> bytes, tensor_origin origin,
                        std::string_view name, const onnx_options& options) {
  origin.model_start = reinterpret_cast<const char*>(bytes.data());
  try {
    model_message model;
    fields{{origin.model_start, bytes.size()}}.read_all(model);
    qlinear_expander<> expander;
    if (model.graph) expander.expand(*model.graph);
    if (model.graph && !options.outputs.empty()) end_graph_at(*model.graph, options.outputs);
    return graph{importer<>{model, std::move(origin)}.import()};
  } catch (const protozero::exception& cause) {
    fail(errc::corrupt, "cannot load ", name, ": it is cut short, damaged or no ONNX model (",
         cause.what(), ")");
  } catch (const error& cause) {
    fail(cause.code(), "cannot load ", name, ": ", cause.what());
  }
}

}  // namespace detail::onnx

MILLRACE_INLINE graph read_onnx(const std::filesystem::path& path, const onnx_options& options) {
  const detail::file source{path};
  const detail::mapping mapped{source};
  return detail::onnx::read_model(mapped.bytes(),
                                  {path.has_parent_path() ? path.parent_path() : ".", &source},
                                  path.native(), options);
}

MILLRACE_INLINE graph read_onnx(std::span<const std::byte> bytes,
                                const std::optional<std::filesystem::path>& folder,
                                const onnx_options& options) {
  return detail::onnx::read_model(bytes, {folder}, "the ONNX model", options);
}

MILLRACE_INLINE void check_onnx_output(const graph& model, const std::filesystem::path& path) {
  output_guard{path}.check_all(dataflow_of(graph{model}).origin.files);
  const detail::atomic_file never_published{path};
}

MILLRACE_INLINE void write_onnx(const graph& model, const std::filesystem::path& path) {
  detail::dataflow flow = dataflow_of(graph{model});
  output_guard{path}.check_all(flow.origin.files);
  std::string bytes;
  try {
    bytes = detail::onnx::serializer{detail::onnx::exporter{std::move(flow)}.run()}.bytes();
  } catch (const error& cause) {
    detail::fail(cause.code(), "cannot write ", path.native(), ": ", cause.what());
  }
  detail::write_file(path, detail::bytes_of_text(bytes));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_ONNX_IPP
