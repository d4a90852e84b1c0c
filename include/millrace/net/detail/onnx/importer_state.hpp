// The graph that an import is building, and all that it has had to refuse so far.
#ifndef MILLRACE_NET_DETAIL_ONNX_IMPORTER_STATE_HPP
#define MILLRACE_NET_DETAIL_ONNX_IMPORTER_STATE_HPP

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/tensors.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail::onnx {

struct importer_state {
  tensor_origin origin;
  std::int64_t opset = 0;
  dataflow flow = {};
  std::map<std::string_view, value_id> names = {};
  std::set<value_id> varying{0};  ///< Values that depend on the input.
  std::vector<std::string> refusals = {};

  void define(std::string_view name, value_id value) {
    if (!names.emplace(name, value).second) fail(errc::corrupt, "\"", name, "\" is defined twice");
  }

  /// A tensor of a type that cannot be read is refused, and stands as a number from then on.
  value_id add_tensor(const tensor_message& tensor, std::string_view owner) {
    if (element_bytes(tensor.type) != 0) return flow.add(tensor_reader{tensor, origin}.read());
    refusals.push_back(concat(owner, ": type ", type_name(tensor.type)));
    return flow.add(scalar(0));
  }
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_IMPORTER_STATE_HPP
