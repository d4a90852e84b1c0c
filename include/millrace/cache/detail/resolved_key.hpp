// A key whose files have been hashed, and how it differs from the key that came before it.
#ifndef MILLRACE_CACHE_DETAIL_RESOLVED_KEY_HPP
#define MILLRACE_CACHE_DETAIL_RESOLVED_KEY_HPP

#include <filesystem>
#include <map>
#include <sstream>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/cache/detail/file_digests.hpp"
#include "millrace/cache/detail/store.hpp"
#include "millrace/cache/key.hpp"

namespace millrace::inline v1::detail {

class resolved_key {
 public:
  resolved_key(const cache_store& store, const cache_key& key, const std::stop_token& stop = {})
      : store_{&store}, name_{key.name()} {
    for (const auto& [name, value] : key_access::settings(key)) parts_[quote(name)] = value;
    for (const auto& [name, path] : key_access::files(key)) {
      const file source{path};
      const file_stamp stamp = source.stamp();
      inputs_.push_back({path, stamp, digest_of(store, source, {}, stop)});
      parts_[quote(name)] = setting_text(inputs_.back().content);
    }
  }

  [[nodiscard]] digest id() const { return hash(quote(name_) + text()); }

  [[nodiscard]] entry_name bytes_entry() const { return {entry_name::label_for(name_), id()}; }

  [[nodiscard]] entry_name file_entry() const {
    return {entry_name::label_for(name_), hash(bytes_of_value(id())),
            name_.ends_with(".mill") ? entry_kind::mill : entry_kind::file};
  }

  /// One of the key's files that is no longer as it was hashed, or an empty path.
  [[nodiscard]] std::filesystem::path changed_file(const std::stop_token& stop) const {
    for (const input& was : inputs_) {
      const file now{was.path};
      if (now.stamp() != was.stamp || digest_of(*store_, now, {}, stop) != was.content) {
        return was.path;
      }
    }
    return {};
  }

  void check_unchanged(const std::stop_token& stop = {}) const {
    const std::filesystem::path changed = changed_file(stop);
    if (!changed.empty()) fail(errc::mismatch, changed.native(), " changed while it was in use");
  }

  /// Makes this the key that `changes` compares with, among those of its name and `subject`.
  void record(std::string_view subject = {}) const {
    attempt([&] { store_->put(history_entry(subject), bytes_of_text(text())); });
  }

  /// One line for each part that differs from the recorded key's.
  [[nodiscard]] std::vector<std::string> changes(std::string_view subject = {}) const {
    const auto recorded = store_->read(history_entry(subject));
    if (!recorded) return {"it was not computed before"};
    std::map<std::string, std::string> before;
    std::istringstream lines{std::string{characters_of(*recorded)}};
    for (std::string name; std::getline(lines, name);) std::getline(lines, before[name]);

    std::vector<std::string> found;
    for (const auto& [name, value] : parts_) {
      const auto old = before.extract(name);
      if (old.empty()) {
        found.push_back(unquoted(name) + " was added");
      } else if (old.mapped() != value) {
        const std::string detail = " from " + old.mapped() + " to " + value;
        const bool legible = !value.starts_with('#') && detail.size() <= 100;
        found.push_back(unquoted(name) + " changed" + (legible ? detail : ""));
      }
    }
    for (const auto& [name, value] : before) found.push_back(unquoted(name) + " was removed");
    if (found.empty()) found.emplace_back("its entry was evicted or damaged");
    return found;
  }

 private:
  struct input {
    std::filesystem::path path;
    file_stamp stamp;
    digest content;
  };

  static std::string unquoted(const std::string& name) {
    return name.size() < 2 ? name : name.substr(1, name.size() - 2);
  }

  // Names and values on alternate lines.
  [[nodiscard]] std::string text() const {
    std::string lines;
    for (const auto& [name, value] : parts_) lines.append(name + '\n').append(value + '\n');
    return lines;
  }

  [[nodiscard]] entry_name history_entry(std::string_view subject) const {
    return {"last-key", hash(concat("last key ", quote(name_), subject))};
  }

  const cache_store* store_;
  std::string name_;
  std::map<std::string, std::string> parts_;
  std::vector<input> inputs_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_RESOLVED_KEY_HPP
