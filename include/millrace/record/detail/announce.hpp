// Read-ahead for a loop that goes through a source's records in order.
#ifndef MILLRACE_RECORD_DETAIL_ANNOUNCE_HPP
#define MILLRACE_RECORD_DETAIL_ANNOUNCE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <span>

#include "millrace/record/any_source.hpp"

namespace millrace::inline v1::detail {

/// Call before reading record `index`. Without it, a remote source takes requests for each record.
inline void announce_in_order(const any_source& data, std::size_t index) {
  std::array<std::size_t, 32> run{};
  if (index % run.size() != 0) return;
  std::iota(run.begin(), run.end(), index);
  data.prefetch(std::span{run}.first(std::min(run.size(), data.size() - index)));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_ANNOUNCE_HPP
