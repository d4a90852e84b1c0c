// What a graph remembers of the file that it was read from. Only `write_onnx` uses it.
#ifndef MILLRACE_NET_DETAIL_MODEL_ORIGIN_HPP
#define MILLRACE_NET_DETAIL_MODEL_ORIGIN_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace millrace::inline v1::detail {

struct declared_dimension {
  std::size_t size;  ///< `varying` if it is dynamic.
  std::string name = {};
};

using declared_shape = std::vector<declared_dimension>;

struct declared_port {
  std::int64_t type;  ///< A TensorProto.DataType code.
  std::optional<declared_shape> shape;
};

struct model_origin {
  std::int64_t opset = 0;
  std::map<std::size_t, std::string> names = {};  ///< Of tensors, by `value_id`.
  std::map<std::string, declared_port> ports = {};
  std::vector<std::pair<std::string, std::string>> metadata = {};
  std::vector<std::filesystem::path> files = {};  ///< The model and its external weights.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_MODEL_ORIGIN_HPP
