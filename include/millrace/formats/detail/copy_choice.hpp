// Choosing the file that is read for one that a user names: itself, or an identical copy.
#ifndef MILLRACE_FORMATS_DETAIL_COPY_CHOICE_HPP
#define MILLRACE_FORMATS_DETAIL_COPY_CHOICE_HPP

#include <filesystem>
#include <optional>

#include "millrace/cache/copies.hpp"
#include "millrace/formats/detail/input.hpp"
#include "millrace/formats/detail/recognise.hpp"
#include "millrace/formats/detail/remote_copies.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/record/reader.hpp"

namespace millrace::inline v1::detail {

/// A Storage that gives a file which is open already.
struct already_open {
  [[nodiscard]] any_file open(const std::filesystem::path& /*unused*/) const { return file; }

  any_file file;
};

/// What a remote file holds, if that can be known without fetching more than opening it does.
inline std::optional<digest> cheap_content(const located_file& named, data_format format,
                                           const any_cache& cache,
                                           const copy_search_options& search) {
  if (format == data_format::mill) {
    return record_reader{named.path(), {}, any_storage{already_open{named.place().open({})}}}
        .identity();
  }
  // A scan fetches these whole, and then finds in the cache what the hash has fetched.
  const bool is_scanned = format == data_format::webdataset || format == data_format::recordio;
  if (is_scanned && named.size() <= cache.max_bytes() / (2 * files_opened_together)) {
    return digest_of_large(*named.remote(), cache, search);
  }
  return cache.find<digest>(content_key(*named.remote()));
}

/// Nothing if `place` itself is best.
inline std::optional<std::filesystem::path> copy_from_cache(const location& place,
                                                            const open_options& options,
                                                            bool one_of_many) {
  if (!options.cache || options.copies == copy_use::none) return std::nullopt;
  const any_cache& cache = *options.cache;
  const bool stages = options.copies == copy_use::staged;
  // Identical gzip files share one unpacked entry, and what is no dataset is not worth a hash.
  const located_file named{place};
  if (one_of_many && !stages && named.size() <= small_file_bytes) return std::nullopt;
  if (named.local() != nullptr) advise_exact_reads(*named.local());
  scanner start{named, place.path};
  const std::optional<data_format> format = is_gzip(named) ? std::nullopt : recognise(start);
  if (!format) return std::nullopt;

  const copy_search_options search{options.progress, options.stop};
  if (place.remote) {
    if (stages) {
      check_fits_cache(place.path, named.size(), cache);
      warm(*place.remote, {options.progress, options.stop});
    }
    const std::optional<digest> content = cheap_content(named, *format, cache, search);
    return content ? local_copy(*content, cache, search) : std::nullopt;
  }
  if (stages) millrace::staged_copy(place.path, cache, search);
  const std::filesystem::path warmest = warmest_copy(place.path, cache, search);
  return warmest == place.path ? std::nullopt : std::optional{warmest};
}

/// The file to read, given that the user vouches for `copy`.
inline location vouched_for(const location& named, const std::filesystem::path& copy) {
  if (!named.remote) return location{vouched_copy(named.path, copy)};
  check_samples_agree(located_file{named}, file{copy});
  return location{copy};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_COPY_CHOICE_HPP
