// LSTM and GRU. One product projects the inputs of all time steps, and one step then runs each
// direction of each group of sequences as a task.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/net/detail/operators/product.hpp"
#include "millrace/net/detail/operators/recurrent_cell.hpp"

namespace millrace::inline v1::detail {

/// The activations of all directions. Each consumes the next alpha and beta, if it uses them.
template <class... OnUse>
std::vector<pointwise> recurrent_activations(const node& given, std::size_t directions,
                                             std::size_t each) {
  const attribute* const listed = given.find("activations");
  if (listed != nullptr && listed->texts.size() != directions * each)
    fail(errc::corrupt, "it has ", listed->texts.size(), " activations, not ", directions * each);
  std::vector<pointwise> functions;
  std::array<std::size_t, 2> taken{};
  for (std::size_t i = 0; i < directions * each; ++i) {
    const std::string_view usual = i % each == 0 ? "Sigmoid" : "Tanh";
    const std::string_view name = listed != nullptr ? std::string_view{listed->texts[i]} : usual;
    const operator_row* const row = find_operator(name);
    if (row == nullptr || !row->function) fail(errc::unsupported, "the activation ", name);
    const auto take = [&](const std::string& parameter, std::size_t& next, float otherwise) {
      const attribute* const list = given.find("activation_" + parameter);
      const bool has_one = row->attributes.find(parameter) != std::string_view::npos &&
                           list != nullptr && next < list->numbers.size();
      return has_one ? list->numbers[next++] : otherwise;
    };
    functions.push_back({row->function->kind, take("alpha", taken[0], row->function->y),
                         take("beta", taken[1], row->function->z)});
  }
  return functions;
}

/// The step's tensors all start with the axes (direction, group), and end with (hidden, width).
template <class... OnUse>
class recurrent_planner {
 public:
  recurrent_planner(node_call& call, bool is_lstm)
      : call_{call},
        gates_{is_lstm ? 4U : 3U},
        states_{is_lstm ? 2U : 1U},
        direction_{call.subject.choice("direction", {"forward", "reverse", "bidirectional"})},
        directions_{direction_ == "bidirectional" ? 2U : 1U} {
    if (call.reals(0).rank() != 3 || call.reals(2).rank() != 3 || call.input(2).count() == 0)
      fail(errc::mismatch, "X and R must have 3 dimensions, and R some weights");
    x_ = time_major(call.input());
    hidden_ = call.input(2).shape[2];
    // A narrow group would leave most lanes of a matrix product empty.
    const std::size_t batch = x_.shape[1];
    width_ = call.has(4) || batch < widest_vector / 2 ? 1 : batch;
    if (width_ % (2 * widest_vector) == 0) width_ = 2 * widest_vector;
    groups_ = batch / width_;
  }

  operand plan() && {
    std::vector<operand> inputs{projected_inputs(),
                                shaped(2, {directions_, gates_ * hidden_, hidden_}),
                                extra_weights(), initial_states()};
    if (call_.has(4)) {
      if (!call_.input(4).is_integer() || call_.input(4).shape != dims{x_.shape[1]})
        fail(errc::mismatch, "sequence_lens must be ", x_.shape[1], " integers");
      inputs.push_back(call_.input(4));
    }
    for (operand& each : inputs) each = laid_out(call_.plan, each);
    // Along axis 2, the output of each time step is followed by the final states.
    const std::size_t steps = x_.shape[0];
    const operand all = call_.plan.compute(
        operand::packed(element_kind::real,
                        {directions_, groups_, steps + states_, hidden_, width_}),
        inputs, kernel());
    const auto part = [&](std::size_t first, std::size_t count) {
      return reshaped(call_.plan, all.sliced(2, first, count).transposed({2, 0, 1, 4, 3}),
                      {count, directions_, x_.shape[1], hidden_});
    };
    for (std::size_t state = 0; state < states_ && state + 1 < call_.subject.outputs.size();
         ++state)
      call_.later_outputs.push_back(time_major(part(steps + state, 1).without_axis(0)));
    return call_.subject.flag("layout") ? part(0, steps).transposed({2, 0, 1, 3}) : part(0, steps);
  }

 private:
  /// From the node's layout to layout 0, or back.
  [[nodiscard]] operand time_major(const operand& x) const {
    return call_.subject.flag("layout") && x.rank() == 3 ? x.with_axes_swapped(0, 1) : x;
  }

  /// An input that must have `shape`, or zeros if it is left out.
  [[nodiscard]] operand shaped(std::size_t index, const dims& shape, bool is_state = false) const {
    if (!call_.has(index)) return operand::scalar(0).broadcast_to(shape);
    operand x = is_state ? time_major(call_.reals(index)) : call_.reals(index);
    if (x.shape != shape)
      fail(errc::mismatch, "input ", index, " has shape ", shape_text(x.shape), ", not ",
           shape_text(shape));
    return x;
  }

  /// Half 0 of input B is W's bias, and half 1 is R's.
  [[nodiscard]] operand bias(std::size_t half) const {
    return shaped(3, {directions_, 2 * gates_ * hidden_})
        .sliced(1, half * gates_ * hidden_, gates_ * hidden_);
  }

  [[nodiscard]] operand projected_inputs() const {
    const std::size_t rows = gates_ * hidden_;
    const operand weights = shaped(1, {directions_, rows, x_.shape[2]});
    const operand tokens = reshaped(call_.plan, x_, {x_.count(0, 2), x_.shape[2]});
    operand recurrent_bias = bias(1);
    if (gates_ == 3) {  // A GRU's reset gate may scale the last third.
      recurrent_bias = concat_of(call_.plan,
                                 {recurrent_bias.sliced(1, 0, 2 * hidden_),
                                  operand::scalar(0).broadcast_to({directions_, hidden_})},
                                 1);
    }
    const operand biases = eltwise(call_.plan, formula::add, {bias(0), recurrent_bias});
    const operand product = matrix_product_of(call_.plan, weights, tokens.with_axes_swapped(0, 1));
    return reshaped(call_.plan, eltwise(call_.plan, formula::add, {product, biases.with_axis(2)}),
                    {directions_, rows, x_.shape[0], groups_, width_})
        .transposed({0, 3, 2, 1, 4});
  }

  /// What `recurrent_stepper` calls `extra`, which all groups share.
  [[nodiscard]] operand extra_weights() const {
    const operand list = gates_ == 3 ? bias(1).sliced(1, 2 * hidden_, hidden_)
                                     : shaped(7, {directions_, 3 * hidden_});
    return list.with_axis(2, width_);
  }

  [[nodiscard]] operand initial_states() const {
    std::vector<operand> states;
    for (std::size_t state = 0; state < states_; ++state) {
      const operand given = shaped(5 + state, {directions_, x_.shape[1], hidden_}, true);
      states.push_back(reshaped(call_.plan, given, {directions_, groups_, 1, width_, hidden_})
                           .with_axes_swapped(3, 4));
    }
    return concat_of(call_.plan, states, 2);
  }

  [[nodiscard]] step_kernel kernel() const {
    const node& given = call_.subject;
    const std::vector<pointwise> functions =
        recurrent_activations<OnUse...>(given, directions_, states_ + 1);
    std::vector<recurrent_cell> cells;
    for (const pointwise* first = functions.data(); cells.size() < directions_;
         first += states_ + 1) {
      cells.push_back(
          {hidden_,
           width_,
           {first, first + states_ + 1},
           given.find("clip") != nullptr ? std::optional{given.number("clip", 0)} : std::nullopt,
           call_.has(7),
           given.flag("input_forget"),
           given.flag("linear_before_reset")});
    }
    return [cells, groups = groups_, gates = gates_, states = states_, steps = x_.shape[0],
            is_reverse = direction_ == "reverse"](const step_context& step) {
      run_with_scratch(
          step.threads, cells.size() * groups, cells[0].scratch_floats(),
          [&](std::size_t task, float* scratch) {
            const std::size_t direction = task / groups;
            const recurrent_cell& cell = cells[direction];
            const std::size_t size = cell.gate_size();
            const recurrent_stepper<OnUse...> stepper{
                cell, step.input(1) + direction * gates * cell.hidden * cell.hidden,
                step.input(2) + direction * (gates == 3 ? 1 : 3) * size, scratch};
            const std::size_t length =
                step.inputs.size() > 4
                    ? static_cast<std::size_t>(step.input<std::int64_t>(4)[task % groups])
                    : steps;
            if (length > steps)
              fail(errc::mismatch, "a sequence's length is not from 0 to ", steps);
            float* const out = step.output() + task * (steps + states) * size;
            float* const h = out + steps * size;
            std::fill(out + length * size, h, 0.0F);
            std::copy_n(step.input(3) + task * states * size, states * size, h);
            if (length == 0) std::fill_n(h, states * size, 0.0F);  // As in ONNX Runtime.
            for (std::size_t done = 0; done < length; ++done) {
              const std::size_t time = is_reverse || direction == 1 ? length - 1 - done : done;
              const float* const projected = step.input(0) + (task * steps + time) * gates * size;
              gates == 3 ? stepper.gru(projected, h) : stepper.lstm(projected, h, h + size);
              std::copy_n(h, size, out + time * size);
            }
          });
    };
  }

  node_call& call_;
  std::size_t gates_;
  std::size_t states_;
  std::string_view direction_;
  std::size_t directions_;
  operand x_;
  std::size_t hidden_ = 0;
  std::size_t width_ = 1;
  std::size_t groups_ = 0;
};

namespace op {

template <class... OnUse>
operand lstm(node_call& call) {
  return recurrent_planner<OnUse...>{call, true}.plan();
}

template <class... OnUse>
operand gru(node_call& call) {
  return recurrent_planner<OnUse...>{call, false}.plan();
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_HPP
