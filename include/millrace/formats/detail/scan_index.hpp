// What a scan of a file has found, kept in the cache so that the scan happens once.
#ifndef MILLRACE_FORMATS_DETAIL_SCAN_INDEX_HPP
#define MILLRACE_FORMATS_DETAIL_SCAN_INDEX_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/mapping.hpp"
#include "millrace/formats/detail/input.hpp"

namespace millrace::inline v1::detail {

/// Some arrays of plain values, each stored as its size in bytes and then its bytes, padded to a
/// multiple of 8. A kept index is mapped and used in place.
class scan_index {
 public:
  scan_index() = default;

  template <std::ranges::contiguous_range... Arrays>
  static scan_index of(const Arrays&... arrays) {
    std::vector<std::byte> bytes;
    using byte_span = std::span<const std::byte>;
    for (const byte_span array : {byte_span{std::as_bytes(std::span{arrays})}...}) {
      const std::size_t start = bytes.size();
      bytes.resize(start + word + round_up(array.size(), word));
      store_unaligned(&bytes[start], std::uint64_t{array.size()});
      std::copy(array.begin(), array.end(), bytes.data() + start + word);
    }
    return from(std::move(bytes));
  }

  static scan_index load(const std::filesystem::path& path) {
    const auto mapped_bytes = std::make_shared<const mapping>(file{path});
    return {mapped_bytes->bytes(), mapped_bytes};
  }

  static scan_index from(std::vector<std::byte> kept) {
    const auto bytes = std::make_shared<const std::vector<std::byte>>(std::move(kept));
    return {*bytes, bytes};
  }

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }

  /// The array at `position` among those given to `of`. It lives as long as any copy of this.
  /// A kept index may have decayed: then the array may be empty, or hold any values.
  template <class T>
    requires std::is_trivially_copyable_v<T> && (alignof(T) <= 8)
  [[nodiscard]] std::span<const T> array(std::size_t position) const noexcept {
    for (std::size_t at = 0; lies_within(at, word, bytes_.size()); --position) {
      const auto size = load_unaligned<std::uint64_t>(&bytes_[at]);
      at += word;
      if (!lies_within(at, size, bytes_.size())) break;
      if (position == 0) return {reinterpret_cast<const T*>(bytes_.data() + at), size / sizeof(T)};
      at += round_up(size, word);
    }
    return {};
  }

 private:
  static constexpr std::size_t word = sizeof(std::uint64_t);

  scan_index(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : bytes_{bytes}, owner_{std::move(owner)} {}

  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
};

/// Adds to `key` what tells `input` from other files and from its own edits; false if nothing can.
/// Hashing a large file would cost more than scanning it, so its stamp stands for it.
inline bool identify(input_file& input, const observation& seen, cache_key& key) {
  constexpr std::uint64_t quick_to_hash = std::uint64_t{8} << 20U;
  if (input.content_if_known() || (seen.stamp.size <= quick_to_hash && !input.is_one_of_many())) {
    key.add("content", input.content());
    return true;
  }
  key.add_bytes("stamp", bytes_of_value(seen.stamp));
  return store_of(*input.options().cache).trusts(seen.age);
}

/// The result of `scan`, from the cache if it is there. `key` holds all else that shapes it.
inline scan_index index_once(input_file& input, cache_key key, function_ref<scan_index()> scan) {
  const open_options& options = input.options();
  const located_file& source = input.scan().source();
  const file* const local = source.local();
  const observation seen = local != nullptr ? observation::of(*local) : observation{};
  if (local == nullptr) key.add("version", source.remote()->version());
  if (!input.cache_for(source) || (local != nullptr && !identify(input, seen, key))) return scan();
  std::optional<scan_index> index;
  const auto scan_unchanged = [&] {
    index = scan();
    if (local != nullptr && local->stamp() != seen.stamp)
      fail(errc::mismatch, input.scan().name(), " changed while it was indexed");
  };
  if (input.is_one_of_many()) {  // A plain value takes no claim, seal, sync or mapping.
    if (auto kept = options.cache->find(key)) return scan_index::from(std::move(*kept));
    scan_unchanged();
    cache_allows([&] { options.cache->put(key, index->bytes()); });
    return *index;
  }
  const auto write = [&](const std::filesystem::path& path) {
    scan_unchanged();
    write_file(path, index->bytes());
  };
  cache_allows([&] {
    index = scan_index::load(options.cache->get_or_compute_file(key, write, options.stop));
  });
  return index ? *index : scan();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_SCAN_INDEX_HPP
