// Encodes an exported graph as ONNX's ModelProto. Field numbers come from onnx.proto.
#ifndef MILLRACE_NET_DETAIL_ONNX_EXPORT_SERIALIZER_HPP
#define MILLRACE_NET_DETAIL_ONNX_EXPORT_SERIALIZER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/export/exporter.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// Hands out each name once. A name that is taken gets a number.
class unique_names {
 public:
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!repeats_.try_emplace(name, 0).second) name = concat(wanted, "_", ++repeats_[wanted]);
    return name;
  }

 private:
  std::map<std::string, std::size_t> repeats_;
};

class serializer {
 public:
  explicit serializer(const exported_graph& whole)
      : whole_{whole}, flow_{whole.flow}, names_(flow_.constants.size()) {
    for (std::size_t i = 0; i < flow_.inputs.size(); ++i)
      name(flow_.input_values[i], flow_.inputs[i].name);
    for (std::size_t i = 0; i < flow_.outputs.size(); ++i)
      name(flow_.output_values[i], flow_.outputs[i].name);
    for (const bool only_named : {true, false}) {
      for (const node& each : flow_.nodes) name_tensors_of(each, only_named);
    }
  }

  [[nodiscard]] std::string bytes() const {
    std::size_t weights = 0;
    for (value_id value = 0; value < flow_.constants.size(); ++value) {
      if (const shared_constant& values = flow_.constants[value])
        weights += element_count(values->shape) * element_code_of(whole_.types.of(value)).bytes;
    }
    require_within_limit(weights);
    std::string encoded;
    encoded.reserve(weights + 1024 * flow_.nodes.size());
    message model{encoded};
    model.add_int64(1, 8);  // The oldest IR version that goes with opset 17.
    model.add_string(2, "millrace");
    write_graph({model, 7});
    message{model, 8}.add_int64(2, whole_.opset);
    for (const auto& [key, value] : flow_.origin.metadata) {
      message entry{model, 14};
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
    require_within_limit(encoded.size());
    return encoded;
  }

 private:
  using message = protozero::pbf_writer;

  static void require_within_limit(std::size_t bytes) {
    if (bytes > INT32_MAX)
      fail(errc::limit_exceeded, "its ", bytes, " bytes are past protobuf's limit of 2 GiB");
  }

  void name(value_id value, const std::string& wanted) {
    if (names_[value].empty()) names_[value] = taken_.take(wanted.empty() ? "tensor" : wanted);
  }

  /// Tensors keep the names that they were read with. Any others are named after `given`.
  void name_tensors_of(const node& given, bool only_named) {
    for (const auto& [values, role] :
         {std::pair{&given.inputs, "_input_"}, {&given.outputs, "_output_"}}) {
      for (std::size_t i = 0; i < values->size(); ++i) {
        const value_id value = (*values)[i];
        if (const auto found = flow_.origin.names.find(value); found != flow_.origin.names.end()) {
          name(value, found->second);
        } else if (value != no_value && !only_named) {
          name(value, concat(given.name, role, i));
        }
      }
    }
  }

  void write_graph(message out) const {
    unique_names node_names;
    std::vector<std::string> chosen(flow_.nodes.size());
    // Q/DQ nodes borrow their layer's name, so they choose last.
    for (const bool converts : {false, true}) {
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        const node& each = flow_.nodes[i];
        if (converts == each.has(trait::quantizes | trait::dequantizes))
          chosen[i] = node_names.take(each.name);
      }
    }
    for (std::size_t i = 0; i < chosen.size(); ++i) write_node({out, 1}, flow_.nodes[i], chosen[i]);
    out.add_string(2, "main");
    for (value_id value = 0; value < flow_.constants.size(); ++value) {
      if (flow_.constants[value])
        write_tensor({out, 5}, *flow_.constants[value], whole_.types.of(value), names_[value]);
    }
    for (std::size_t i = 0; i < flow_.inputs.size(); ++i)
      write_port({out, 11}, flow_.input_values[i], whole_.input_shapes[i]);
    for (std::size_t i = 0; i < flow_.outputs.size(); ++i)
      write_port({out, 12}, flow_.output_values[i], whole_.output_shapes[i]);
  }

  void write_node(message out, const node& given, const std::string& node_name) const {
    for (const value_id input : given.inputs)
      out.add_string(1, input == no_value ? std::string{} : names_[input]);
    for (const value_id output : given.outputs) out.add_string(2, names_[output]);
    out.add_string(3, node_name);
    out.add_string(4, given.kind);
    for (const attribute& each : given.attributes) write_attribute({out, 5}, each);
  }

  /// An `attribute` holds a scalar as a list of one, so only its name tells the two apart.
  static bool is_list(std::string_view name) {
    constexpr auto lists = std::to_array<std::string_view>(
        {"activation_alpha", "activation_beta", "axes", "dilations", "kernel_shape",
         "output_padding", "output_shape", "pads", "perm", "strides"});
    return std::find(lists.begin(), lists.end(), name) != lists.end();
  }

  /// An empty list means what no attribute means, and `out` is dropped if it stays empty.
  static void write_attribute(message out, const attribute& given) {
    const bool listed = is_list(given.name);
    if (listed && given.integers.empty() && given.numbers.empty()) return;
    out.add_string(1, given.name);
    attribute_type type = attribute_type::text;
    if (given.tensor) {
      type = attribute_type::tensor;
      write_tensor({out, 5}, *given.tensor, type_of(given.tensor->kind), {});
    } else if (!given.numbers.empty()) {
      type = listed ? attribute_type::numbers : attribute_type::number;
      for (const float value : given.numbers) out.add_float(listed ? 7 : 2, value);
    } else if (!given.integers.empty()) {
      type = listed ? attribute_type::integers : attribute_type::integer;
      for (const std::int64_t value : given.integers) out.add_int64(listed ? 8 : 3, value);
    } else if (!given.texts.empty()) {
      type = attribute_type::texts;
      for (const std::string& value : given.texts) out.add_string(9, value);
    } else {
      out.add_string(4, given.text);
    }
    out.add_int64(20, static_cast<std::int64_t>(type));
  }

  static void write_tensor(message out, const constant& values, std::int64_t type,
                           const std::string& tensor_name) {
    for (const std::size_t extent : values.shape) out.add_uint64(1, extent);
    out.add_int64(2, type);
    out.add_string(8, tensor_name);
    const auto add_raw = [&](const void* data) {
      out.add_bytes(9, static_cast<const char*>(data),
                    element_count(values.shape) * element_code_of(type).bytes);
    };
    if (type == int32_type) return add_raw(narrowed<std::int32_t>(values.integers).data());
    if (type == boolean_type) return add_raw(narrowed<std::uint8_t>(values.floats).data());
    add_raw(values.data());
  }

  template <class To, class From>
  static std::vector<To> narrowed(const std::vector<From>& values) {
    std::vector<To> result(values.size());
    std::transform(values.begin(), values.end(), result.begin(),
                   [](From value) { return static_cast<To>(value); });
    return result;
  }

  void write_port(message out, value_id value, const declared_shape& shape) const {
    // protozero drops an empty submessage, such as a scalar's shape, so these are added as bytes.
    std::string dimensions;
    for (const declared_dimension& each : shape) {
      std::string dimension;
      if (each.size != varying) {
        message{dimension}.add_uint64(1, each.size);
      } else if (!each.name.empty()) {
        message{dimension}.add_string(2, each.name);
      }
      message{dimensions}.add_message(1, dimension);
    }
    out.add_string(1, names_[value]);
    message type{out, 2};
    message tensor_type{type, 1};
    tensor_type.add_int64(1, whole_.types.of(value));
    tensor_type.add_message(2, dimensions);
  }

  const exported_graph& whole_;
  const dataflow& flow_;
  std::vector<std::string> names_;  ///< For each tensor.
  unique_names taken_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_EXPORT_SERIALIZER_HPP
