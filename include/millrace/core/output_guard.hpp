// Refusing to write over a file that the job reads.
#ifndef MILLRACE_CORE_OUTPUT_GUARD_HPP
#define MILLRACE_CORE_OUTPUT_GUARD_HPP

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace millrace::inline v1 {

/// Knows the file at an output's path under any name, such as a link. Whatever writes a file
/// checks all its inputs with one. It costs nothing if there is no such file yet.
class output_guard {
 public:
  explicit output_guard(const std::filesystem::path& output);

  /// `errc::invalid_argument` if `input` is that file, or lies directly in that folder.
  void check(const std::filesystem::path& input) const;

  template <class Paths>
  void check_all(const Paths& inputs) const {
    if (!existing_) return;
    for (const auto& input : inputs) check(input);
  }

 private:
  std::optional<std::array<std::uint64_t, 2>> existing_;  // Its device and inode.
  bool is_folder_ = false;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_OUTPUT_GUARD_HPP
