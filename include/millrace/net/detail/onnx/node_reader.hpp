// One ONNX node's inputs and attributes, as the importer of its operator sees them.
#ifndef MILLRACE_NET_DETAIL_ONNX_NODE_READER_HPP
#define MILLRACE_NET_DETAIL_ONNX_NODE_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/importer_state.hpp"

namespace millrace::inline v1::detail::onnx {

/// A node's name, or for one that has none, its first output's.
inline std::string_view name_of(const node_message& message) {
  return message.name.empty() && !message.outputs.empty() ? message.outputs[0] : message.name;
}

/// Notes what is asked for, so that `finish` can refuse whatever the importer did not understand.
class node_reader {
 public:
  enum attribute_type : std::int64_t {
    one_number = 1,
    one_integer,
    text_type,
    tensor_type,
    number_list = 6,
    integer_list_type
  };

  node_reader(const node_message& message, importer_state& state)
      : message_{message}, state_{state}, understood_(message.attributes.size()) {}

  [[nodiscard]] std::int64_t opset() const noexcept { return state_.opset; }
  [[nodiscard]] std::size_t input_count() const noexcept { return message_.inputs.size(); }
  [[nodiscard]] std::string label() const {
    return concat("node \"", name_of(message_), "\" (", message_.kind, ")");
  }

  template <class... Parts>
  void refuse(const Parts&... parts) const {
    state_.refusals.push_back(concat(label(), ": ", parts...));
  }

  [[nodiscard]] bool has_input(std::size_t index) {
    inputs_understood_ = std::max(inputs_understood_, index + 1);
    return index < input_count() && !message_.inputs[index].empty();
  }

  value_id input(std::size_t index) {
    if (!has_input(index)) fail(errc::corrupt, label(), " lacks input ", index);
    return state_.names.at(message_.inputs[index]);
  }

  value_id constant_input(std::size_t index, std::string_view what) {
    if (state_.varying.contains(input(index))) refuse(what, " computed from the input");
    return input(index);
  }

  /// Null unless the value is spelled out in the model.
  [[nodiscard]] const constant* literal(value_id value) const {
    return state_.flow.constants[value].get();
  }

  const attribute_message* attribute(std::string_view name, attribute_type type) {
    for (std::size_t i = 0; i < message_.attributes.size(); ++i) {
      const attribute_message& found = message_.attributes[i];
      if (found.name != name) continue;
      if (found.type != type)
        fail(errc::corrupt, label(), ": attribute ", name, " has the wrong type");
      understood_[i] = true;
      return &found;
    }
    return nullptr;
  }

  std::int64_t integer(std::string_view name, std::int64_t otherwise) {
    const auto* found = attribute(name, one_integer);
    return found != nullptr ? found->integer : otherwise;
  }

  float number(std::string_view name, float otherwise) {
    const auto* found = attribute(name, one_number);
    return found != nullptr ? found->number : otherwise;
  }

  std::vector<std::int64_t> integers(std::string_view name) {
    const auto* found = attribute(name, integer_list_type);
    return found != nullptr ? found->integers : std::vector<std::int64_t>{};
  }

  /// Refuses any other value of an attribute than the one that is implemented.
  void require(std::string_view name, std::int64_t supported) {
    if (const std::int64_t value = integer(name, supported); value != supported)
      refuse("attribute ", name, "=", value);
  }

  /// Old opsets give axes as an attribute, and new ones as input 1.
  value_id axes() { return has_input(1) ? input(1) : add(integer_list(integers("axes"))); }

  value_id add(constant value) { return state_.flow.add(std::move(value)); }
  value_id add(const tensor_message& tensor) { return state_.add_tensor(tensor, label()); }

  value_id emit(operation action, std::vector<value_id> inputs) {
    const bool varies = std::any_of(inputs.begin(), inputs.end(),
                                    [&](value_id each) { return state_.varying.contains(each); });
    const value_id output =
        state_.flow.add(node{std::string{name_of(message_)}, std::string{message_.kind},
                             std::move(action), std::move(inputs)});
    if (varies) state_.varying.insert(output);
    return output;
  }

  void finish() const {
    for (std::size_t i = 0; i < understood_.size(); ++i) {
      if (!understood_[i]) refuse("attribute ", message_.attributes[i].name);
    }
    for (std::size_t i = inputs_understood_; i < input_count(); ++i) {
      if (!message_.inputs[i].empty()) refuse("input ", i);
    }
  }

 private:
  const node_message& message_;
  importer_state& state_;
  std::vector<bool> understood_;
  std::size_t inputs_understood_ = 0;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_NODE_READER_HPP
