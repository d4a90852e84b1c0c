// Infers each tensor's ONNX element type, which the file seldom states.
#ifndef MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP
#define MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP

#include <cstddef>
#include <cstdint>
#include <map>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/element_codes.hpp"

namespace millrace::inline v1::detail::onnx {

/// Types are TensorProto.DataType codes, and 0 if unknown.
class element_types {
 public:
  [[nodiscard]] std::int64_t of(value_id value) const {
    const auto found = types_.find(value);
    return found != types_.end() ? found->second : 0;
  }

  void set(value_id value, std::int64_t type) {
    if (value != no_value) types_[value] = type;
  }

  /// Sets the output types of a supported node. `stored` is the type that a file has its tensor
  /// attribute in, if any.
  void infer(const node& made, std::int64_t stored = 0) {
    for (std::size_t i = 0; i < made.outputs.size(); ++i) {
      const bool is_last = i + 1 == made.op->outputs;
      std::int64_t type = stored != 0 ? stored : usual_type(made);
      if (is_last && made.has(trait::gives_indices)) type = int64_type;
      if (is_last && made.has(trait::gives_booleans)) type = boolean_type;
      set(made.outputs[i], type);
    }
  }

 private:
  [[nodiscard]] std::int64_t usual_type(const node& made) const {
    if (made.has(trait::casts)) return made.integer("to", 0);
    if (made.has(trait::typed_by_value)) {
      if (made.attributes.empty()) return float32_type;
      const attribute& value = made.attributes[0];
      if (value.tensor) return type_of(value.tensor->kind);
      return value.name.starts_with("value_int") ? int64_type : float32_type;
    }
    if (made.has(trait::quantizes)) {
      if (made.input(2) != no_value) return of(made.inputs[2]);
      return made.flag("output_dtype") ? made.integer("output_dtype", 0) : uint8_type;
    }
    if (made.has(trait::dequantizes)) return of(made.inputs[1]);
    return of(made.has(trait::typed_by_last) ? made.inputs.back() : made.inputs[0]);
  }

  std::map<value_id, std::int64_t> types_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_ELEMENT_TYPES_HPP
