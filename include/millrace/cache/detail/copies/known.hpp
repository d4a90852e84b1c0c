// The files that a cache has seen with one content.
#ifndef MILLRACE_CACHE_DETAIL_COPIES_KNOWN_HPP
#define MILLRACE_CACHE_DETAIL_COPIES_KNOWN_HPP

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/detail/copies/content.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/os/folder.hpp"

namespace millrace::inline v1::detail {

/// One entry of the cache. Two processes that save at once may lose a file, until it is next seen.
class known_copies {
 public:
  /// Leaves out the files that have been changed, replaced or deleted since they were seen.
  known_copies(const any_cache& cache, digest content)
      : cache_{cache},
        content_{content},
        saved_{cache.find(key()).value_or(std::vector<std::byte>{})} {
    std::string_view rest = characters_of(saved_);
    while (rest.size() > sizeof(facts)) {
      const std::string_view path = before_zero_byte(rest.substr(sizeof(facts)));
      const auto known = load_unaligned<facts>(rest.data());
      if (stamp_of(path) == known.stamp) copies_.push_back({path, known});
      rest.remove_prefix(std::min(rest.size(), sizeof(facts) + path.size() + 1));
    }
  }

  /// Notes that the file at `path` claimed this content while it had `stamp`.
  void add(const std::filesystem::path& path, const file_stamp& stamp) {
    if (std::any_of(copies_.begin(), copies_.end(),
                    [&](const copy& each) { return each.known.stamp == stamp; })) {
      return;
    }
    std::error_code gone;
    std::filesystem::path real = std::filesystem::canonical(path, gone);
    if (gone) return;
    if (copies_.size() >= most_copies) copies_.erase(copies_.begin());
    copies_.push_back({std::move(real), {stamp}});
  }

  /// The files other than that with `stamp`.
  [[nodiscard]] std::vector<std::filesystem::path> others(const file_stamp& stamp) const {
    std::vector<std::filesystem::path> paths;
    for (const copy& each : copies_) {
      if (each.known.stamp != stamp) paths.push_back(each.path);
    }
    return paths;
  }

  /// Whether one of `others` truly has the content. It is read in full unless it has been under
  /// its present stamp, and is forgotten if it fails.
  bool prove(const std::filesystem::path& path, const copy_search_options& options) {
    const auto found = std::ranges::find(copies_, path, &copy::path);
    facts& known = found->known;
    const cache_store& store = store_of(cache_);
    bool proved =
        known.age_when_proved >= 0 && store.trusts(std::chrono::nanoseconds{known.age_when_proved});
    if (proved) return true;
    attempt([&] {
      const file source{path};
      const observation before = observe_settled(store, source);
      proved = holds_content(source, content_, cache_, options) && source.stamp() == known.stamp;
      known.age_when_proved = before.age.count();
    });
    if (!proved) copies_.erase(found);
    return proved;
  }

  /// Keeps any changes, if the cache can be written.
  void save() const {
    std::vector<std::byte> bytes;
    for (const copy& each : copies_) {
      const std::string& path = each.path.native();
      for (const auto part :
           {bytes_of_value(each.known), bytes_of_text({path.c_str(), path.size() + 1})}) {
        bytes.insert(bytes.end(), part.begin(), part.end());
      }
    }
    if (bytes != saved_) attempt([&] { cache_.put(key(), bytes); });
  }

 private:
  static constexpr std::size_t most_copies = 64;

  // Stored as its bytes, followed by the path and a zero byte.
  struct facts {
    file_stamp stamp;
    std::int64_t age_when_proved = -1;
  };

  struct copy {
    std::filesystem::path path;
    facts known;
  };

  [[nodiscard]] cache_key key() const { return cache_key{"copies"}.add("content", content_); }

  any_cache cache_;
  digest content_;
  std::vector<std::byte> saved_;
  std::vector<copy> copies_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_COPIES_KNOWN_HPP
