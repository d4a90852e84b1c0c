// The arithmetic from exact sums to values. No product is fused with a sum, so all targets round
// alike.

/// Values are in units of the output's scale if they go straight to its bytes, and otherwise real.
/// Loops take a copy, which then stays in registers.
template <class... OnUse>
class sum_scaler {
 public:
  struct row_terms {
    float_vector factor;
    float_vector bias;
    float_vector post_bias;
  };

  HWY_INLINE sum_scaler(const byte_call& call, float unit, bool adds_bytes)
      : scales_{call.scales},
        bias_{call.bias},
        post_bias_{call.ending.post_bias},
        rounds_first_{call.ending.intermediate.has_value()} {
    per_unit_ = per_first_unit_ = hn::Set(floats, 1 / unit);
    if (const auto& first = call.ending.intermediate) {
      per_first_unit_ = hn::Set(floats, 1 / first->scale);
      first_unit_ = hn::Set(floats, first->scale / unit);
      first_lowest_ = static_cast<float>(-first->zero_point);
    }
    if (const auto& residual = call.ending.residual; residual && adds_bytes) {
      const float residual_unit = residual->scale / unit;
      residual_unit_ = hn::Set(floats, residual_unit);
      residual_offset_ = hn::Set(floats, residual_unit * static_cast<float>(-residual->zero_point));
      if (!rounds_first_) first_offset_ = residual_offset_;
      residual_flip_ = hn::Set(ints, residual->sign_bit);
    }
  }

  /// The residual's zero point goes with the last bias.
  [[nodiscard]] HWY_INLINE row_terms terms_of(std::size_t channel) const {
    const float_vector later = post_bias_ == nullptr ? residual_offset_
                                                     : scaled(hn::Set(floats, post_bias_[channel]),
                                                              per_unit_, residual_offset_);
    return {hn::Mul(hn::Set(floats, scales_[channel]), per_first_unit_),
            scaled(hn::Set(floats, bias_[channel]), per_first_unit_, first_offset_), later};
  }

  /// A vector of bytes' worth. `residual` may be null.
  HWY_INLINE void operator()(const std::int32_t* sums, const row_terms& terms,
                             const std::uint8_t* residual, float_vector (&values)[4]) const {
#pragma GCC unroll 4
    for (std::size_t q = 0; q < 4; ++q) {
      values[q] = scaled(hn::ConvertTo(floats, hn::Load(ints, sums + q * float_lanes)),
                         terms.factor, terms.bias);
    }
    if (rounds_first_) {
#pragma GCC unroll 4
      for (float_vector& value : values) {
        value = scaled(hn::Round(clamped(floats, value, first_lowest_, first_lowest_ + 255)),
                       first_unit_, terms.post_bias);
      }
    }
    if (residual == nullptr) return;
#pragma GCC unroll 4
    for (std::size_t q = 0; q < 4; ++q) {
      const int_vector levels = load_widened(residual + q * float_lanes, residual_flip_);
      values[q] = scaled(hn::ConvertTo(floats, levels), residual_unit_, values[q]);
    }
  }

 private:
  HWY_INLINE float_vector scaled(float_vector value, float_vector factor, float_vector term) const {
    const float_vector product = optimization_barrier(hn::Mul(value, factor));
    // Some CPUs convert, round and add on the same units, and would leave their multipliers idle.
    return byte_lanes > 16 ? hn::MulAdd(product, one_, term) : hn::Add(product, term);
  }

  const float* scales_;
  const float* bias_;
  const float* post_bias_;
  bool rounds_first_;
  float_vector one_ = optimization_barrier(hn::Set(floats, 1));
  float_vector per_unit_;
  float_vector per_first_unit_;
  float_vector first_unit_ = hn::Zero(floats);
  float first_lowest_ = 0;
  float_vector first_offset_ = hn::Zero(floats);
  float_vector residual_unit_ = hn::Zero(floats);
  float_vector residual_offset_ = hn::Zero(floats);
  int_vector residual_flip_ = hn::Zero(ints);
};
