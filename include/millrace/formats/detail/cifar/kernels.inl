// Turns CIFAR's three planes into interleaved pixels.

/// `count` is a multiple of 32.
inline void interleave_planes(target, const std::uint8_t* planes, std::size_t count,
                              std::uint8_t* pixels) {
  if constexpr (target::set == isa::baseline) {  // It only emulates byte shuffles.
    for (std::size_t i = 0; i < 3 * count; ++i) pixels[i] = planes[i % 3 * count + i / 3];
  } else {
    const hn::CappedTag<std::uint8_t, 32> bytes;
    for (std::size_t i = 0; i < count; i += hn::Lanes(bytes)) {
      hn::StoreInterleaved3(hn::LoadU(bytes, planes + i), hn::LoadU(bytes, planes + count + i),
                            hn::LoadU(bytes, planes + 2 * count + i), bytes, pixels + 3 * i);
    }
  }
}
