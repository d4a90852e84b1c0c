// The parts of ONNX's protobuf messages that the importer needs, as views of the model's bytes.
#ifndef MILLRACE_NET_DETAIL_ONNX_MESSAGES_HPP
#define MILLRACE_NET_DETAIL_ONNX_MESSAGES_HPP

#if !__has_include(<protozero/pbf_reader.hpp>)
#error "Millrace's ONNX import needs the headers of protozero (Debian: libprotozero-dev)"
#include <protozero is missing>  // Fatal, unlike #error, so that no other errors follow.
#endif

#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace millrace::inline v1::detail::onnx {

/// Iterates over a message's fields. A field of an unexpected wire type is skipped as unknown.
class fields {
 public:
  explicit fields(std::string_view bytes) : reader_{bytes.data(), bytes.size()} {}

  bool next() {
    if (unread_) reader_.skip();
    return unread_ = reader_.next();
  }

  /// Each `read` stores the current field in `to` and returns true, if its field number is `tag`.
  bool read(std::uint32_t tag, std::string_view& to) {
    if (!take(tag, protozero::pbf_wire_type::length_delimited)) return false;
    const protozero::data_view view = reader_.get_view();
    to = {view.data(), view.size()};
    return true;
  }

  bool read(std::uint32_t tag, std::int64_t& to) {
    if (!take(tag, protozero::pbf_wire_type::varint)) return false;
    to = reader_.get_int64();
    return true;
  }

  bool read(std::uint32_t tag, float& to) {
    if (!take(tag, protozero::pbf_wire_type::fixed32)) return false;
    to = reader_.get_float();
    return true;
  }

  bool read(std::uint32_t tag, double& to) {
    if (!take(tag, protozero::pbf_wire_type::fixed64)) return false;
    to = reader_.get_double();
    return true;
  }

  /// A message, through its own `read(fields&)`.
  template <class Message>
    requires std::is_class_v<Message>
  bool read(std::uint32_t tag, Message& to) {
    std::string_view bytes;
    if (!read(tag, bytes)) return false;
    fields{bytes}.read_all(to);
    return true;
  }

  template <class T>
  bool read(std::uint32_t tag, std::optional<T>& to) {
    T value{};
    if (!read(tag, value)) return false;
    to = std::move(value);
    return true;
  }

  /// A repeated field. Numbers may come one by one or packed.
  template <class T>
  bool read(std::uint32_t tag, std::vector<T>& to) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (take(tag, protozero::pbf_wire_type::length_delimited)) {
        if constexpr (std::is_same_v<T, double>) {
          for (const double value : reader_.get_packed_double()) to.push_back(value);
        } else if constexpr (std::is_same_v<T, float>) {
          for (const float value : reader_.get_packed_float()) to.push_back(value);
        } else {
          for (const std::int64_t value : reader_.get_packed_int64()) to.push_back(value);
        }
        return true;
      }
    }
    T value{};
    if (!read(tag, value)) return false;
    to.push_back(std::move(value));
    return true;
  }

  template <class Message>
  void read_all(Message& to) {
    while (next()) to.read(*this);
  }

 private:
  bool take(std::uint32_t tag, protozero::pbf_wire_type type) {
    if (!unread_ || reader_.tag() != tag || reader_.wire_type() != type) return false;
    unread_ = false;
    return true;
  }

  protozero::pbf_reader reader_;
  bool unread_ = false;
};

// Field numbers come from onnx.proto. No message here is recursive, so nesting is bounded.

struct text_pair {
  std::string_view key;
  std::string_view value;

  void read(fields& in) { in.read(1, key) || in.read(2, value); }
};

struct tensor_message {
  std::vector<std::int64_t> shape;
  std::int64_t type = 0;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<std::int64_t> integers;
  std::string_view name;
  std::optional<std::string_view> raw;
  std::vector<text_pair> external;
  std::int64_t is_external = 0;

  void read(fields& in) {
    in.read(1, shape) || in.read(2, type) || in.read(4, floats) || in.read(5, integers) ||
        in.read(7, integers) || in.read(8, name) || in.read(9, raw) || in.read(10, doubles) ||
        in.read(13, external) || in.read(14, is_external);
  }
};

enum class attribute_type : std::uint8_t {
  number = 1,
  integer,
  text,
  tensor,
  numbers = 6,
  integers,
  texts
};

struct attribute_message {
  std::string_view name;
  float number = 0;
  std::int64_t integer = 0;
  std::string_view text;
  tensor_message tensor;
  std::vector<float> numbers;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> texts;
  std::string_view subgraph;  ///< A `graph_message` that is not yet parsed.
  std::int64_t type = 0;

  [[nodiscard]] bool holds(attribute_type wanted) const noexcept {
    return type == static_cast<std::int64_t>(wanted);
  }

  void read(fields& in) {
    in.read(1, name) || in.read(2, number) || in.read(3, integer) || in.read(4, text) ||
        in.read(5, tensor) || in.read(6, subgraph) || in.read(7, numbers) || in.read(8, integers) ||
        in.read(9, texts) || in.read(20, type);
  }
};

struct node_message {
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::string_view name;
  std::string_view kind;
  std::vector<attribute_message> attributes;
  std::string_view domain;
  std::optional<std::int64_t> opset = {};  ///< Not in onnx.proto: set by `qlinear_expander`.

  void read(fields& in) {
    in.read(1, inputs) || in.read(2, outputs) || in.read(3, name) || in.read(4, kind) ||
        in.read(5, attributes) || in.read(7, domain);
  }
};

/// A graph's input or output.
struct port_message {
  struct dimension {
    std::optional<std::int64_t> size;
    std::string_view name;
    void read(fields& in) { in.read(1, size) || in.read(2, name); }
  };
  struct shape_message {
    std::vector<dimension> dimensions;
    void read(fields& in) { in.read(1, dimensions); }
  };
  struct tensor_type {
    std::int64_t element = 0;
    std::optional<shape_message> shape;
    void read(fields& in) { in.read(1, element) || in.read(2, shape); }
  };
  struct type_message {
    tensor_type tensor;
    void read(fields& in) { in.read(1, tensor); }
  };

  std::string_view name;
  type_message type;

  void read(fields& in) { in.read(1, name) || in.read(2, type); }
};

struct graph_message {
  std::vector<node_message> nodes;
  std::vector<tensor_message> initializers;
  std::vector<port_message> inputs;
  std::vector<port_message> outputs;
  std::vector<std::string_view> sparse_initializers;

  void read(fields& in) {
    in.read(1, nodes) || in.read(5, initializers) || in.read(11, inputs) || in.read(12, outputs) ||
        in.read(15, sparse_initializers);
  }
};

struct model_message {
  struct opset {
    std::string_view domain;
    std::int64_t version = 0;
    void read(fields& in) { in.read(1, domain) || in.read(2, version); }
  };

  std::optional<graph_message> graph;
  std::vector<opset> opsets;
  std::vector<text_pair> metadata;

  void read(fields& in) { in.read(7, graph) || in.read(8, opsets) || in.read(14, metadata); }
};

inline bool is_standard_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_MESSAGES_HPP
