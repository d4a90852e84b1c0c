// stb's inflate, driven a block at a time. Its public functions need all output in memory at
// once, stop at 2 GiB, and do not tell where the input ended.
#ifndef MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP
#define MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/image/detail/stb/private_copy.hpp"

namespace millrace::inline v1::detail {

class inflater {
 public:
  /// What one block may expand to. Those of zlib stay under 17 MB.
  static constexpr std::size_t max_block_bytes = std::size_t{256} << 20U;

  enum class outcome { read, damaged, too_large };

  explicit inflater(std::span<const std::byte> deflated)
      : start_{reinterpret_cast<stb::stbi_uc*>(const_cast<std::byte*>(deflated.data()))} {
    state_.zbuffer = start_;
    state_.zbuffer_end = start_ + deflated.size();
    window_.reserve(std::size_t{1} << 20U);
  }

  [[nodiscard]] bool finished() const noexcept { return finished_; }

  /// The bytes of input that have been used.
  [[nodiscard]] std::size_t used() const noexcept {
    const std::ptrdiff_t read_ahead = state_.num_bits / 8;
    return static_cast<std::size_t>(std::max(state_.zbuffer - start_, read_ahead) - read_ahead);
  }

  /// The next block's contents, valid until the next call, unless they exceed `most` bytes.
  std::pair<outcome, std::span<const std::byte>> next_block(std::uint64_t most) {
    most = std::min(most, max_block_bytes);
    if (window_.capacity() - filled_ < window_.capacity() / 2) keep_history_in(window_);
    const stb::stbi__zbuf before = state_;
    while (!parse_block()) {
      // stb gives no cause, but leaves `zout` near the end only when it has run out of room.
      if (state_.zout_end - state_.zout > longest_write) return {outcome::damaged, {}};
      if (produced() > most) return {outcome::too_large, {}};
      scratch_buffer larger;
      larger.reserve(std::min(4 * window_.capacity(), most + history + 2 * longest_write));
      keep_history_in(larger);
      static_cast<scratch_buffer&>(window_) = std::move(larger);
      state_ = before;
    }
    const std::span<const std::byte> block{window_.reserve(0) + filled_, produced()};
    filled_ += block.size();
    return {block.size() > most ? outcome::too_large : outcome::read, block};
  }

 private:
  static constexpr std::size_t history = 32768;  // How far back a match may reach.
  static constexpr std::ptrdiff_t longest_write = 65535;

  [[nodiscard]] std::size_t produced() const noexcept {
    return static_cast<std::size_t>(state_.zout - state_.zout_start) - filled_;
  }

  void keep_history_in(scratch_buffer& target) {
    const std::size_t kept = std::min(filled_, history);
    std::memmove(target.reserve(0), window_.reserve(0) + filled_ - kept, kept);
    filled_ = kept;
  }

  bool parse_block() {
    state_.zout_start = window_.reserve<char>(0);
    state_.zout = state_.zout_start + filled_;
    state_.zout_end = state_.zout_start + window_.capacity();
    finished_ = stb::stbi__zreceive(&state_, 1) != 0;
    switch (stb::stbi__zreceive(&state_, 2)) {
      case 0: return stb::stbi__parse_uncompressed_block(&state_) != 0;
      case 1: return use_fixed_codes() && parse_coded_block();
      case 2: return stb::stbi__compute_huffman_codes(&state_) != 0 && parse_coded_block();
      default: return false;
    }
  }

  bool use_fixed_codes() {
    return stb::stbi__zbuild_huffman(&state_.z_length, stb::stbi__zdefault_length, 288) != 0 &&
           stb::stbi__zbuild_huffman(&state_.z_distance, stb::stbi__zdefault_distance, 32) != 0;
  }

  bool parse_coded_block() { return stb::stbi__parse_huffman_block(&state_) != 0; }

  stb::stbi_uc* start_;
  stb::stbi__zbuf state_{};
  thread_scratch<inflater> window_;
  std::size_t filled_ = 0;
  bool finished_ = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP
