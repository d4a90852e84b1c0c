// ONNX models from a short text. Nearly any change to a model's bytes breaks a length or a count
// and is refused at once, whereas a change to this text gives another graph. Each line is one of:
//
//     input NAME EXTENT...             floats NAME EXTENT...      the values are made up
//     output NAME...                   outside NAME EXTENT...     likewise, in weights.bin
//     opset VERSION                    ints NAME VALUE...
//     OPERATOR OUTPUT INPUT... ATTRIBUTE...
//
// An attribute is `name=1` (an integer), `name:1,2` (a list), `name~1` (a float) or `name'text`.
#ifndef MILLRACE_TESTS_FUZZ_ONNX_TEXT_HPP
#define MILLRACE_TESTS_FUZZ_ONNX_TEXT_HPP

#include <protozero/pbf_writer.hpp>

#include "millrace/core/detail/text.hpp"
#include "target.hpp"

namespace fuzz::onnx_text {

// The numbers of fields are those of onnx.proto.
using message = protozero::pbf_writer;
using words = std::span<const std::string_view>;

inline std::int64_t number(std::string_view word) {
  return mr::detail::parse_number<std::int64_t>(word).value_or(1);
}

inline void put_text(message& to, std::uint32_t field, std::string_view text) {
  to.add_string(field, text.data(), text.size());
}

inline void put_input(message port, std::string_view name, words extents) {
  put_text(port, 1, name);
  message type{port, 2};
  message tensor{type, 1};
  tensor.add_int64(1, 1);
  message shape{tensor, 2};
  for (const std::string_view extent : extents) message{shape, 1}.add_int64(1, number(extent));
}

inline void put_tensor(message tensor, std::string_view kind, std::string_view name, words rest) {
  put_text(tensor, 8, name);
  tensor.add_int64(2, kind == "ints" ? 7 : 1);
  if (kind == "ints") {
    tensor.add_int64(1, std::ssize(rest));
    for (const std::string_view value : rest) tensor.add_int64(7, number(value));
    return;
  }
  std::uint64_t count = 1;
  for (const std::string_view extent : rest) {
    tensor.add_int64(1, number(extent));
    count *= static_cast<std::uint64_t>(number(extent));
  }
  if (kind == "outside") {
    tensor.add_int64(14, 1);
    message entry{tensor, 13};
    put_text(entry, 1, "location");
    put_text(entry, 2, "weights.bin");
    return;
  }
  // A longer name has more zeros, so that both kernels are chosen.
  std::vector<float> values(std::min<std::uint64_t>(count, 4096));
  for (std::size_t i = 0; i < values.size(); i += 1 + name.size() * name.size() / 2) values[i] = 1;
  put_text(tensor, 9, mr::detail::characters_of(std::as_bytes(std::span{values})));
}

inline void put_attribute(message attribute, std::string_view word, std::size_t mark) {
  const std::string_view value = word.substr(mark + 1);
  put_text(attribute, 1, word.substr(0, mark));
  switch (word[mark]) {
    case '~': attribute.add_float(2, static_cast<float>(number(value))); break;
    case '=': attribute.add_int64(3, number(value)); break;
    case '\'': put_text(attribute, 4, value); break;
    default:
      for (const auto item : mr::detail::split_at(value, ',')) attribute.add_int64(8, number(item));
  }
  attribute.add_int64(20, static_cast<std::int64_t>(std::string_view{" ~='   :"}.find(word[mark])));
}

inline void put_node(message node, std::string_view kind, std::string_view output, words rest) {
  put_text(node, 4, kind);
  put_text(node, 2, output);
  for (const std::string_view word : rest) {
    if (const std::size_t mark = word.find_first_of("~=':"); mark != std::string_view::npos) {
      put_attribute({node, 5}, word, mark);
    } else {
      put_text(node, 1, word);
    }
  }
}

/// Returns the opset.
inline std::int64_t put_graph(message graph, std::string_view text) {
  std::int64_t opset = 17;
  for (const std::string_view line : mr::detail::split_at(text, '\n')) {
    const std::vector<std::string_view> all = mr::detail::split_at(line, ' ');
    if (all.size() < 2) continue;
    const std::string_view kind = all[0];
    const words rest = words{all}.subspan(2);
    if (kind == "opset") {
      opset = number(all[1]);
    } else if (kind == "input") {
      put_input({graph, 11}, all[1], rest);
    } else if (kind == "output") {
      for (const std::string_view name : words{all}.subspan(1)) {
        message port{graph, 12};
        put_text(port, 1, name);
      }
    } else if (kind == "floats" || kind == "outside" || kind == "ints") {
      put_tensor({graph, 5}, kind, all[1], rest);
    } else {
      put_node({graph, 1}, kind, all[1], rest);
    }
  }
  return opset;
}

inline std::string encode(std::string_view text) {
  std::string bytes;
  message model{bytes};
  const std::int64_t opset = put_graph({model, 7}, text);
  message{model, 8}.add_int64(2, opset);
  return bytes;
}

}  // namespace fuzz::onnx_text

#endif  // MILLRACE_TESTS_FUZZ_ONNX_TEXT_HPP
