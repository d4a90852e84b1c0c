// Collects the steps that operators add, and constant-folds those whose inputs are all known.
#ifndef MILLRACE_NET_DETAIL_PLAN_BUILDER_HPP
#define MILLRACE_NET_DETAIL_PLAN_BUILDER_HPP

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/plan/step.hpp"
#include "millrace/net/detail/plan/workspace.hpp"
#include "millrace/net/options.hpp"

namespace millrace::inline v1::detail {

struct step_details {
  std::string_view kind = {};  ///< The profile's label, if not the node's operator.
  /// An input whose buffer the output may reuse, provided that their layouts match.
  std::optional<std::size_t> may_overwrite = {};
  layer_report layer = {};
  /// If empty, a step is int8 when it makes bytes from bytes and constants.
  std::optional<precision_kind> precision = {};
};

template <class... OnUse>
class plan_builder {
 public:
  explicit plan_builder(const network_options& limits) : limits_{limits} {}

  /// Sets the name and operator that the next steps are reported under.
  void begin(std::string_view name, std::string_view kind) {
    name_ = name;
    kind_ = kind;
  }

  void require_size(const dims& shape, element_kind kind = element_kind::real) const {
    require_size_within(shape, limits_.max_tensor_bytes, kind);
  }

  /// Allocates the packed `result`, and adds a step in which `kernel` fills it unless it is empty.
  operand compute(operand result, const std::vector<operand>& inputs, step_kernel kernel,
                  step_details details = {}) {
    require_size(result.shape, result.kind);
    const bool all_known = std::all_of(inputs.begin(), inputs.end(),
                                       [](const operand& each) { return each.known != nullptr; });
    if (all_known || result.count() == 0) return fold(std::move(result), inputs, kernel);
    result = reserve(std::move(result));
    if (details.may_overwrite) allow_overwriting(inputs, *details.may_overwrite, result);
    fill(result, inputs, std::move(kernel), std::move(details));
    return result;
  }

  /// `reserve` and `fill` are the two halves of `compute`. `make_in_place` goes between them.
  operand reserve(operand result) {
    require_size(result.shape, result.kind);
    result.home = region::workspace;
    result.number = buffers_.size();
    buffers_.push_back({bytes_of(result), plan_.steps.size(), plan_.steps.size()});
    return result;
  }

  void fill(const operand& result, const std::vector<operand>& inputs, step_kernel kernel,
            step_details details = {}) {
    call_plan::step step{name_, std::string{details.kind.empty() ? kind_ : details.kind},
                         result.shape, std::move(kernel), std::move(details.layer)};
    const auto is_bytes = [](const operand& each) { return each.is_byte() || each.known; };
    const bool all_bytes = result.is_byte() && std::all_of(inputs.begin(), inputs.end(), is_bytes);
    step.precision =
        details.precision.value_or(all_bytes ? precision_kind::int8 : precision_kind::float32);
    for (const operand& input : inputs) step.inputs.push_back(use(input));
    step.output = use(result);
    plan_.steps.push_back(std::move(step));
  }

  /// In-place Concat: redirects the producers of `parts` to `slots`, which are views of one
  /// reserved buffer. Only whole buffers can move. Returns which parts were redirected.
  std::vector<bool> make_in_place(const std::vector<operand>& parts,
                                  const std::vector<operand>& slots) {
    // The parts, grouped by their buffer and the offset that it would move to.
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> moves;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].home != region::workspace || !parts[i].has_strides_of(slots[i]) ||
          !slots[i].is_packed(slots[i].order()))
        continue;
      const tensor_location from = outermost(location_of(parts[i]));
      moves[{from.number, location_of(slots[i]).offset - from.offset}].push_back(i);
    }
    std::vector<bool> placed(parts.size());
    for (const auto& [target_start, members] : moves) {
      buffer_need& buffer = buffers_[target_start.first];
      std::size_t covered = 0;
      for (const std::size_t i : members) covered += bytes_of(parts[i]);
      if (buffer.parent || covered != buffer.bytes) continue;
      buffer.parent = slots[0].number;
      buffer.offset = target_start.second;
      for (const std::size_t i : members) placed[i] = true;
    }
    return placed;
  }

  /// `results` are packed and row-major.
  call_plan finish(const std::vector<operand>& results) && {
    for (const operand& each : results) plan_.results.push_back({each.kind, each.shape, use(each)});
    plan_.workspace_bytes = lay_out(buffers_);
    const auto settle = [&](tensor_location& where) {
      if (where.home == region::workspace) where.offset += buffers_[where.number].offset;
    };
    for (call_plan::step& step : plan_.steps) {
      std::for_each(step.inputs.begin(), step.inputs.end(), settle);
      settle(step.output);
    }
    for (call_plan::result& result : plan_.results) settle(result.where);
    return std::move(plan_);
  }

 private:
  static std::size_t bytes_of(const operand& value) {
    return value.count() * element_bytes(value.kind);
  }

  static tensor_location location_of(const operand& value) {
    const std::size_t offset = value.count() == 0 ? 0 : static_cast<std::size_t>(value.offset);
    return {value.home, value.number, offset * element_bytes(value.kind), value.known};
  }

  tensor_location use(const operand& value) {
    if (value.home == region::workspace) buffers_[value.number].last_step = plan_.steps.size();
    return location_of(value);
  }

  /// Resolves `where` to a location in its root buffer, which has no parent.
  tensor_location outermost(tensor_location where) {
    while (const auto parent = buffers_[where.number].parent) {
      buffer_need& part = buffers_[where.number];
      if (const auto above = buffers_[*parent].parent) {  // Path compression.
        part.offset += buffers_[*parent].offset;
        part.parent = above;
      }
      where.offset += part.offset;
      where.number = *part.parent;
    }
    return where;
  }

  void allow_overwriting(const std::vector<operand>& inputs, std::size_t index,
                         const operand& result) {
    const operand& old = inputs[index];
    if (old.home != region::workspace || element_bytes(old.kind) != element_bytes(result.kind) ||
        !old.has_strides_of(result) || buffers_[old.number].bytes != bytes_of(result)) {
      return;
    }
    // Not if another input aliases the same buffer, perhaps at other offsets.
    const auto shares = [&](const operand& other) {
      return other.home == region::workspace && outermost(location_of(other)).number == old.number;
    };
    if (std::count_if(inputs.begin(), inputs.end(), shares) == 1)
      buffers_[result.number].may_replace = old.number;
  }

  operand fold(operand result, const std::vector<operand>& inputs, const step_kernel& kernel) {
    folded_bytes_ += bytes_of(result);
    if (folded_bytes_ > limits_.max_folded_bytes) {
      fail(errc::limit_exceeded,
           "the tensors that are worked out from constants come to more than the limit of ",
           limits_.max_folded_bytes, " bytes (max_folded_bytes)");
    }
    const auto values = std::make_shared<constant>(result.shape, result.kind);
    std::vector<tensor_location> locations(inputs.size());
    std::transform(inputs.begin(), inputs.end(), locations.begin(), location_of);
    const serial this_thread;
    if (result.count() != 0) kernel({{}, locations, values->data(), this_thread});
    result.known = values;
    return result;
  }

  network_options limits_;
  std::string name_;
  std::string kind_;
  std::size_t folded_bytes_ = 0;
  std::vector<buffer_need> buffers_;
  call_plan plan_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_BUILDER_HPP
