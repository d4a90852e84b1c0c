// Replaces a bad record with another sample, the same one on every run.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_SUBSTITUTES_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_SUBSTITUTES_HPP

#include <cstddef>
#include <optional>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/options.hpp"

namespace millrace::inline v1::detail {

// With half of the records bad, this many draws in a row fail once in four billion times.
inline constexpr std::size_t max_substitutes = 32;

inline bool is_bad_record(errc code) noexcept {
  return code == errc::corrupt || code == errc::unsupported || code == errc::limit_exceeded;
}

/// Calls `use(wanted)` and, while the record is bad, retries with substitutes. Substitutes are
/// drawn from the epoch's order, so samples outside the order stay out. Returns the error message
/// of `wanted`, if it was bad.
template <class Use>
std::optional<std::string> with_substitutes(const epoch_plan& plan, draw wanted,
                                            const loader_options& options, const Use& use) {
  std::optional<std::string> problem;
  draw drawn = wanted;
  for (std::size_t tries = 0;; ++tries) {
    try {
      use(drawn);
      return problem;
    } catch (const error& failure) {
      if (!is_bad_record(failure.code())) throw;
      if (!problem) problem = failure.what();
      if (tries == max_substitutes) {
        if (options.on_bad == on_bad_record::fail) fail(failure.code(), *problem);
        fail(failure.code(), *problem, "; the ", tries, " substitutes tried for it are bad too");
      }
    }
    auto random = draws_for(draw_purpose::substitute, options.seed, plan.epoch(), wanted.index,
                            wanted.occurrence, tries);
    drawn = plan.whole().at(random.below(plan.whole().size));
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_SUBSTITUTES_HPP
