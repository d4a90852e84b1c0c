// The three writes under a copier, and what it decides for each.
#ifndef MILLRACE_COPY_DETAIL_WRITES_HPP
#define MILLRACE_COPY_DETAIL_WRITES_HPP

#include <cstddef>
#include <span>

#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// What a copier has decided for one call.
struct write_plan {
  executor_ref threads;
  bool parallel = false;
  bool streaming = false;
  bool may_supply_pages = false;  ///< Whether to look for untouched memory, and adapt to it.
};

/// A table of `count` rows that lie one after another.
struct row_table {
  const std::byte* data;
  std::size_t count;
  std::size_t row_bytes;
};

inline constexpr std::size_t fill_period = 16;

void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes, const write_plan& plan);

/// Repeats `value`, whose size divides `fill_period`, over `bytes`.
void fill_bytes(std::byte* to, std::span<const std::byte> value, std::size_t bytes,
                const write_plan& plan);

void gather_rows(std::byte* to, const row_table& table, std::span<const std::size_t> indices,
                 const write_plan& plan);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_WRITES_HPP
