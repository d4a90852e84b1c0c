// The keys of an Ultralytics dataset's YAML file, read through libyaml.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_YAML_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_YAML_HPP

#ifdef MILLRACE_WITH_YAML
#if !__has_include(<yaml.h>)
#error "MILLRACE_WITH_YAML needs libyaml (Debian: libyaml-dev)"
#endif
#include <yaml.h>
#endif

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail::yolo {

/// Class names by the id that label files use. The ids may have gaps.
using names_by_id = std::map<std::size_t, std::string>;

/// The keys `kpt_shape` and `flip_idx`, where they are given.
struct pose_layout {
  std::size_t joints = 0;
  std::size_t dimensions = 0;
  std::vector<std::size_t> partners = {};  ///< Where each keypoint goes in a flip.

  [[nodiscard]] std::size_t numbers() const noexcept { return joints * dimensions; }
};

struct dataset_yaml {
  names_by_id names = {};
  pose_layout pose = {};
  std::filesystem::path root = {};       ///< The key `path`.
  std::vector<std::string> splits = {};  ///< The folders or lists under `train`, `val` and `test`.
};

#ifdef MILLRACE_WITH_YAML

/// The first document in a text.
class yaml_tree {
 public:
  yaml_tree(std::string_view text, std::string file) : file_{std::move(file)} {
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc{};
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner{&parser,
                                                                         yaml_parser_delete};
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
    if (yaml_parser_load(&parser, &document_) != 0) return;
    if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc{};
    fail(errc::corrupt, file_, ", line ", parser.problem_mark.line + 1,
         ": it is not YAML: ", parser.problem);
  }
  yaml_tree(const yaml_tree&) = delete;
  yaml_tree& operator=(const yaml_tree&) = delete;
  ~yaml_tree() { yaml_document_delete(&document_); }

  dataset_yaml read() {
    dataset_yaml found;
    const yaml_node_t* top = yaml_document_get_root_node(&document_);
    if (top == nullptr || top->type != YAML_MAPPING_NODE) return found;
    for (const auto& [key, value] : entries_of(*top)) {
      if (key == "names") found.names = names_in(*value);
      if (key == "flip_idx") found.pose.partners = counts_in(*value);
      if (const auto shape = key == "kpt_shape" ? counts_in(*value) : std::vector<std::size_t>{};
          shape.size() == 2 && shape[0] != no_count && shape[1] != no_count) {
        found.pose.joints = shape[0];
        found.pose.dimensions = shape[1];
      }
      if (key == "path") found.root = text_of(*value);
      if (key != "train" && key != "val" && key != "test") continue;
      if (!text_of(*value).empty()) found.splits.push_back(text_of(*value));
      for (const auto& [position, item] : entries_of(*value))
        found.splits.push_back(text_of(*item));
    }
    return found;
  }

 private:
  /// A scalar's text. Empty for any other node.
  static std::string text_of(const yaml_node_t& node) {
    if (node.type != YAML_SCALAR_NODE) return {};
    return {reinterpret_cast<const char*>(node.data.scalar.value), node.data.scalar.length};
  }

  /// A mapping's keys and values, or a sequence's positions and items. None for a scalar.
  std::vector<std::pair<std::string, const yaml_node_t*>> entries_of(const yaml_node_t& node) {
    std::vector<std::pair<std::string, const yaml_node_t*>> entries;
    const auto at = [&](int index) { return yaml_document_get_node(&document_, index); };
    if (node.type == YAML_MAPPING_NODE) {
      const auto& pairs = node.data.mapping.pairs;
      for (const yaml_node_pair_t& pair : std::span{pairs.start, pairs.top}) {
        entries.emplace_back(text_of(*at(pair.key)), at(pair.value));
      }
    } else if (node.type == YAML_SEQUENCE_NODE) {
      const auto& items = node.data.sequence.items;
      for (const int item : std::span{items.start, items.top}) {
        entries.emplace_back(exact_text(entries.size()), at(item));
      }
    }
    return entries;
  }

  names_by_id names_in(const yaml_node_t& node) {
    if (!text_of(node).empty()) refuse(node, "names is neither a list nor a map from ids to names");
    names_by_id names;
    for (const auto& [key, value] : entries_of(node)) {
      const std::optional<std::size_t> id = parse_number<std::size_t>(key);
      if (!id) refuse(*value, concat("\"", key, "\" is no class id"));
      if (text_of(*value).empty()) refuse(*value, concat("class ", key, " has no name"));
      if (!names.emplace(*id, text_of(*value)).second) {
        refuse(*value, concat("class ", key, " is named twice"));
      }
    }
    return names;
  }

  static constexpr std::uint16_t no_count = UINT16_MAX;

  std::vector<std::size_t> counts_in(const yaml_node_t& list) {
    std::vector<std::size_t> counts;
    for (const auto& [position, item] : entries_of(list)) {
      counts.push_back(parse_number<std::uint16_t>(text_of(*item)).value_or(no_count));
    }
    return counts;
  }

  [[noreturn]] void refuse(const yaml_node_t& node, const std::string& cause) const {
    fail(errc::corrupt, file_, ", line ", node.start_mark.line + 1, ": ", cause);
  }

  std::string file_;
  yaml_document_t document_{};
};

inline dataset_yaml parse_yaml(std::string_view text, const std::string& file) {
  return yaml_tree{text, file}.read();
}

#else

inline dataset_yaml parse_yaml(std::string_view /*text*/, const std::string& file) {
  fail(errc::unsupported, "cannot read ", file, " in a build without YAML; define ",
       "MILLRACE_WITH_YAML and link libyaml, or give `yolo_yaml=none` and the names as `classes`");
}

#endif

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_YAML_HPP
