// Quantised tensors in a plan, and steps that quantise, dequantise, look up or add them.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_OPERAND_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_OPERAND_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/copy.hpp"
#include "millrace/net/detail/qdq.hpp"

namespace millrace::inline v1::detail {

/// A uint8 or int8 tensor, with its scale and zero point.
struct quantized_operand {
  operand data;
  quant_params params;
};

/// Scale 1, zero point 0.
inline quant_params identity_quantization(element_kind kind) {
  return {{}, kind == element_kind::int8, "bytes"};
}

/// Adds a step that calls `convert(from, count, to)` on runs of `x`. The output keeps x's layout.
template <class From, class To, class Convert>
operand converted(builder& plan, const operand& x, element_kind kind, std::string_view name,
                  Convert convert) {
  const axis_order order = x.order();
  const auto run = [convert, count = x.count()](const step_context& step) {
    step.share(ceil_div(count, cache_line), widest_vector * std::max(sizeof(From), sizeof(To)),
               [&](index_range lines) {
                 const std::size_t first = lines.first * cache_line;
                 convert(step.input<From>() + first,
                         std::min(lines.count * cache_line, count - first),
                         step.output<To>() + first);
               });
  };
  return plan.compute(operand::packed(kind, x.shape, order), {laid_out(plan, x, order)}, run,
                      {.kind = name, .may_overwrite = 0});
}

template <class... OnUse>
operand dequantized(builder& plan, const quantized_operand& x,
                    std::string_view name = "DequantizeLinear") {
  return converted<std::uint8_t, float>(
      plan, x.data, element_kind::real, name,
      [params = x.params](const std::uint8_t* from, std::size_t count, float* to) {
        dispatch([&](auto target) { dequantize_run(target, params, from, count, to); });
      });
}

template <class... OnUse>
operand quantized_to(builder& plan, const operand& x, const quant_params& params) {
  return converted<float, std::uint8_t>(
      plan, x, kind_of(params), "QuantizeLinear",
      [params](const float* from, std::size_t count, std::uint8_t* to) {
        dispatch([&](auto target) { quantize_run(target, params, from, count, to); });
      });
}

inline operand wrapped_to_bytes(builder& plan, const operand& integers, element_kind kind) {
  return converted<std::int64_t, std::uint8_t>(
      plan, integers, kind, "Cast",
      [](const std::int64_t* from, std::size_t count, std::uint8_t* to) {
        std::transform(from, from + count, to,
                       [](std::int64_t value) { return static_cast<std::uint8_t>(value); });
      });
}

/// Quantises 256 `values` into a lookup table.
inline lookup_table quantized_table(const float* values, const quant_params& params) {
  lookup_table table{};
  std::transform(values, values + table.size(), table.begin(),
                 [&](float value) { return params.quantize(value); });
  return table;
}

/// The dequantised value of each of the 256 bit patterns.
inline std::vector<float> dequantized_table(const quant_params& params) {
  std::vector<float> values(256);
  for (std::size_t byte = 0; byte < values.size(); ++byte)
    values[byte] = params.dequantize(static_cast<std::uint8_t>(byte));
  return values;
}

/// Maps each element of `x` through a table of 256 `values`, and quantises the result if `params`
/// is set. `values` holds one table, or one for each channel.
template <class... OnUse>
operand looked_up_in(builder& plan, const operand& x, std::vector<float> values,
                     const std::optional<quant_params>& params) {
  const std::size_t rows = values.size() / 256;
  if (!x.is_byte() || (rows > 1 && (x.rank() < 2 || x.shape[1] != rows))) {
    fail(errc::mismatch, "the input of shape ", shape_text(x.shape), " must be bytes in ", rows,
         " channels");
  }
  std::vector<lookup_table> tables;
  for (std::size_t row = 0; params && row < rows; ++row)
    tables.push_back(quantized_table(&values[256 * row], *params));
  const axis_order order = rows > 1 ? row_major(x.rank()) : x.order();
  const auto run = [values = std::move(values), tables, rows, count = x.count(),
                    plane = x.count(rows > 1 ? 2 : 0)](const step_context& step) {
    step.share(count, 1, [&](index_range part) {
      for (std::size_t at = part.first, length = 0; at < part.end(); at += length) {
        length = std::min(plane - at % plane, part.end() - at);
        const std::size_t row = at / plane % rows;
        const std::uint8_t* const from = step.input<std::uint8_t>() + at;
        if (tables.empty()) {
          std::transform(
              from, from + length, step.output() + at,
              [entries = &values[256 * row]](std::uint8_t byte) { return entries[byte]; });
        } else {
          dispatch([&](auto target) {
            look_up_run(target, tables[row], from, length, step.output<std::uint8_t>() + at);
          });
        }
      }
    });
  };
  return plan.compute(
      operand::packed(params ? kind_of(*params) : element_kind::real, x.shape, order),
      {laid_out(plan, x, order)}, run, {.may_overwrite = 0});
}

template <class... OnUse>
operand requantized(builder& plan, const quantized_operand& x, const quant_params& params) {
  return x.params == params ? x.data
                            : looked_up_in(plan, x.data, dequantized_table(x.params), params);
}

/// `left` and `right` have the same shape.
template <class... OnUse>
operand quantized_sum(builder& plan, const operand& left, const operand& right,
                      const quantized_add& sum) {
  const axis_order order = left.order();
  const auto run = [sum, count = left.count()](const step_context& step) {
    step.share(count, 1, [&](index_range part) {
      dispatch([&](auto target) {
        add_runs(target, sum, step.input<std::uint8_t>(0) + part.first,
                 step.input<std::uint8_t>(1) + part.first, part.count,
                 step.output<std::uint8_t>() + part.first);
      });
    });
  };
  return plan.compute(operand::packed(kind_of(sum.result), left.shape, order),
                      {laid_out(plan, left, order), laid_out(plan, right, order)}, run,
                      {.may_overwrite = 0});
}

/// A node that maps its 8-bit input through the table `values`, as `looked_up_in` does.
template <class... OnUse>
node table_node(const std::string& name, const std::string& kind, value_id source, value_id result,
                const std::vector<float>& values) {
  static constexpr operator_row row{"Lookup",
                                    [](node_call& call) {
                                      return looked_up_in<OnUse...>(
                                          call.plan, call.input(),
                                          call.subject.find("table")->numbers, {});
                                    },
                                    trait::takes_bytes};
  return {.name = name,
          .kind = kind,
          .inputs = {source},
          .outputs = {result},
          .attributes = {{.name = "table", .numbers = values}},
          .op = &row};
}

/// The table of a `table_node`, or null for any other node.
inline const std::vector<float>* table_in(const node& given) {
  const attribute* const table = given.find("table");
  return table != nullptr ? &table->numbers : nullptr;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_OPERAND_HPP
