// Reading and writing ONNX models.
#ifndef MILLRACE_NET_ONNX_HPP
#define MILLRACE_NET_ONNX_HPP

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

struct onnx_options {
  /// Tensors to end the graph at, in place of its own outputs. Nodes and inputs that they do not
  /// depend on are dropped, and need not be supported.
  std::vector<std::string> outputs = {};
};

/// The graph in an ONNX file. Files of external weights must be inside its folder. An
/// `errc::unsupported` error lists every unsupported operator, attribute and type.
graph read_onnx(const std::filesystem::path& path, const onnx_options& options = {});

/// Reads a model from `bytes`, which need not outlive the call. External weights are in `folder`.
graph read_onnx(std::span<const std::byte> bytes,
                const std::optional<std::filesystem::path>& folder = {},
                const onnx_options& options = {});

/// Saves any graph as standard ONNX, with quantised layers in QDQ form. The file is written whole
/// or not at all, and never over one that the graph was read from. Past 2 GiB it is refused.
void write_onnx(const graph& model, const std::filesystem::path& path);

/// Throws now if `write_onnx` could not use `path`, so that long work is not done in vain.
void check_onnx_output(const graph& model, const std::filesystem::path& path);

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_ONNX_HPP
