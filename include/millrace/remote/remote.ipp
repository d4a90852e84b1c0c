// The definitions behind remote.hpp.
#ifndef MILLRACE_REMOTE_REMOTE_IPP
#define MILLRACE_REMOTE_REMOTE_IPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/url.hpp"
#include "millrace/record/storage.hpp"
#include "millrace/remote/detail/fetch_count.hpp"
#include "millrace/remote/storage.hpp"

#ifdef MILLRACE_WITH_CURL
#include "millrace/remote/detail/open_object.hpp"
#endif

namespace millrace::inline v1 {

#ifdef MILLRACE_WITH_CURL

MILLRACE_INLINE remote::remote(const remote_options& options, const std::optional<any_cache>& cache,
                               const std::stop_token& stop)
    : session_{std::make_shared<detail::remote_session>(options, cache, stop)} {}

MILLRACE_INLINE remote_file remote::open(const std::filesystem::path& url) const {
  if (!is_url(url)) {
    detail::fail(errc::invalid_argument, url.native(), " is no http://, https:// or s3:// URL");
  }
  return remote_file{std::make_shared<detail::open_object>(session_, url.native())};
}

#else

MILLRACE_INLINE remote::remote(const remote_options& /*options*/,
                               const std::optional<any_cache>& /*cache*/,
                               const std::stop_token& /*stop*/) {}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
MILLRACE_INLINE remote_file remote::open(const std::filesystem::path& url) const {
  detail::fail(errc::unsupported, "cannot open ", without_secrets(url),
               " in a build without libcurl; define MILLRACE_WITH_CURL and link it (-lcurl)");
}

#endif

MILLRACE_INLINE std::span<const std::byte> remote_file::read(std::uint64_t offset,
                                                             std::size_t length,
                                                             read_buffer& buffer) const {
  detail::check_range(offset, length, size(), name());
  const std::span<std::byte> into = buffer.allocate(length);
  object_->read(offset, into);
  return into;
}

MILLRACE_INLINE void detail::read_through(const remote_object& file, const char* stage,
                                          const warm_options& options,
                                          function_ref<void(std::span<const std::byte>)> use) {
  std::vector<std::byte> piece(std::size_t{256} << 10U);
  sequential_prefetch ahead;
  for (std::uint64_t done = 0; done < file.size();) {
    throw_if_stopped(options.stop, "fetching");
    ahead.reached(file, done);
    piece.resize(std::min<std::uint64_t>(piece.size(), file.size() - done));
    file.read(done, piece);
    use(piece);
    done += piece.size();
    if (options.progress) options.progress({stage, done, file.size()});
  }
}

MILLRACE_INLINE std::uint64_t fetched_bytes() noexcept { return detail::fetch_count; }

MILLRACE_INLINE residency residency_of(const remote_file& file) {
  return {object_of(file).cached_bytes(), file.size()};
}

MILLRACE_INLINE residency warm(const remote_file& file, const warm_options& options) {
  detail::read_through(object_of(file), "fetching bytes", options, [](auto /*piece*/) {});
  return residency_of(file);
}

MILLRACE_INLINE residency evict(const remote_file& file) {
  object_of(file).forget();
  return residency_of(file);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_REMOTE_REMOTE_IPP
