// The int8 epilogue: scales a block of sums, adds the residual, applies the activation, requantises
// and stores.

/// The sums of one tile in some output channels. Each row is padded to a multiple of `byte_lanes`.
struct sum_rows {
  std::int32_t* sums;
  std::size_t pitch;
  std::size_t first_channel;
  std::span<const std::uint32_t> channels;  ///< Relative to `first_channel`.

  [[nodiscard]] float* as_floats(std::size_t row) const noexcept {
    return reinterpret_cast<float*>(sums + row * pitch);
  }
};

/// Copies at most a vector's bytes, and touches no others.
HWY_INLINE void copy_partial(const std::uint8_t* from, std::size_t count, std::uint8_t* to) {
  if constexpr (facts.is_wide()) {
    const auto wanted = hn::FirstN(octets, count);
    hn::BlendedStore(hn::MaskedLoad(wanted, octets, from), wanted, octets, to);
  } else {
    std::memcpy(to, from, count);
  }
}

/// Addresses a tile in a quantised tensor. Whole vectors are accessed in place, and the remainder
/// through a staging buffer.
template <class... OnUse>
class quantized_tile {
 public:
  HWY_INLINE quantized_tile(const image_batch& out, const tile& where, const sum_rows& block)
      : block_{block},
        images_{where.images.count},
        image_{out.image()},
        plane_{out.plane()},
        start_{where.images.first * image_ + block.first_channel * plane_ + where.pixels.first},
        whole_{images_ == 1 ? where.size() - where.size() % byte_lanes : 0},
        rest_{where.pixels.count - whole_} {}

  /// The offset in the tensor of a row's first pixel.
  [[nodiscard]] HWY_INLINE std::size_t offset(std::size_t row) const {
    return start_ + block_.channels[row] * plane_;
  }

  template <class Byte>
  [[nodiscard]] HWY_INLINE Byte* at(Byte* first, std::size_t position, std::uint8_t* copy) const {
    return position < whole_ ? first + position : copy + (position - whole_);
  }

  /// Calls `copy(offset in the tensor, count, offset in the staging buffer)` for the remainder.
  template <class Copy>
  HWY_INLINE void for_each_remainder(const Copy& copy) const {
    for (std::size_t i = 0; rest_ != 0 && i < images_; ++i) {
      for (std::size_t row = 0; row < block_.channels.size(); ++row)
        copy(offset(row) + i * image_ + whole_, rest_, row * int8_pitch + i * rest_);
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

/// The steps that a call's epilogue takes, in either layout.
template <class... OnUse>
struct epilogue_steps {
  explicit epilogue_steps(const int8_call& given)
      : call{given},
        residual{call.requant.residual ? static_cast<const std::uint8_t*>(call.residual) : nullptr},
        float_residual{call.requant.residual ? nullptr : static_cast<const float*>(call.residual)},
        is_one_pass{call.requant.output && !call.last_step.rewrite && float_residual == nullptr},
        quantizer{call.requant.output.value_or(call.input_params),
                  is_one_pass ? call.last_step.low : -activation::infinity,
                  is_one_pass ? call.last_step.high : activation::infinity},
        scaler{call, is_one_pass ? call.requant.output->scale : 1, residual != nullptr} {}

  const int8_call& call;
  const std::uint8_t* residual;
  const float* float_residual;
  /// Whether `scaler` and then `quantizer` turn sums into the output, with nothing between them.
  bool is_one_pass;
  vector_quantizer<> quantizer;
  sum_scaler<> scaler;
};

/// For an NCHW output.
template <class... OnUse>
class int8_epilogue {
 public:
  explicit int8_epilogue(const int8_call& call)
      : call_{call}, out_{call.out}, requant_{call.requant}, steps_{call} {}

  /// May overwrite the sums.
  void apply(const tile& where, const sum_rows& block) const {
    if (steps_.is_one_pass) return convert<true, true>(where, block);
    convert<true, false>(where, block);
    finish_floats(where, block);
    if (requant_.output) convert<false, true>(where, block);
  }

 private:
  [[nodiscard]] std::size_t offset_of(const tile& where) const noexcept {
    return where.images.first * out_.image() + where.pixels.first;
  }

  /// Reads int32 sums if `FromSums`, and otherwise floats. Writes the quantised output if
  /// `Quantize`, and otherwise floats in place of the sums.
  template <bool FromSums, bool Quantize>
  void convert(const tile where, const sum_rows block) const {
    const quantized_tile<> place{out_, where, block};
    const sum_scaler<> scaler = steps_.scaler;
    const vector_quantizer<> quantizer = steps_.quantizer;
    const std::uint8_t* const residual = FromSums ? steps_.residual : nullptr;
    const std::uint8_t* const table = requant_.table ? requant_.table->data() : nullptr;
    auto* const output = static_cast<std::uint8_t*>(call_.output);
    const float_vector inverse_scale = hn::Set(floats, FromSums ? 1 : 1 / requant_.output->scale);
    alignas(cache_line) std::array<std::uint8_t, row_block * int8_pitch> staging;
    if (residual != nullptr) {
      place.for_each_remainder([&](std::size_t from, std::size_t count, std::size_t to)
                                   __attribute__((always_inline)) {
                                     copy_partial(residual + from, count, &staging[to]);
                                   });
    }
    for (std::size_t row = 0; row < block.channels.size(); ++row) {
      const std::size_t offset = place.offset(row);
      const std::size_t channel = block.first_channel + block.channels[row];
      const sum_scaler<>::lane_terms terms[]{
          scaler.terms_of([&](const float* all) { return hn::Set(floats, all[channel]); })};
      std::uint8_t* const copy = &staging[row * int8_pitch];
      for (std::size_t at = 0; at < where.size(); at += byte_lanes) {
        // Prefetches the next tile. Each channel is a stream of its own, and there are too many for
        // the hardware to follow.
        const std::size_t ahead = offset + at + int8_pitch + byte_lanes - 1;
        if (residual != nullptr) __builtin_prefetch(residual + ahead, 0, 2);
        if constexpr (Quantize) __builtin_prefetch(output + ahead, 1, 2);
        float* const values = block.as_floats(row) + at;
        float_vector y[4];
        if constexpr (FromSums) {
          scaler(block.sums + row * block.pitch + at, float_lanes, terms,
                 residual != nullptr ? place.at(residual + offset, at, copy) : nullptr, y);
        } else {
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q)
            y[q] = hn::Mul(hn::Load(floats, values + q * float_lanes), inverse_scale);
        }
        if constexpr (Quantize) {
          const byte_vector made = quantizer(y);
          hn::StoreU(table != nullptr ? table_lookup(table, made) : made, octets,
                     place.at(output + offset, at, copy));
        } else {
#pragma GCC unroll 4
          for (std::size_t q = 0; q < 4; ++q) hn::Store(y[q], floats, values + q * float_lanes);
        }
      }
    }
    if constexpr (Quantize) {
      place.for_each_remainder([&](std::size_t to, std::size_t count, std::size_t from)
                                   __attribute__((always_inline)) {
                                     copy_partial(&staging[from], count, output + to);
                                   });
    }
  }

  /// Adds a float32 residual and applies the activation. Writes a float32 output directly, and
  /// otherwise works in place.
  void finish_floats(const tile& where, const sum_rows& block) const {
    const activation& last_step = call_.last_step;
    const std::size_t count = where.pixels.count;
    const bool all_at_once = requant_.output && last_step.rewrite && last_step.rewrites_anything;
    const bool runs_outlet =
        !requant_.output || steps_.float_residual != nullptr || last_step.clamps();
    for (std::size_t row = 0; row < block.channels.size() && (runs_outlet || !all_at_once); ++row) {
      const std::size_t channel = block.first_channel + block.channels[row];
      for (std::size_t i = 0; i < where.images.count; ++i) {
        const std::size_t offset = offset_of(where) + i * out_.image() + channel * out_.plane();
        float* const values = block.as_floats(row) + i * count;
        float* const to = requant_.output ? values : static_cast<float*>(call_.output) + offset;
        const float* const residual =
            steps_.float_residual != nullptr ? steps_.float_residual + offset : nullptr;
        if (runs_outlet)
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

  const int8_call& call_;
  image_batch out_;
  const requantization& requant_;
  epilogue_steps<> steps_;
};
