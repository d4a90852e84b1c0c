// Copying, filling and gathering bytes at the speed of the memory.
#ifndef MILLRACE_COPY_COPY_HPP
#define MILLRACE_COPY_COPY_HPP

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "millrace/copy/detail/short_copy.hpp"
#include "millrace/copy/detail/writes.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/thread_pool.hpp"

namespace millrace::inline v1 {

/// Writes through the caches: best when the result is read soon and fits in them.
struct cached {};

/// Writes past the caches, which saves reading the destination and leaves their contents alone.
struct streaming {};

/// `automatic` streams what is too large to stay in the caches, unless its pages are untouched.
template <class Stores>
concept stores = std::same_as<Stores, automatic> || std::same_as<Stores, cached> ||
                 std::same_as<Stores, streaming>;

namespace detail {

template <class Policy>
struct is_stores : std::bool_constant<stores<Policy>> {};

}  // namespace detail

/// Thresholds in bytes written. The defaults follow this machine's caches.
struct copy_options {
  /// Below a few times one core's own cache, a copy is over before a second thread is awake.
  std::size_t parallel_from = std::max(4 * detail::machine_caches().l2, detail::huge_page);
  /// From here a source and its copy no longer fit the last cache together. For `automatic` only.
  std::size_t streaming_from = std::max(detail::machine_caches().l3 / 2, detail::huge_page);
};

/// Moves memory with a choice of stores, threads and thresholds. Any alignment and length will do.
/// Where ranges overlap, the result is as if the source had been read first.
template <stores Stores = automatic, executor Executor = thread_pool>
class copier {
 public:
  using stores_type = Stores;
  using executor_type = Executor;

  copier() = default;

  /// `policies` are a Stores and an Executor, each optional, in any order.
  template <class... Policies>
  explicit copier(const copy_options& options, const Policies&... policies)
      : options_{options}, threads_{detail::policy_among<Executor>(policies...)} {
    static_assert(detail::policies_fit<Policies...>::template among<Stores, Executor>,
                  "millrace::copier: after the options come at most one kind of stores (automatic, "
                  "cached or streaming) and one executor");
  }

  [[nodiscard]] const copy_options& options() const noexcept { return options_; }

  void copy(void* dst, const void* src, std::size_t bytes) const {
    detail::copy_bytes(static_cast<std::byte*>(dst), static_cast<const std::byte*>(src), bytes,
                       plan(bytes));
  }

  /// Sets `count` values. For bytes, `T` is `std::byte` or `std::uint8_t`.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void fill(T* dst, std::type_identity_t<T> value, std::size_t count) const {
    if constexpr (detail::fill_period % sizeof(T) == 0) {
      const std::size_t bytes = count * sizeof(T);
      detail::fill_bytes(reinterpret_cast<std::byte*>(dst), std::as_bytes(std::span{&value, 1}),
                         bytes, plan(bytes));
    } else {
      std::fill_n(dst, count, value);
    }
  }

  /// Makes row `i` of `dst` a copy of row `indices[i]` of `src`, which has `rows` rows of
  /// `row_bytes`. An index out of range is `errc::invalid_argument`, and nothing is written.
  void gather(void* dst, const void* src, std::size_t rows, std::size_t row_bytes,
              std::span<const std::size_t> indices) const {
    detail::gather_rows(static_cast<std::byte*>(dst),
                        {static_cast<const std::byte*>(src), rows, row_bytes}, indices,
                        plan(detail::checked_product({indices.size(), row_bytes}, "the gather")));
  }

 private:
  [[nodiscard]] detail::write_plan plan(std::size_t bytes) const {
    constexpr bool chooses = std::same_as<Stores, automatic>;
    const bool large = bytes >= options_.parallel_from;
    return {threads_, large,
            chooses ? bytes >= options_.streaming_from : std::same_as<Stores, streaming>,
            chooses && large};
  }

  copy_options options_;
  Executor threads_;
};

template <class First, class... Rest>
copier(copy_options, First, Rest...)
    -> copier<detail::first_policy<detail::is_stores, automatic, First, Rest...>,
              detail::first_policy<detail::is_executor, thread_pool, First, Rest...>>;

namespace detail {

// Out of line, so that `copy` stays small enough to inline.
void copy_large(void* dst, const void* src, std::size_t bytes);

}  // namespace detail

/// `copier{}.copy`: as `std::memmove`, and faster when large. If `bytes` is 0, pointers may be
/// null.
inline void copy(void* dst, const void* src, std::size_t bytes) {
  // No default threshold is below a huge page. Up to 64 bytes a call costs more than the copy.
  if (bytes > 64 && bytes < detail::huge_page) [[likely]] {
    std::memmove(dst, src, bytes);
  } else if (bytes <= 64) {
    detail::copy_short(dst, src, bytes);
  } else {
    detail::copy_large(dst, src, bytes);
  }
}

/// `copier{}.fill`.
template <class T>
  requires std::is_trivially_copyable_v<T>
void fill(T* dst, std::type_identity_t<T> value, std::size_t count) {
  copier{}.fill(dst, value, count);
}

/// `copier{}.gather`.
inline void gather(void* dst, const void* src, std::size_t rows, std::size_t row_bytes,
                   std::span<const std::size_t> indices) {
  copier{}.gather(dst, src, rows, row_bytes, indices);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_COPY_COPY_HPP
