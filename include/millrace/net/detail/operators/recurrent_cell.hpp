// One time step of an LSTM or a GRU, built on the matrix product and elementwise kernels.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_CELL_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_CELL_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"

namespace millrace::inline v1::detail {

/// One direction, for a group of sequences. Each gate or state is `hidden` rows of `width` floats,
/// with a column for each sequence.
struct recurrent_cell {
  std::size_t hidden;
  std::size_t width;
  std::vector<pointwise> activations;  ///< ONNX's f and g, and for an LSTM h.
  std::optional<float> clip;
  bool has_peepholes;
  bool couples_gates;  ///< `input_forget`
  bool resets_last;    ///< `linear_before_reset`

  [[nodiscard]] std::size_t gate_size() const noexcept { return hidden * width; }

  /// Room for a product's panel, and for four gates.
  [[nodiscard]] std::size_t panel_floats() const noexcept { return 4 * widest_vector * hidden; }
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return panel_floats() + 4 * gate_size();
  }
};

/// Each step takes the projected input of every gate, biases included, and updates the states.
template <class... OnUse>
class recurrent_stepper {
 public:
  /// `extra` is an LSTM's peepholes, or the recurrent bias of a GRU's hidden gate.
  recurrent_stepper(const recurrent_cell& cell, const float* weights, const float* extra,
                    float* scratch)
      : cell_{cell},
        size_{cell.gate_size()},
        weights_{weights},
        extra_{extra},
        panel_{scratch},
        gates_{scratch + cell.panel_floats()} {}

  void lstm(const float* projected, float* h, float* c) const {
    using enum formula;
    const auto [input, output, forget, candidate] = gates();
    recur(0, 4, h);
    map(add, gates_, {gates_, projected}, 4);
    if (cell_.has_peepholes) {
      map(multiply_add, input, {extra_, c, input});
      map(multiply_add, forget, {extra_ + 2 * size_, c, forget});
    }
    activate_gate(0, input);
    cell_.couples_gates ? apply({multiply_add, -1, 1}, forget, input) : activate_gate(0, forget);
    activate_gate(1, candidate);
    map(multiply, c, {c, forget});
    map(multiply_add, c, {input, candidate, c});
    if (cell_.has_peepholes) map(multiply_add, output, {extra_ + size_, c, output});
    activate_gate(0, output);
    apply(cell_.activations[2], h, c);
    map(multiply, h, {h, output});
  }

  void gru(const float* projected, float* h) const {
    using enum formula;
    const auto [update, reset, candidate, spare] = gates();
    recur(0, 2, h);
    map(add, gates_, {gates_, projected}, 2);
    activate_gate(0, update);
    activate_gate(0, reset);
    if (!cell_.resets_last) map(multiply, spare, {h, reset});
    recur(2, 1, cell_.resets_last ? h : spare);
    map(add, candidate, {candidate, extra_});
    if (cell_.resets_last) map(multiply, candidate, {candidate, reset});
    map(add, candidate, {candidate, projected + 2 * size_});
    activate_gate(1, candidate);
    map(subtract, h, {h, candidate});
    map(multiply_add, h, {update, h, candidate});
  }

 private:
  [[nodiscard]] std::array<float*, 4> gates() const noexcept {
    return {gates_, gates_ + size_, gates_ + 2 * size_, gates_ + 3 * size_};
  }

  /// Sets `count` gates from `first` on to their recurrent weights times `state`.
  void recur(std::size_t first, std::size_t count, const float* state) const {
    const std::size_t hidden = cell_.hidden;
    const float* const weights = weights_ + first * hidden * hidden;
    float* const to = gates_ + first * size_;
    const matrix_product sizes{count * hidden,
                               hidden,
                               cell_.width,
                               static_cast<std::ptrdiff_t>(hidden),
                               1,
                               static_cast<std::ptrdiff_t>(cell_.width)};
    dispatch([&](auto target) {
      if (cell_.width == 1)
        return multiply_by_vector(target, sizes.rows, hidden, weights, state, to);
      multiply_matrices(target, sizes, {0, cell_.width}, weights, state, to, panel_);
    });
  }

  /// A formula of two or three inputs, over `count` gates.
  void map(formula kind, float* to, const std::array<const float*, 3>& in,
           std::size_t count = 1) const {
    const element_block block{
        {{{in[0], 1}, {in[1], 1}, {in[2] != nullptr ? in[2] : in[1], 1}}}, to, 0, 1, count * size_};
    dispatch([&](auto target) { map_block(target, kind, block); });
  }

  void apply(const pointwise& function, float* to, const float* from) const {
    const element_block block{{{{from, 1}, {&function.y}, {&function.z}}}, to, 0, 1, size_};
    dispatch([&](auto target) { map_block(target, function.kind, block); });
  }

  void activate_gate(std::size_t activation, float* gate) const {
    if (cell_.clip) apply({formula::clamp, -*cell_.clip, *cell_.clip}, gate, gate);
    apply(cell_.activations[activation], gate, gate);
  }

  const recurrent_cell& cell_;
  std::size_t size_;
  const float* weights_;
  const float* extra_;
  float* panel_;
  float* gates_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_RECURRENT_CELL_HPP
