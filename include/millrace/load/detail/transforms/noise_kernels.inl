// The noise of RandomErasing. Each uint64 lane makes the draws of a `random_stream` for one value.

using noise_draws = hn::ScalableTag<std::uint64_t>;

HWY_INLINE hn::Vec<noise_draws> all_draws(std::uint64_t value) {
  return hn::Set(noise_draws{}, value);
}

/// What `random_stream::next` gives once its state has become `bits`.
HWY_INLINE hn::Vec<noise_draws> splitmix(hn::Vec<noise_draws> bits) {
  bits = hn::Xor(bits, hn::ShiftRight<30>(bits)) * all_draws(splitmix_multipliers[0]);
  bits = hn::Xor(bits, hn::ShiftRight<27>(bits)) * all_draws(splitmix_multipliers[1]);
  return hn::Xor(bits, hn::ShiftRight<31>(bits));
}

/// Uniform levels: the low byte of one draw.
struct uniform_noise {
  static constexpr std::uint64_t draws = 1;
  using values = hn::Rebind<std::uint8_t, noise_draws>;

  HWY_INLINE static hn::Vec<values> make(std::size_t /*channel*/, hn::Vec<noise_draws> states) {
    return hn::TruncateTo(values{}, splitmix(states));
  }
};

/// The sum of twelve uniform numbers of ten bits, six from each of two draws. That is within 0.3%
/// of a standard normal's distribution and, unlike the exact ways, takes no logarithm.
struct normal_noise {
  static constexpr std::uint64_t draws = 2;
  using values = hn::Rebind<float, noise_draws>;

  /// Three sums of two numbers each, 20 bits apart.
  HWY_INLINE static hn::Vec<noise_draws> pair_sums(hn::Vec<noise_draws> bits) {
    const auto every_other = all_draws(0x3FF003FF003FFU);
    return hn::And(bits, every_other) + hn::And(hn::ShiftRight<10>(bits), every_other);
  }

  [[nodiscard]] HWY_INLINE hn::Vec<values> make(std::size_t channel,
                                                hn::Vec<noise_draws> states) const {
    const hn::RebindToSigned<values> words;
    const auto parts =
        pair_sums(splitmix(states)) + pair_sums(splitmix(states + all_draws(splitmix_increment)));
    const auto sum =
        hn::And(parts + hn::ShiftRight<20>(parts) + hn::ShiftRight<40>(parts), all_draws(0xFFFFFU));
    const auto centred = hn::BitCast(words, hn::TruncateTo(hn::RebindToUnsigned<values>{}, sum)) -
                         hn::Set(words, 6 * 1023);
    const auto normal = hn::ConvertTo(values{}, centred) * hn::Set(values{}, 1.0F / 1024);
    return (normal - hn::Set(values{}, mean[channel])) / hn::Set(values{}, stddev[channel]);
  }

  std::array<float, 3> mean;
  std::array<float, 3> stddev;
};

template <class Noise, class Value>
void write_noise(const Noise& noise, const noise_row<Value>& row, random_stream& random) {
  const typename Noise::values values;
  const std::size_t lanes = hn::Lanes(values);
  constexpr std::uint64_t stride = Noise::draws * splitmix_increment;
  const std::uint64_t first = random.skip(row.channels * row.width * Noise::draws);
  const auto next_channel = all_draws(row.width * stride);
  auto states =
      hn::Iota(noise_draws{}, 0) * all_draws(stride) + all_draws(first + splitmix_increment);
  for (std::size_t x = 0; x < row.width; x += lanes, states = states + all_draws(lanes * stride)) {
    const auto red = noise.make(0, states);
    if (row.channels == 1) {
      hn::StoreU(red, values, row.out + x);
      continue;
    }
    const auto green = noise.make(1, states + next_channel);
    const auto blue = noise.make(2, states + next_channel + next_channel);
    if (row.plane_step == 1) {
      hn::StoreInterleaved3(red, green, blue, values, row.out + 3 * x);
    } else {
      hn::StoreU(red, values, row.out + x);
      hn::StoreU(green, values, row.out + row.plane_step + x);
      hn::StoreU(blue, values, row.out + 2 * row.plane_step + x);
    }
  }
}

inline void make_noise(target, const noise_row<std::uint8_t>& row, random_stream& random) {
  write_noise(uniform_noise{}, row, random);
}

inline void make_noise(target, const noise_row<float>& row, random_stream& random) {
  write_noise(normal_noise{row.mean, row.stddev}, row, random);
}
