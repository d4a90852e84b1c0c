// A YOLO dataset's class names: from its YAML file, or a list with a name on each line.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/dataset/detail/yolo/layout.hpp"
#include "millrace/dataset/manifest.hpp"

namespace millrace::inline v1::detail::yolo {

/// `text` split at each of `separators` that is outside quotes, and without comments.
inline std::vector<std::string> yaml_items(std::string_view text, std::string_view separators) {
  std::vector<std::string> items(1);
  char quote = 0;
  char last = ',';  // The last that is not a blank. Only at a value's start does a quote open one.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote != 0) {
      if (quote == '"' && letter == '\\' && at + 1 < text.size()) items.back() += text[at++];
      if (letter == quote) quote = 0;
    } else if (letter == '#' && (at == 0 || text[at - 1] <= ' ')) {
      at = std::min(text.find('\n', at), text.size()) - 1;
      continue;
    } else if (separators.find(letter) != std::string_view::npos) {
      items.emplace_back();
      last = ',';
      continue;
    } else if ((letter == '"' || letter == '\'') &&
               (last == letter || std::string_view{",:-[{"}.find(last) != std::string_view::npos)) {
      quote = letter;
    }
    items.back() += text[at];
    if (letter != ' ' && letter != '\t' && letter != '\n') last = letter;
  }
  return items;
}

inline void append_utf8(std::string& text, unsigned code) {
  const unsigned more = code < 0x80 ? 0U : code < 0x800 ? 1U : code < 0x10000 ? 2U : 3U;
  text += static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | code >> (6 * more));
  for (unsigned i = more; i-- > 0;) text += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

/// A scalar without its quotes. PyYAML writes letters outside ASCII as escapes.
inline std::string yaml_scalar(std::string_view text) {
  text = without_outer_space(text);
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() &&
                         (text.front() == '"' || text.front() == '\'');
  if (!is_quoted) return std::string{text};
  const char escape = text.front() == '"' ? '\\' : '\'';
  std::string plain;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    const bool is_escaped = text[at] == escape;
    if (is_escaped) ++at;
    const std::size_t kind = std::string_view{"xuU"}.find(text[at]);
    const std::size_t digits = is_escaped && kind < 3 ? std::size_t{2} << kind : 0;
    if (const auto code = parse_number<unsigned>(text.substr(at + 1, digits), 16)) {
      append_utf8(plain, *code);
      at += digits;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

/// What follows a key at the margin, up to the next such key.
inline std::optional<std::string_view> yaml_value(std::string_view text, std::string_view key) {
  std::optional<std::size_t> start;
  for (const std::string_view line : split_at(text, '\n')) {
    const auto at = static_cast<std::size_t>(line.data() - text.data());
    const std::size_t colon = line.find(':');
    const bool is_key =
        colon != std::string_view::npos && line.front() >= 'A' && line.front() <= 'z';
    if (start && is_key) return text.substr(*start, at - *start);
    if (is_key && yaml_scalar(line.substr(0, colon)) == key) start = at + colon + 1;
  }
  return start ? std::optional{text.substr(*start)} : std::nullopt;
}

/// The names in a list, or in a map from their numbers, in flow or block style.
inline std::vector<std::string> yaml_names(std::string_view value, const std::string& file) {
  const std::string whole{without_outer_space(yaml_items(value, "").front())};
  const bool is_flow = whole.starts_with('[') || whole.starts_with('{');
  const bool is_list = whole.starts_with('[') || whole.starts_with('-');
  const auto refuse = [&](std::string_view cause) {
    fail(errc::corrupt, "cannot read the names in ", file, ": ", cause,
         "; mend it, or give a class list (--classes)");
  };
  if (is_flow && !whole.ends_with(is_list ? ']' : '}')) refuse("a bracket is not closed");
  std::map<std::size_t, std::string> by_number;
  for (const std::string& each :
       is_flow ? yaml_items(whole.substr(1, whole.size() - 2), ",") : yaml_items(whole, "\n")) {
    const std::string_view item = without_outer_space(each);
    if (item.empty()) continue;
    const std::size_t mark = is_list ? 0 : item.find(':');
    const auto number =
        is_list ? by_number.size() : parse_number<std::size_t>(yaml_scalar(item.substr(0, mark)));
    if (!number || mark == std::string_view::npos || (is_list && !is_flow && item[0] != '-') ||
        !by_number.emplace(*number, yaml_scalar(is_list && is_flow ? item : item.substr(mark + 1)))
             .second) {
      refuse(concat("\"", item, "\" is neither an item of a list nor a new number with its name"));
    }
  }
  std::vector<std::string> names;
  for (const auto& [number, name] : by_number) {
    if (number != names.size()) refuse(concat("class ", names.size(), " has no name"));
    names.push_back(name);
  }
  return names;
}

inline bool is_names_file(std::string_view path) {
  const std::string name = ascii_lower_case(path.substr(path.rfind('/') + 1));
  return name == "classes.txt" || name.ends_with(".names");
}

/// The folders that may hold a dataset's names, nearest first.
inline std::vector<std::filesystem::path> places_of_names(const layout& folders) {
  std::vector<std::filesystem::path> places{folders.base, folders.labels};
  if (!folders.is_side_by_side()) {
    for (auto above = plain_path(folders.labels).parent_path();
         above != folders.base && above.has_relative_path(); above = above.parent_path()) {
      places.push_back(above);
    }
  }
  // Such as train, obj_train_data, images/val or Darknet's obj.
  const auto is_part = [](const std::string& name) {
    return split_kind(name) != 0 || is_images_name(name) || name == "obj";
  };
  for (auto above = folders.base; is_part(above.filename());) {
    above = above.parent_path();
    places.push_back(above);
  }
  return places;
}

/// From the nearest folder that has any names. Files there that disagree or cannot be read are an
/// error, unless `has_class_list`, which then stands for them.
inline description describe(const layout& folders, bool has_class_list) {
  description found;
  std::optional<std::string> flaw;
  std::filesystem::path origin;
  for (const std::filesystem::path& place : places_of_names(folders)) {
    std::set<std::filesystem::path> files;
    attempt([&] {
      open_folder{place}.list([&](const open_folder::entry& entry) {
        if (entry.is_folder || is_clutter(entry.name)) return;
        if (is_names_file(entry.name) || has_extension(entry.name, {"yaml", "yml"})) {
          files.insert(place / entry.name);
        }
      });
    });
    const bool is_settled = !found.names.empty();
    for (const std::filesystem::path& path : files) {
      const bool is_list = is_names_file(path.native());
      const std::string text = is_list ? "" : read_text_file(path, {}, "save it as UTF-8");
      if (yaml_value(text, "kpt_shape")) found.has_keypoints = true;
      const std::optional<std::string_view> value = yaml_value(text, "names");
      if (is_settled || flaw || !(is_list || value)) continue;
      flaw = failure_of([&] {
        const auto names = value ? yaml_names(*value, path) : read_class_list(path);
        if (!found.names.empty() && names != found.names) {
          fail(errc::mismatch, origin.native(), " and ", path.native(),
               " name different classes; give the class list (--classes)");
        }
        found.names = names;
      });
      origin = path;
    }
  }
  if (flaw && !has_class_list) fail(errc::corrupt, *flaw);
  if (flaw) found.names.clear();
  return found;
}

/// Refuses a folder whose subfolders may be classes, which reading it for its boxes would lose.
inline void check_has_no_class_folders(const layout& folders) {
  if (!folders.is_side_by_side()) return;
  std::vector<std::string> own = subfolders_of(folders.images);
  std::erase_if(own, [&](const std::string& name) {
    return split_kind(name) != 0 || !holds_images(folders.images / name);
  });
  if (own.size() < 2) return;
  const std::vector<std::string> names = describe(folders, true).names;
  if (!names.empty() && std::ranges::find_first_of(own, names) == own.end()) return;
  fail(errc::invalid_argument, folders.images.native(), " has both YOLO's label files and folders ",
       "that may be classes, such as ", own.front(), "; for the classes leave the boxes out ",
       "(--no-boxes), and for the boxes give a list of the images");
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP
