// Copying and filling whole, aligned cache lines. Streaming stores bypass the caches, where a
// partial line costs as much as several, and other threads may see them only after
// hwy::FlushStream.

template <bool Streaming, class Vector>
HWY_INLINE void store_in_line(Vector vector, std::uint8_t* to) {
  if constexpr (Streaming) {
    hn::Stream(vector, hn::DFromV<Vector>{}, to);
  } else {
    hn::Store(vector, hn::DFromV<Vector>{}, to);
  }
}

/// `to` is aligned to a cache line; `from` need not be. The ranges do not overlap.
template <bool Streaming>
void copy_lines(target, std::bool_constant<Streaming>, std::byte* to, const std::byte* from,
                std::size_t lines) {
  const hn::ScalableTag<std::uint8_t> bytes;
  auto* const out = reinterpret_cast<std::uint8_t*>(to);
  const auto* const in = reinterpret_cast<const std::uint8_t*>(from);
  const auto copy_line = [&](std::size_t line) __attribute__((always_inline)) {
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < cache_line; at += target::vector_bytes)
      store_in_line<Streaming>(hn::LoadU(bytes, in + line * cache_line + at),
                               out + line * cache_line + at);
  };
  // A load waits for any recent store to the same offset in a 4 KiB page ("4K aliasing"). If `to`
  // is just ahead of `from` in its page, every load of a forward copy would wait.
  const std::size_t ahead =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % 4096;
  if (ahead != 0 && ahead < 512) {
    while (lines > 0) copy_line(--lines);
  } else {
    for (std::size_t line = 0; line < lines; ++line) copy_line(line);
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
      store_in_line<Streaming>(vector, out + at);
    }
  }
}
