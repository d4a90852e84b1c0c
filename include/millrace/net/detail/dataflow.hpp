// A graph as the passes see it. Nodes have the names, attributes and meanings of ONNX's operators.
#ifndef MILLRACE_NET_DETAIL_DATAFLOW_HPP
#define MILLRACE_NET_DETAIL_DATAFLOW_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/constant.hpp"
#include "millrace/net/detail/model_origin.hpp"
#include "millrace/net/detail/operators/table.hpp"

namespace millrace::inline v1::detail {

/// The opsets whose definitions the operators have been checked against.
inline constexpr std::int64_t oldest_opset = 7;
inline constexpr std::int64_t latest_opset = 29;

/// Identifies a tensor in the graph. 0 is the graph's first input.
using value_id = std::size_t;
/// An optional input or output that is left out.
inline constexpr value_id no_value = SIZE_MAX;

/// A node attribute, with one value member set. A scalar is a list of one.
struct attribute {
  std::string name;
  integer_list integers = {};
  std::vector<float> numbers = {};
  std::string text = {};
  shared_constant tensor = {};
  std::vector<std::string> texts = {};
};

struct layer;

struct node {
  std::string name;
  std::string kind;
  std::vector<value_id> inputs;
  std::vector<value_id> outputs = {};
  std::vector<attribute> attributes = {};
  std::int64_t opset = latest_opset;
  std::shared_ptr<const layer> packed = {};  ///< Set by `layer_packer`, which leaves one input.
  const operator_row* op = nullptr;          ///< Set by the importer, or else by `fold_constants`.

  /// Whether its operator has any of `traits`.
  [[nodiscard]] bool has(trait traits) const noexcept {
    return op != nullptr &&
           (static_cast<std::uint32_t>(op->traits) & static_cast<std::uint32_t>(traits)) != 0;
  }

  [[nodiscard]] value_id input(std::size_t index) const noexcept {
    return index < inputs.size() ? inputs[index] : no_value;
  }

  [[nodiscard]] const attribute* find(std::string_view wanted) const noexcept {
    for (const attribute& each : attributes) {
      if (each.name == wanted) return &each;
    }
    return nullptr;
  }

  [[nodiscard]] std::int64_t integer(std::string_view wanted, std::int64_t otherwise) const {
    const attribute* found = find(wanted);
    if (found != nullptr && found->integers.size() != 1) refuse_type(wanted);
    return found != nullptr ? found->integers[0] : otherwise;
  }

  [[nodiscard]] bool flag(std::string_view wanted, bool otherwise = false) const {
    return integer(wanted, otherwise ? 1 : 0) != 0;
  }

  [[nodiscard]] float number(std::string_view wanted, float otherwise) const {
    const attribute* found = find(wanted);
    if (found != nullptr && found->numbers.size() != 1) refuse_type(wanted);
    return found != nullptr ? found->numbers[0] : otherwise;
  }

  [[nodiscard]] integer_list integers(std::string_view wanted) const {
    const attribute* found = find(wanted);
    if (found != nullptr && (!found->numbers.empty() || !found->text.empty())) refuse_type(wanted);
    return found != nullptr ? found->integers : integer_list{};
  }

  /// One of `choices`, of which the first is the default.
  [[nodiscard]] std::string_view choice(std::string_view wanted,
                                        std::initializer_list<std::string_view> choices) const {
    const attribute* found = find(wanted);
    for (const std::string_view each : choices) {
      if (found == nullptr || found->text == each) return each;
    }
    fail(errc::unsupported, "attribute ", wanted, "=", found->text);
  }

 private:
  [[noreturn]] static void refuse_type(std::string_view wanted) {
    fail(errc::corrupt, "attribute ", wanted, " has the wrong type");
  }
};

/// Runs `work`, and names `subject` in any error from it.
template <class Work>
auto on_behalf_of(const node& subject, const Work& work) {
  try {
    return work();
  } catch (const error& cause) {
    fail(cause.code(), "node \"", subject.name, "\" (", subject.kind, "): ", cause.what());
  }
}

/// The rest of a DequantizeLinear whose input is a constant.
struct deferred_dequantize {
  shared_constant scale;
  shared_constant zero_point;  ///< May be null.
  std::int64_t axis;
  std::function<shared_constant()> floats;
};

/// Nodes are in topological order, and each has at least one output.
struct dataflow {
  std::vector<port> inputs = {};
  std::vector<value_id> input_values = {};
  std::vector<port> outputs = {};
  std::vector<value_id> output_values = {};
  std::vector<shared_constant> constants{nullptr};  ///< For each value; null if it is computed.
  std::vector<node> nodes = {};
  /// The quantisation scales of constants that were folded from a DequantizeLinear.
  std::map<value_id, std::vector<float>> scales = {};
  /// Layers' weights that `constants` still holds as bytes, and what makes their floats. The floats
  /// of all layers at once would take four times the model's size.
  std::map<value_id, deferred_dequantize> deferred = {};
  model_origin origin = {};

  value_id add(shared_constant value) {
    constants.push_back(std::move(value));
    return constants.size() - 1;
  }

  value_id add_input(port added) {
    input_values.push_back(inputs.empty() ? 0 : add(nullptr));
    inputs.push_back(std::move(added));
    return input_values.back();
  }

  /// Null unless `value` is a floating-point constant.
  [[nodiscard]] const constant* reals(value_id value) const noexcept {
    const constant* known = value == no_value ? nullptr : constants[value].get();
    return known != nullptr && known->kind == element_kind::real ? known : nullptr;
  }

  /// As `reals`, but deferred floats are made, and last as long as the result.
  [[nodiscard]] shared_constant weights(value_id value) const {
    if (const auto found = deferred.find(value); found != deferred.end())
      return found->second.floats();
    return reals(value) != nullptr ? constants[value] : nullptr;
  }

  /// If `value` is deferred, replaces its bytes with its floats.
  void dequantize(value_id value) {
    if (const auto found = deferred.extract(value)) constants[value] = found.mapped().floats();
  }

  /// Empty unless `value` is a floating-point constant of rank 0.
  [[nodiscard]] std::optional<float> scalar(value_id value) const noexcept {
    const constant* known = reals(value);
    if (known == nullptr || !known->shape.empty()) return std::nullopt;
    return known->floats[0];
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_DATAFLOW_HPP
