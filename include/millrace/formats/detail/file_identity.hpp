// Telling apart files that store no digest of their own, without reading them until it matters.
#ifndef MILLRACE_FORMATS_DETAIL_FILE_IDENTITY_HPP
#define MILLRACE_FORMATS_DETAIL_FILE_IDENTITY_HPP

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <vector>

#include "millrace/cache/detail/copies/content.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/formats/detail/input.hpp"

namespace millrace::inline v1::detail {

class file_identity {
 public:
  explicit file_identity(input_file& input)
      : place_{input.scan().source().place()},
        cache_{input.cache_for(input.scan().source())},
        hashing_{input.options().progress, input.options().stop},
        sample_{sample_of(input.scan())},
        content_{input.content_if_known()} {
    if (const file* local = input.scan().source().local()) {
      place_.path = std::filesystem::absolute(place_.path);
      stamp_ = local->stamp();
    }
  }

  /// Adds the digest of a file that goes with this one.
  void add(digest companion) { companions_.push_back(companion); }

  /// Covers the size and three blocks: enough to notice another dataset, but not an edit.
  [[nodiscard]] digest sampled() const { return with_companions(sample_); }

  /// Covers every byte. For a file with no companions, it is what `xxh128sum` prints.
  [[nodiscard]] digest exact() const {
    std::unique_lock lock{mutex_};
    if (!content_) {
      lock.unlock();
      const digest found = hash_all();
      lock.lock();
      content_ = found;
    }
    return with_companions(*content_);
  }

 private:
  [[nodiscard]] digest hash_all() const {
    if (place_.remote) return digest_of_large(object_of(*place_.remote), cache_, hashing_);
    const file source{place_.path};
    const digest found = digest_of_large(source, cache_, hashing_);
    file_stamp now = source.stamp();
    now.changed = stamp_.changed;  // A new link or owner is no new content.
    if (now != stamp_) {
      fail(errc::mismatch, place_.path.native(), " has changed since it was opened");
    }
    return found;
  }

  static digest sample_of(scanner& source) {
    const std::uint64_t size = source.size();
    const std::uint64_t block = std::min<std::uint64_t>(size, 4096);
    hasher sum;
    sum.update(bytes_of_value(size));
    for (const std::uint64_t offset : {size - block, (size - block) / 2, std::uint64_t{0}}) {
      sum.update(source.bytes(offset, block, "a block"));
    }
    return sum.result();
  }

  [[nodiscard]] digest with_companions(digest whole) const {
    for (const digest& part : companions_) whole = hash(bytes_of_value(std::array{whole, part}));
    return whole;
  }

  location place_;
  file_stamp stamp_;
  std::optional<any_cache> cache_;
  copy_search_options hashing_;
  digest sample_;
  std::vector<digest> companions_;
  mutable std::mutex mutex_;
  mutable std::optional<digest> content_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_FILE_IDENTITY_HPP
