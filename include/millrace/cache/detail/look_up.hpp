// Finding an entry, or else making it once while others wait.
#ifndef MILLRACE_CACHE_DETAIL_LOOK_UP_HPP
#define MILLRACE_CACHE_DETAIL_LOOK_UP_HPP

#include <filesystem>
#include <optional>
#include <stop_token>

#include "millrace/cache/detail/resolved_key.hpp"
#include "millrace/cache/detail/sealed_file.hpp"
#include "millrace/core/detail/function_ref.hpp"

namespace millrace::inline v1::detail {

/// Tells whether the key's files are still as they were hashed.
using input_check = function_ref<bool()>;

/// Returns once `look_up` or `make` has returned true. `make` returns false if its inputs changed.
inline void look_up_or_make(const cache_store& store, const cache_key& key,
                            const std::stop_token& stop,
                            function_ref<bool(const resolved_key&)> look_up,
                            function_ref<bool(const resolved_key&, input_check)> make) {
  std::filesystem::path changed;
  for (int tries = 0; tries < 3; ++tries) {
    const resolved_key resolved{store, key, stop};
    if (look_up(resolved)) return;
    work_claim claim = store.claim(resolved.id());
    claim.take(stop);
    const auto inputs_held = [&] { return (changed = resolved.changed_file(stop)).empty(); };
    if (look_up(resolved) || make(resolved, inputs_held)) return;
  }
  fail(errc::mismatch, changed.native(), " keeps changing while ", key.name(),
       " is computed from it");
}

inline std::optional<std::filesystem::path> intact_file(const cache_store& store,
                                                        const resolved_key& key,
                                                        const std::stop_token& stop) {
  const entry_name name = key.file_entry();
  const std::filesystem::path path = store.path_of(name);
  return is_intact(store, name.as(entry_kind::seal), path, stop) ? std::optional{path}
                                                                 : std::nullopt;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_LOOK_UP_HPP
