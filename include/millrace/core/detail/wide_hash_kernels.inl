// The loop of XXH3 over long inputs, as xxHash's specification defines it.

/// Adds `input`, of more than 240 bytes, to the eight accumulators.
inline void xxh3_accumulate(target, std::span<const std::byte> input, const std::byte* secret,
                            std::uint64_t* accumulators) {
  const hn::ScalableTag<std::uint64_t> words;
  const hn::Repartition<std::uint32_t, decltype(words)> halves;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  using vector = hn::Vec<decltype(words)>;
  constexpr std::size_t width = target::vector_bytes;
  constexpr std::size_t parts = xxh3::stripe_bytes / width;

  const auto load = [&](const std::byte* from) {
    return hn::BitCast(words, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
  };
  const auto low_product = [&](vector a, vector b) {
    return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
  };
  vector sums[parts];
  const auto add_stripe = [&](const std::byte* stripe, const std::byte* key) {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < parts; ++i) {
      const vector data = load(stripe + i * width);
      const vector keyed = hn::Xor(data, load(key + i * width));
      const vector product = low_product(keyed, hn::ShiftRight<32>(keyed));
      sums[i] = hn::Add(sums[i], hn::Add(product, hn::Shuffle01(data)));
    }
  };
  const auto scramble = [&](const std::byte* key) {
    const vector prime = hn::Set(words, xxh3::prime32[0]);
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < parts; ++i) {
      const vector mixed =
          hn::Xor(hn::Xor(sums[i], hn::ShiftRight<47>(sums[i])), load(key + i * width));
      const vector high = low_product(hn::ShiftRight<32>(mixed), prime);
      sums[i] = hn::Add(low_product(mixed, prime), hn::ShiftLeft<32>(high));
    }
  };

  HWY_UNROLL(4)
  for (std::size_t i = 0; i < parts; ++i) sums[i] = hn::LoadU(words, accumulators + i * width / 8);
  const std::byte* const last_key = secret + xxh3::secret_bytes - xxh3::stripe_bytes;
  const std::byte* stripe = input.data();
  for (std::size_t left = (input.size() - 1) / xxh3::stripe_bytes; left > 0;) {
    const std::size_t count = std::min(left, xxh3::stripes_per_block);
    for (std::size_t n = 0; n < count; ++n, stripe += xxh3::stripe_bytes) {
      __builtin_prefetch(stripe + xxh3::prefetch_distance);
      add_stripe(stripe, secret + 8 * n);
    }
    if (count == xxh3::stripes_per_block) scramble(last_key);
    left -= count;
  }
  add_stripe(input.last(xxh3::stripe_bytes).data(), last_key - 7);
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < parts; ++i) hn::StoreU(sums[i], words, accumulators + i * width / 8);
}
