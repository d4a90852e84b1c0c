// A dataset that is read from one copy and, where that fails, from another.
#ifndef MILLRACE_RECORD_WITH_FALLBACK_HPP
#define MILLRACE_RECORD_WITH_FALLBACK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/source.hpp"
#include "millrace/record/verify.hpp"

namespace millrace::inline v1 {

/// Stands for `original`, but reads from `preferred`, such as a copy that is in RAM. A record that
/// is damaged or unreadable there comes from `original`. The caller vouches that both hold the
/// same records; a different count or schema is `errc::mismatch`.
template <source Preferred, source Original = Preferred>
class with_fallback {
 public:
  with_fallback(Preferred preferred, Original original)
      : preferred_{std::move(preferred)}, original_{std::move(original)} {
    if (preferred_.size() != original_.size() || preferred_.schema() != original_.schema()) {
      detail::fail(errc::mismatch, detail::source_name(preferred_, "a copy"),
                   " cannot stand in for ", detail::source_name(original_, "its original"),
                   ": they differ in size or schema");
    }
  }

  [[nodiscard]] std::size_t size() const { return original_.size(); }
  [[nodiscard]] const millrace::schema& schema() const { return original_.schema(); }
  [[nodiscard]] digest identity() const { return original_.identity(); }
  [[nodiscard]] digest fingerprint() const { return detail::fingerprint(original_); }
  [[nodiscard]] std::uint64_t stored_bytes() const { return detail::stored_bytes(original_); }
  [[nodiscard]] bool is_remote() const { return detail::is_remote(original_); }

  [[nodiscard]] std::size_t nesting() const {
    return std::max(detail::nesting(original_), detail::nesting(preferred_));
  }

  [[nodiscard]] std::vector<std::string> inputs() const {
    return detail::joined(detail::inputs(original_), detail::inputs(preferred_));
  }

  [[nodiscard]] std::string record_name(std::size_t index) const {
    return detail::record_name(original_, index);
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    try {
      return preferred_.read(index, buffer);
    } catch (const error& failure) {
      if (failure.code() != errc::corrupt && failure.code() != errc::io) throw;
    }
    return original_.read(index, buffer);
  }

  void prefetch(std::span<const std::size_t> indices) const {
    millrace::prefetch(preferred_, indices);
  }

  void check_unchanged(std::span<const std::size_t> indices) const {
    detail::check_unchanged(original_, indices);
  }

  /// Verifies `original`, whose damage a sound copy would hide.
  [[nodiscard]] verification verify(const verify_options& options,
                                    detail::executor_ref threads) const {
    return millrace::verify(original_, options, threads);
  }

 private:
  Preferred preferred_;
  Original original_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_WITH_FALLBACK_HPP
