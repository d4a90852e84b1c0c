// Scales int32 sums to floats, and adds the bias and residual. No multiplication is fused with an
// addition, so all targets round alike.

/// Results are divided by `unit`: the output's scale if they are quantised next, and otherwise 1.
/// Loops take a copy of this object, which then stays in registers.
template <class... OnUse>
class sum_scaler {
 public:
  struct lane_terms {
    float_vector factor;
    float_vector bias;
    float_vector post_bias;
  };

  HWY_INLINE sum_scaler(const int8_call& call, float unit, bool has_quantized_residual)
      : scales_{call.scales},
        bias_{call.bias},
        post_bias_{call.requant.post_bias},
        has_intermediate_{call.requant.intermediate.has_value()} {
    inverse_unit_ = inverse_first_scale_ = hn::Set(floats, 1 / unit);
    if (const auto& intermediate = call.requant.intermediate) {
      inverse_first_scale_ = hn::Set(floats, 1 / intermediate->scale);
      intermediate_scale_ = hn::Set(floats, intermediate->scale / unit);
      intermediate_lowest_ = static_cast<float>(-intermediate->zero_point);
    }
    if (const auto& residual = call.requant.residual; residual && has_quantized_residual) {
      const float residual_scale = residual->scale / unit;
      residual_scale_ = hn::Set(floats, residual_scale);
      residual_offset_ =
          hn::Set(floats, residual_scale * static_cast<float>(-residual->zero_point));
      if (!has_intermediate_) first_offset_ = residual_offset_;
      residual_sign_bit_ = hn::Set(ints, residual->sign_bit);
    }
  }

  /// `lanes_of` makes a vector from an array with a value for each channel. The residual's zero
  /// point is folded into the last bias that is added.
  template <class LanesOf>
  [[nodiscard]] HWY_INLINE lane_terms terms_of(const LanesOf& lanes_of) const {
    const float_vector post = post_bias_ == nullptr
                                  ? residual_offset_
                                  : scaled(lanes_of(post_bias_), inverse_unit_, residual_offset_);
    return {hn::Mul(lanes_of(scales_), inverse_first_scale_),
            scaled(lanes_of(bias_), inverse_first_scale_, first_offset_), post};
  }

  /// Scales vectors of sums, `step` apart, with terms for each or for all. `residual` may be null.
  template <std::size_t Terms, std::size_t Vectors>
  HWY_INLINE void operator()(const std::int32_t* sums, std::size_t step,
                             const lane_terms (&terms)[Terms], const std::uint8_t* residual,
                             float_vector (&values)[Vectors]) const {
#pragma GCC unroll 4
    for (std::size_t q = 0; q < Vectors; ++q) {
      values[q] = scaled(hn::ConvertTo(floats, hn::Load(ints, sums + q * step)),
                         terms[q % Terms].factor, terms[q % Terms].bias);
    }
    if (has_intermediate_) {
#pragma GCC unroll 4
      for (std::size_t q = 0; q < Vectors; ++q) {
        values[q] = scaled(
            hn::Round(clamped(floats, values[q], intermediate_lowest_, intermediate_lowest_ + 255)),
            intermediate_scale_, terms[q % Terms].post_bias);
      }
    }
    if (residual == nullptr) return;
#pragma GCC unroll 4
    for (std::size_t q = 0; q < Vectors; ++q) {
      const int_vector quantized = load_widened(residual + q * float_lanes, residual_sign_bit_);
      values[q] = scaled(hn::ConvertTo(floats, quantized), residual_scale_, values[q]);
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
  bool has_intermediate_;
  float_vector one_ = optimization_barrier(hn::Set(floats, 1));
  float_vector inverse_unit_;
  float_vector inverse_first_scale_;
  float_vector intermediate_scale_ = hn::Zero(floats);
  float intermediate_lowest_ = 0;
  float_vector first_offset_ = hn::Zero(floats);
  float_vector residual_scale_ = hn::Zero(floats);
  float_vector residual_offset_ = hn::Zero(floats);
  int_vector residual_sign_bit_ = hn::Zero(ints);
};
