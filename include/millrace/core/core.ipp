// The definitions behind core.hpp.
#ifndef MILLRACE_CORE_CORE_IPP
#define MILLRACE_CORE_CORE_IPP

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <locale>
#include <memory>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/float16.hpp"
#include "millrace/core/detail/npy_file.hpp"
#include "millrace/core/detail/worker_team.hpp"
#include "millrace/core/detail/xxh3.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/isa.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/npy.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/dot_product.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/core/os/pages.hpp"
#include "millrace/core/output_guard.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/core/url.hpp"

namespace millrace::inline v1 {

namespace detail {

[[gnu::noinline]] MILLRACE_INLINE std::string join_parts(std::initializer_list<text_part> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const text_part& part : parts) part.write_to(text);
  return std::move(text).str();
}

MILLRACE_INLINE void throw_error(errc code, std::initializer_list<text_part> parts) {
  std::ostringstream message;
  for (const text_part& part : parts) {
    if (part.is_wording()) {
      part.write_to(message);
    } else {
      message << printable(join_parts({part}));
    }
  }
  throw error{code, std::move(message).str()};
}

MILLRACE_INLINE const cache_sizes& machine_caches() {
  static const cache_sizes sizes = read_cache_sizes("/sys/devices/system/cpu/cpu0/cache");
  return sizes;
}

MILLRACE_INLINE void* allocate_aligned(std::size_t bytes) {
  void* const memory = ::operator new(bytes, alignment_for(bytes));
  if (bytes >= huge_page) advise_huge_pages(memory, bytes);
  return memory;
}

MILLRACE_INLINE bool read_npy_into(const std::filesystem::path& path, const std::string& type,
                                   std::size_t element_bytes, std::optional<std::size_t> rank,
                                   function_ref<void*(const std::vector<std::size_t>&)> allocate) {
  const file source{path};
  const npy_header header = read_npy_header(source);
  const bool widens = header.type == "<f2" && type == "<f4";
  if (widens) element_bytes = 2;
  if (header.type != type && !widens) {
    fail(errc::mismatch, path.native(), " holds NumPy type ", header.type, ", not ", type,
         "; convert it with astype('", type, "')");
  }
  if (rank && header.shape.size() != *rank) {
    fail(errc::mismatch, path.native(), " has shape ", shape_text(header.shape),
         ", but an array of rank ", *rank, " is needed");
  }
  const std::size_t bytes =
      checked_product({element_count(header.shape, path.native()), element_bytes}, path.native());
  if (bytes > source.size() - header.data_offset) {
    fail(errc::corrupt, path.native(), " is cut short: shape ", shape_text(header.shape), " needs ",
         bytes, " bytes of data");
  }
  auto* const elements = static_cast<std::byte*>(allocate(header.shape));
  source.read(header.data_offset, {elements, bytes});
  for (std::size_t i = widens ? bytes / 2 : 0;
       i-- > 0;) {  // From the end, so that it can be in place.
    std::uint16_t half = 0;
    std::memcpy(&half, elements + 2 * i, sizeof half);
    const float value = from_half(half);
    std::memcpy(elements + 4 * i, &value, sizeof value);
  }
  return header.column_major;
}

MILLRACE_INLINE void write_npy_from(const std::filesystem::path& path, const std::string& type,
                                    std::span<const std::size_t> shape,
                                    std::span<const std::byte> elements) {
  atomic_file output{path};
  output.append(bytes_of_text(npy_preamble(type, shape)));
  output.append(elements);
  output.publish();
}

}  // namespace detail

MILLRACE_INLINE std::string printable(std::string_view text) {
  std::string safe;
  int owed = 0;  // Bytes that the current UTF-8 character still lacks.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<std::uint8_t>(text[at]);
    const int ones = std::countl_one(byte);
    // The C1 codes, 0x80 to 0x9F, act as lone bytes and also in UTF-8, where they follow 0xC2.
    const bool leads_c1 = byte == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    if (byte < ' ' || byte == 0x7F || leads_c1 || (ones == 1 && byte < 0xA0 && owed == 0)) {
      constexpr std::string_view digits = "0123456789abcdef";
      safe += {'\\', 'x', digits[byte >> 4U], digits[byte & 15U]};
      owed = 0;
    } else {
      safe += text[at];
      owed = ones == 1 ? std::max(owed - 1, 0) : (ones >= 2 && ones <= 4 ? ones - 1 : 0);
    }
  }
  return safe;
}

MILLRACE_INLINE std::string digest::hex() const {
  std::string text;
  for (const std::uint64_t half : {high, low}) {
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(half >> shift) & 15U];
  }
  return text;
}

MILLRACE_INLINE digest hash(std::span<const std::byte> bytes, std::uint64_t seed) noexcept {
  return detail::xxh3::of(bytes, seed);
}

MILLRACE_INLINE hasher::hasher() noexcept {
  static_assert(sizeof state_ >= detail::xxh3::state_bytes);
  detail::xxh3::reset(state_.data());
}

MILLRACE_INLINE hasher& hasher::update(std::span<const std::byte> bytes) noexcept {
  detail::xxh3::update(state_.data(), bytes);
  return *this;
}

MILLRACE_INLINE digest hasher::result() const noexcept {
  return detail::xxh3::result(state_.data());
}

MILLRACE_INLINE std::vector<isa> supported_isas() {
  const isa best = detail::detect_isa();
  if (best == isa::neon) return {isa::neon, isa::baseline};
  std::vector<isa> sets{isa::avx512, isa::avx2, isa::sse4, isa::baseline};
  std::erase_if(sets, [&](isa set) { return set > best; });
  return sets;
}

MILLRACE_INLINE void use_isa(isa set) {
  const std::vector<isa> sets = supported_isas();
  if (std::find(sets.begin(), sets.end(), set) == sets.end()) {
    detail::fail(errc::unsupported, "this CPU cannot run ", to_string(set), "; its best is ",
                 to_string(sets.front()));
  }
  detail::chosen_isa().store(set, std::memory_order_relaxed);
}

MILLRACE_INLINE bool has_dot_product(isa set) noexcept {
  // In a virtual machine, asking the CPU takes tens of microseconds.
  static const isa best = detail::detect_isa();
  static const bool best_has_one = detail::detect_dot_product(best);
  static const bool avx2_has_one = best == isa::avx512 && detail::detect_dot_product(isa::avx2);
  return set == best ? best_has_one : set == isa::avx2 && avx2_has_one;
}

MILLRACE_INLINE std::size_t available_cores() {
  return std::max<std::size_t>(1, std::min(detail::affinity_cores(), detail::cgroup_cores()));
}

MILLRACE_INLINE thread_pool::thread_pool(std::size_t threads)
    : team_{threads == 0 ? detail::default_team() : std::make_shared<detail::shared_team>(threads)},
      concurrency_{team_->threads()} {}

MILLRACE_INLINE void thread_pool::run(std::size_t count,
                                      detail::function_ref<void(std::size_t)> task) const {
  if (detail::worker_team::in_task()) return serial::parallel_for(count, task);
  team_->team().run(count, task);
}

MILLRACE_INLINE output_guard::output_guard(const std::filesystem::path& output) {
  detail::check_is_local(output, "the output");
  if (const auto stamp = detail::stamp_of(output)) existing_ = {stamp->device, stamp->inode};
  std::error_code absent;
  is_folder_ = std::filesystem::is_directory(output, absent);
}

MILLRACE_INLINE void output_guard::check(const std::filesystem::path& input) const {
  if (!existing_) return;
  std::error_code absent;
  const auto stamp = detail::stamp_of(
      is_folder_ ? std::filesystem::canonical(input, absent).parent_path() : input);
  if (!stamp || existing_ != std::array{stamp->device, stamp->inode}) return;
  detail::fail(errc::invalid_argument, "the output would replace the input ", input.native(),
               "; name another ", is_folder_ ? "folder" : "file");
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_CORE_IPP
