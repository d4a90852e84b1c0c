// The way from exact sums to the output.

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

/// Copies at most a vector's bytes, and touches no others.
HWY_INLINE void copy_few(const std::uint8_t* from, std::size_t count, std::uint8_t* to) {
  if constexpr (facts.is_wide()) {
    const auto wanted = hn::FirstN(octets, count);
    hn::BlendedStore(hn::MaskedLoad(wanted, octets, from), wanted, octets, to);
  } else {
    std::memcpy(to, from, count);
  }
}

/// The bytes of a tile in some channels. Whole vectors are used where they lie, and the rest in a
/// copy.
template <class... OnUse>
class tile_bytes {
 public:
  HWY_INLINE tile_bytes(const image_batch& out, const tile& where, const sum_rows& block)
      : block_{block},
        images_{where.images.count},
        image_{out.image()},
        plane_{out.plane()},
        start_{where.images.first * image_ + block.first_channel * plane_ + where.pixels.first},
        whole_{images_ == 1 ? where.size() - where.size() % byte_lanes : 0},
        rest_{where.pixels.count - whole_} {}

  /// Of a row's first pixel, in the tensor.
  [[nodiscard]] HWY_INLINE std::size_t offset(std::size_t row) const {
    return start_ + block_.channels[row] * plane_;
  }

  template <class Byte>
  [[nodiscard]] HWY_INLINE Byte* at(Byte* first, std::size_t position, std::uint8_t* copy) const {
    return position < whole_ ? first + position : copy + (position - whole_);
  }

  /// Calls `copy(offset in the tensor, count, offset in the copy)` for what lies in no whole
  /// vector.
  template <class Copy>
  HWY_INLINE void for_the_rest(const Copy& copy) const {
    for (std::size_t i = 0; rest_ != 0 && i < images_; ++i) {
      for (std::size_t row = 0; row < block_.channels.size(); ++row)
        copy(offset(row) + i * image_ + whole_, rest_, row * byte_pitch + i * rest_);
    }
  }

 private:
  sum_rows block_;
  std::size_t images_;
  std::size_t image_;
  std::size_t plane_;
  std::size_t start_;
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
        quantizer_{ending_.output.value_or(call.input_coding),
                   in_one_pass_ ? call.last_step.low : -activation::infinity,
                   in_one_pass_ ? call.last_step.high : activation::infinity},
        scaler_{call, in_one_pass_ ? ending_.output->scale : 1, residual_ != nullptr} {}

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
    const tile_bytes<> bytes{call_.out, where, block};
    const sum_scaler<> scaler = scaler_;
    const vector_quantizer<> quantizer = quantizer_;
    const std::uint8_t* const residual = FromSums ? residual_ : nullptr;
    const std::uint8_t* const table = ending_.table ? ending_.table->data() : nullptr;
    auto* const output = static_cast<std::uint8_t*>(call_.output);
    const float_vector per_level = hn::Set(floats, FromSums ? 1 : 1 / ending_.output->scale);
    alignas(cache_line) std::array<std::uint8_t, rows_in_a_turn * byte_pitch> copies;
    if (residual != nullptr) {
      bytes.for_the_rest([&](std::size_t from, std::size_t count, std::size_t to) __attribute__((
          always_inline)) { copy_few(residual + from, count, &copies[to]); });
    }
    for (std::size_t row = 0; row < block.channels.size(); ++row) {
      const std::size_t offset = bytes.offset(row);
      const auto terms = scaler.terms_of(block.first_channel + block.channels[row]);
      std::uint8_t* const copy = &copies[row * byte_pitch];
      for (std::size_t at = 0; at < where.size(); at += byte_lanes) {
        // The next tile's lines. Each channel's are a stream of their own, too many for the
        // hardware.
        const std::size_t ahead = offset + at + byte_pitch + byte_lanes - 1;
        if (residual != nullptr) __builtin_prefetch(residual + ahead, 0, 2);
        if constexpr (ToBytes) __builtin_prefetch(output + ahead, 1, 2);
        float* const values = block.as_floats(row) + at;
        float_vector y[4];
        if constexpr (FromSums) {
          scaler(block.sums + row * block.pitch + at, terms,
                 residual != nullptr ? bytes.at(residual + offset, at, copy) : nullptr, y);
        } else {
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q)
            y[q] = hn::Mul(hn::Load(floats, values + q * float_lanes), per_level);
        }
        if constexpr (ToBytes) {
          const byte_vector made = quantizer(y);
          hn::StoreU(table != nullptr ? table_lookup(table, made) : made, octets,
                     bytes.at(output + offset, at, copy));
        } else {
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q) hn::Store(y[q], floats, values + q * float_lanes);
        }
      }
    }
    if constexpr (ToBytes) {
      bytes.for_the_rest([&](std::size_t to, std::size_t count, std::size_t from) __attribute__((
          always_inline)) { copy_few(&copies[from], count, output + to); });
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
  const requantization& ending_;
  const std::uint8_t* residual_;
  const float* float_residual_;
  bool in_one_pass_;
  vector_quantizer<> quantizer_;
  sum_scaler<> scaler_;
};
