// The peer: oneDNN's convolution, on the algorithm and memory layouts that it prefers.
#ifndef MILLRACE_BENCH_CONV_ONEDNN_HPP
#define MILLRACE_BENCH_CONV_ONEDNN_HPP

#include <algorithm>
#include <dnnl.hpp>
#include <functional>
#include <string>
#include <unordered_map>

#include "conv/networks.hpp"

namespace bench {

inline std::string onednn_version() {
  const dnnl::version_t* version = dnnl::version();
  return std::to_string(version->major) + "." + std::to_string(version->minor) + "." +
         std::to_string(version->patch);
}

/// A call of the primitive alone. Its operands are already in its own layouts. In int8 it goes from
/// uint8 to uint8, with no scales or zero points to slow it.
inline std::function<void()> onednn_call(const layer& shape, bool int8) {
  using dnnl::memory;
  static const dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  static dnnl::stream stream{engine};
  const auto dims = [](auto... sizes) { return memory::dims{static_cast<memory::dim>(sizes)...}; };
  using type = memory::data_type;
  const auto any_layout = [&](type in_int8, auto... sizes) {
    return memory::desc{dims(sizes...), int8 ? in_int8 : type::f32, memory::format_tag::any};
  };
  const auto source = any_layout(type::u8, shape.batch, shape.inputs, shape.side, shape.side);
  const auto result =
      any_layout(type::u8, shape.batch, shape.outputs, shape.output_side(), shape.output_side());
  const auto weights =
      shape.groups == 1
          ? any_layout(type::s8, shape.outputs, shape.inputs, shape.kernel, shape.kernel)
          : any_layout(type::s8, shape.groups, shape.outputs / shape.groups,
                       shape.inputs / shape.groups, shape.kernel, shape.kernel);
  const auto describe = [&](const auto&... problem) {
#if DNNL_VERSION_MAJOR >= 3
    return dnnl::convolution_forward::primitive_desc{engine, problem...};
#else
    return dnnl::convolution_forward::primitive_desc{{problem...}, engine};
#endif
  };
  const auto padding = dims(shape.padding(), shape.padding());
  const auto chosen =
      describe(dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto, source,
               weights, any_layout(type::f32, shape.outputs), result,
               dims(shape.stride, shape.stride), padding, padding);

  const auto filled = [&](const memory::desc& layout) {
    memory operand{layout, engine};
    std::fill_n(static_cast<float*>(operand.get_data_handle()), layout.get_size() / sizeof(float),
                0.5F);
    return operand;
  };
  const std::unordered_map<int, memory> operands{{DNNL_ARG_SRC, filled(chosen.src_desc())},
                                                 {DNNL_ARG_WEIGHTS, filled(chosen.weights_desc())},
                                                 {DNNL_ARG_BIAS, filled(chosen.bias_desc())},
                                                 {DNNL_ARG_DST, filled(chosen.dst_desc())}};
  return [primitive = dnnl::convolution_forward{chosen}, operands] {
    primitive.execute(stream, operands);
    stream.wait();
  };
}

}

#endif  // MILLRACE_BENCH_CONV_ONEDNN_HPP
