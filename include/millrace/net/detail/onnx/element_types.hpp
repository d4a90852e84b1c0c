// Infers each tensor's ONNX element type, which the file seldom states.
#ifndef MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP
#define MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// Types are TensorProto.DataType codes, and 0 if unknown.
class element_types {
 public:
  [[nodiscard]] std::int64_t of(std::string_view name) const {
    const auto found = types_.find(name);
    return found != types_.end() ? found->second : 0;
  }

  void set(std::string_view name, std::int64_t type) {
    if (!name.empty()) types_[name] = type;
  }

  /// Sets the output types of a supported node.
  void infer(const node_message& message, const node& made) {
    for (std::size_t i = 0; i < message.outputs.size(); ++i) {
      const bool is_last = i + 1 == made.op->outputs;
      std::int64_t type = usual_type(message, made);
      if (is_last && made.has(trait::gives_indices)) type = int64;
      if (is_last && made.has(trait::gives_booleans)) type = boolean;
      set(message.outputs[i], type);
    }
  }

 private:
  enum : std::int64_t { float32 = 1, uint8 = 2, int64 = 7, boolean = 9 };

  [[nodiscard]] std::int64_t usual_type(const node_message& message, const node& made) const {
    if (made.has(trait::casts)) return made.integer("to", 0);
    if (made.has(trait::typed_by_value)) {
      if (message.attributes.empty()) return float32;
      const attribute_message& value = message.attributes[0];
      if (value.tensor.type != 0) return value.tensor.type;
      return value.name.starts_with("value_int") ? int64 : float32;
    }
    if (made.has(trait::quantizes)) {
      if (made.input(2) != no_value) return of(message.inputs[2]);
      return made.flag("output_dtype") ? made.integer("output_dtype", 0) : uint8;
    }
    if (made.has(trait::dequantizes)) return of(message.inputs[1]);
    return of(made.has(trait::typed_by_last) ? message.inputs.back() : message.inputs[0]);
  }

  std::map<std::string_view, std::int64_t> types_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP
