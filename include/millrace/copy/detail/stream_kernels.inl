// Stores that bypass the caches. They write whole, aligned cache lines, since a partial one costs
// as much as several. Other threads may see them only after hwy::FlushStream.

/// `to` is aligned to a cache line; `from` need not be.
inline void stream_lines(target, std::byte* to, const std::byte* from, std::size_t lines) {
  const hn::ScalableTag<std::uint8_t> bytes;
  auto* out = reinterpret_cast<std::uint8_t*>(to);
  const auto* in = reinterpret_cast<const std::uint8_t*>(from);
  for (; lines > 0; --lines, in += cache_line, out += cache_line) {
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < cache_line; at += target::vector_bytes) {
      hn::Stream(hn::LoadU(bytes, in + at), bytes, out + at);
    }
  }
}

/// Repeats the 16 bytes at `pattern` from `to`, which is aligned to a cache line.
template <bool Streaming>
void fill_lines(target, std::bool_constant<Streaming>, std::byte* to, const std::byte* pattern,
                std::size_t lines) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const auto vector = hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(pattern));
  auto* out = reinterpret_cast<std::uint8_t*>(to);
  for (; lines > 0; --lines, out += cache_line) {
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < cache_line; at += target::vector_bytes) {
      if constexpr (Streaming) {
        hn::Stream(vector, bytes, out + at);
      } else {
        hn::Store(vector, bytes, out + at);
      }
    }
  }
}
