// Reading an ONNX model from a file or from memory.
#ifndef MILLRACE_NET_ONNX_HPP
#define MILLRACE_NET_ONNX_HPP

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>

#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

/// The graph in an ONNX file. Files of external weights must be inside its folder. An
/// `errc::unsupported` error lists every operator, attribute and type that stands in the way.
graph read_onnx(const std::filesystem::path& path);

/// The same from memory, which is not needed afterwards. External weights are read from `folder`.
graph read_onnx(std::span<const std::byte> bytes,
                const std::optional<std::filesystem::path>& folder = {});

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_ONNX_HPP
