// What a fuzz target is, and the little that all of them share.
#ifndef MILLRACE_TESTS_FUZZ_TARGET_HPP
#define MILLRACE_TESTS_FUZZ_TARGET_HPP

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/error.hpp"

namespace mr = millrace;
namespace fs = std::filesystem;

namespace fuzz {

using inputs = std::vector<std::string>;

struct target {
  /// Inputs that `run` accepts.
  inputs (*seeds)();
  /// Refuses an input by throwing `millrace::error`. Anything else that it throws is a finding.
  void (*run)(std::string_view input);
};

/// All targets, by name. Each file adds its own: `const bool added = add("name", {seeds, run});`.
std::map<std::string_view, target>& targets();
bool add(std::string_view name, target added);

/// The target called `name`. If there is none, it lists the names and exits.
const target& target_named(std::string_view name);

/// Aborts unless `holds`.
void require(bool holds, std::string_view invariant);

/// A folder in RAM that is this process's own, and its TMPDIR.
const fs::path& scratch();

/// Replaces the contents of a file, whose path counts from `scratch()`, and returns its full path.
fs::path write(const fs::path& name, std::string_view bytes);
std::string read(const fs::path& path);

/// An input may hold several parts, so that one can grow without moving the offsets in another.
std::string joined(std::initializer_list<std::string_view> parts);
std::vector<std::string_view> parts_of(std::string_view input);

template <class T>
std::string little(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string big(T value) {
  const std::string bytes = little(value);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string resized(std::string bytes, std::size_t size) {
  bytes.resize(size);
  return bytes;
}

}  // namespace fuzz

#endif  // MILLRACE_TESTS_FUZZ_TARGET_HPP
