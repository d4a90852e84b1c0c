// The way from exact sums to the output. No product is fused with a sum, so all targets round
// alike.

/// The sums of one tile in some output channels. Each row has room for whole vectors of bytes.
struct sum_rows {
  std::int32_t* sums;
  std::size_t pitch;
  std::size_t first_channel;
  std::span<const std::uint32_t> channels;  ///< Counted from the first.

  [[nodiscard]] float* as_floats(std::size_t row) const noexcept {
    return reinterpret_cast<float*>(sums + row * pitch);
  }
};

/// One channel's bytes of a tile. Whole vectors are used where they lie, and the rest in a copy.
template <class... OnUse>
class tile_bytes {
 public:
  tile_bytes(const image_batch& out, const tile& where)
      : images_{where.images.count},
        image_{out.image()},
        whole_{images_ == 1 ? where.size() - where.size() % byte_lanes : 0},
        rest_{where.pixels.count - whole_} {}

  template <class Byte>
  [[nodiscard]] HWY_INLINE Byte* at(Byte* first, std::size_t position, std::uint8_t* copy) const {
    return position < whole_ ? first + position : copy + (position - whole_);
  }

  HWY_INLINE void fetch(const std::uint8_t* first, std::uint8_t* copy) const {
    for (std::size_t i = 0; rest_ != 0 && i < images_; ++i)
      std::memcpy(copy + i * rest_, first + i * image_ + whole_, rest_);
  }

  HWY_INLINE void put(const std::uint8_t* copy, std::uint8_t* first) const {
    for (std::size_t i = 0; rest_ != 0 && i < images_; ++i)
      std::memcpy(first + i * image_ + whole_, copy + i * rest_, rest_);
  }

 private:
  std::size_t images_;
  std::size_t image_;
  std::size_t whole_;
  std::size_t rest_;
};

template <class... OnUse>
class byte_outlet {
 public:
  explicit byte_outlet(const byte_call& call)
      : call_{call},
        ending_{call.ending},
        residual_{ending_.residual ? static_cast<const std::uint8_t*>(call.residual) : nullptr},
        float_residual_{ending_.residual ? nullptr : static_cast<const float*>(call.residual)},
        in_one_pass_{ending_.output && !call.last_step.rewrite && float_residual_ == nullptr},
        make_bytes_{ending_.output.value_or(call.input_coding),
                    in_one_pass_ ? call.last_step.low : -activation::infinity,
                    in_one_pass_ ? call.last_step.high : activation::infinity} {
    const float unit = in_one_pass_ ? ending_.output->scale : 1;
    per_unit_ = per_first_unit_ = 1 / unit;
    if (const auto& first = ending_.first_rounding) {
      per_first_unit_ = 1 / first->scale;
      first_unit_ = first->scale / unit;
      first_lowest_ = static_cast<float>(-first->zero);
    }
    if (residual_ != nullptr) {
      residual_unit_ = ending_.residual->scale / unit;
      residual_offset_ = residual_unit_ * static_cast<float>(-ending_.residual->zero);
    }
  }

  /// It may overwrite the sums.
  void deliver(const tile& where, const sum_rows& block) const {
    if (in_one_pass_) return convert<true, true>(where, block);
    convert<true, false>(where, block);
    finish_floats(where, block);
    if (ending_.output) convert<false, true>(where, block);
  }

 private:
  [[nodiscard]] std::size_t start_of(const tile& where) const noexcept {
    return where.images.first * call_.out.image() + where.pixels.first;
  }

  /// From sums or else floats, to bytes or else floats. Floats take the place of the sums.
  template <bool FromSums, bool ToBytes>
  void convert(const tile where, const sum_rows block) const {
    const tile_bytes<> bytes{call_.out, where};
    const std::size_t start = start_of(where);
    const std::size_t plane = call_.out.plane();
    const std::uint8_t* const residual = FromSums ? residual_ : nullptr;
    const std::uint8_t* const table = ending_.table ? ending_.table->data() : nullptr;
    auto* const output = static_cast<std::uint8_t*>(call_.output);
    const bool rounds_first = FromSums && ending_.first_rounding;
    const int_vector flip = hn::Set(ints, residual != nullptr ? ending_.residual->flip : 0);
    alignas(cache_line) std::array<std::uint8_t, byte_pitch> copy{};
    for (std::size_t row = 0; row < block.channels.size(); ++row) {
      const std::size_t channel = block.first_channel + block.channels[row];
      const std::size_t offset = start + channel * plane;
      const row_terms terms = FromSums
                                  ? terms_of(channel, rounds_first)
                                  : row_terms{hn::Set(floats, 1 / ending_.output->scale), {}, {}};
      if (residual != nullptr) {
        __builtin_prefetch(residual + offset + 2 * byte_pitch - 1, 0, 2);
        bytes.fetch(residual + offset, copy.data());
      }
      if constexpr (ToBytes) __builtin_prefetch(output + offset + 2 * byte_pitch - 1, 1, 2);
      for (std::size_t at = 0; at < where.size(); at += byte_lanes) {
        float* const values = block.as_floats(row) + at;
        float_vector y[4];
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q) {
          y[q] = hn::Load(floats, values + q * float_lanes);
          y[q] = FromSums ? scaled(hn::ConvertTo(floats, hn::BitCast(ints, y[q])), terms.factor,
                                   terms.bias)
                          : hn::Mul(y[q], terms.factor);
        }
        if (rounds_first) round_first(y, terms.later_bias);
        if (residual != nullptr)
          add_residual(y, bytes.at(residual + offset, at, copy.data()), flip);
        if constexpr (ToBytes) {
          const byte_vector made = make_bytes_(y);
          hn::StoreU(table != nullptr ? looked_up(table, made) : made, octets,
                     bytes.at(output + offset, at, copy.data()));
        } else {
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q) hn::Store(y[q], floats, values + q * float_lanes);
        }
      }
      if constexpr (ToBytes) bytes.put(copy.data(), output + offset);
    }
  }

  struct row_terms {
    float_vector factor;
    float_vector bias;
    float_vector later_bias;
  };

  static HWY_INLINE float_vector scaled(float_vector value, float_vector factor,
                                        float_vector term) {
    return hn::Add(settled(hn::Mul(value, factor)), term);
  }

  /// The residual's zero point goes with the last bias.
  [[nodiscard]] HWY_INLINE row_terms terms_of(std::size_t channel, bool rounds_first) const {
    const float_vector per_unit = hn::Set(floats, per_first_unit_);
    const float_vector offset = hn::Set(floats, residual_offset_);
    const float_vector factor = hn::Mul(hn::Set(floats, call_.scales[channel]), per_unit);
    const float_vector bias = hn::Set(floats, call_.bias[channel]);
    if (!rounds_first) return {factor, scaled(bias, per_unit, offset), offset};
    const float later = ending_.later_bias != nullptr ? ending_.later_bias[channel] : 0;
    return {factor, settled(hn::Mul(bias, per_unit)),
            scaled(hn::Set(floats, later), hn::Set(floats, per_unit_), offset)};
  }

  HWY_INLINE void round_first(float_vector (&values)[4], float_vector later_bias) const {
#pragma GCC unroll 4
    for (float_vector& value : values) {
      value = scaled(hn::Round(clamped(floats, value, first_lowest_, first_lowest_ + 255)),
                     hn::Set(floats, first_unit_), later_bias);
    }
  }

  HWY_INLINE void add_residual(float_vector (&values)[4], const std::uint8_t* residual,
                               int_vector flip) const {
#pragma GCC unroll 4
    for (std::size_t q = 0; q < 4; ++q) {
      values[q] = scaled(hn::ConvertTo(floats, load_levels(residual + q * float_lanes, flip)),
                         hn::Set(floats, residual_unit_), values[q]);
    }
  }

  /// A residual of floats and the activation, on the way to an output of floats or else in place.
  void finish_floats(const tile& where, const sum_rows& block) const {
    const activation& last_step = call_.last_step;
    const std::size_t count = where.pixels.count;
    const bool all_at_once = ending_.output && last_step.rewrite && last_step.rewrites_anything;
    const bool delivers = !ending_.output || float_residual_ != nullptr || last_step.clamps();
    for (std::size_t row = 0; row < block.channels.size() && (delivers || !all_at_once); ++row) {
      const std::size_t channel = block.first_channel + block.channels[row];
      for (std::size_t i = 0; i < where.images.count; ++i) {
        const std::size_t offset =
            start_of(where) + i * call_.out.image() + channel * call_.out.plane();
        float* const values = block.as_floats(row) + i * count;
        float* const to = ending_.output ? values : static_cast<float*>(call_.output) + offset;
        const float* const residual =
            float_residual_ != nullptr ? float_residual_ + offset : nullptr;
        if (delivers)
          outlet{{.residual = residual, .output = to}, last_step}.deliver(values, 1, count, 0, 0,
                                                                          0);
        if (last_step.rewrite && !all_at_once)
          (*last_step.rewrite)({to, {channel, 1}, count, count});
      }
    }
    if (all_at_once) {
      (*last_step.rewrite)({block.as_floats(0),
                            {0, block.channels.size()},
                            round_up(where.size(), float_lanes),
                            block.pitch});
    }
  }

  const byte_call& call_;
  const requantizing& ending_;
  const std::uint8_t* residual_;
  const float* float_residual_;
  bool in_one_pass_;
  byte_maker<> make_bytes_;
  // Values are in units of the output's scale if they go straight to its bytes, and otherwise real.
  float per_unit_ = 1;
  float per_first_unit_ = 1;
  float first_unit_ = 1;
  float first_lowest_ = 0;
  float residual_unit_ = 0;
  float residual_offset_ = 0;
};
