// Functions of a vector of floats. All propagate NaN.

HWY_INLINE float_vector all(float value) { return hn::Set(floats, value); }

/// The coefficient of the highest power comes first.
template <class... Rest>
HWY_INLINE float_vector polynomial(float_vector x, float first, Rest... rest) {
  float_vector sum = all(first);
  ((sum = hn::MulAdd(sum, x, all(rest))), ...);
  return sum;
}

/// The scalar fallback for rare functions or arguments: calls `function` on each lane.
inline HWY_NOINLINE float_vector by_lanes(float (*function)(float, float), float_vector x,
                                          float_vector y) {
  std::array<float, float_lanes> xs{};
  std::array<float, float_lanes> ys{};
  hn::StoreU(x, floats, xs.data());
  hn::StoreU(y, floats, ys.data());
  std::transform(xs.begin(), xs.end(), ys.begin(), xs.begin(), function);
  return hn::LoadU(floats, xs.data());
}

/// Highway's Min and Max drop a NaN on some targets, and on x86 if it comes first.
template <class Vector>
HWY_INLINE Vector with_nan_of(Vector result, Vector a, [[maybe_unused]] Vector b) {
  auto is_nan = hn::IsNaN(a);
  if constexpr (target::set == isa::neon || target::set == isa::baseline)
    is_nan = hn::Or(is_nan, hn::IsNaN(b));
  return hn::Or(result, hn::VecFromMask(hn::DFromV<Vector>{}, is_nan));
}

template <class Vector>
HWY_INLINE Vector larger(Vector a, Vector b) {
  return with_nan_of(hn::Max(a, b), a, b);
}

template <class Vector>
HWY_INLINE Vector smaller(Vector a, Vector b) {
  return with_nan_of(hn::Min(a, b), a, b);
}

/// Adding this rounds an exponent to an integer, and leaves it, biased, in the low bits.
inline constexpr float exponent_rounder = 0x1.8p23F + 127;

/// That whole number again. It goes by way of integers, which -ffast-math cannot fold away.
HWY_INLINE float_vector rounded_exponent(hn::Vec<hn::RebindToSigned<float_tag>> bits) {
  return hn::ConvertTo(floats,
                       hn::Sub(bits, hn::Set(ints, std::bit_cast<std::int32_t>(exponent_rounder))));
}

/// e to the `x`, within 3e-7 relative, for `x` from -87 to 88.
HWY_INLINE float_vector exponential(float_vector x) {
  const auto bits =
      hn::BitCast(ints, hn::MulAdd(x, all(std::numbers::log2e_v<float>), all(exponent_rounder)));
  const auto power = rounded_exponent(bits);
  // The logarithm of 2 is in two parts, so that the first product is exact.
  const auto rest =
      hn::NegMulAdd(power, all(-2.12194440e-4F), hn::NegMulAdd(power, all(0.693359375F), x));
  return hn::Mul(polynomial(rest, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F),
                 hn::BitCast(floats, hn::ShiftLeft<23>(bits)));
}

/// exp(x) for `x` up to 0. Results near the slow subnormal range are flushed to 0.
HWY_INLINE float_vector decay(float_vector x) {
  return hn::IfThenZeroElse(hn::Lt(x, all(-80)), exponential(x));
}

/// `numerator` times the sigmoid of `x`. This is the hot spot of SiLU networks, so it uses a
/// cheaper exponential, which is within 4e-6 relative even where `x` is -80.
HWY_INLINE float_vector gated(float_vector numerator, float_vector x) {
  const auto exponent = clamped(floats, hn::Mul(x, all(-std::numbers::log2e_v<float>)), -115, 115);
  const auto bits = hn::BitCast(ints, hn::Add(exponent, all(exponent_rounder)));
  const auto rest = hn::Sub(exponent, rounded_exponent(bits));
  // A minimax fit of 2 to the `rest`, from -0.5 to 0.5.
  const auto fraction = polynomial(rest, 0.00132647234F, 0.00967151833F, 0.055507338F, 0.24022242F,
                                   0.693146978F, 1.0F);
  const auto power = hn::BitCast(floats, hn::ShiftLeft<23>(bits));
  return hn::Div(numerator, hn::MulAdd(fraction, power, all(1)));
}

/// log((1 + s) / (1 - s)), for `s` within a third of 0.
HWY_INLINE float_vector log_of_ratio(float_vector s) {
  return hn::Mul(s, polynomial(hn::Mul(s, s), 2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5,
                               2.0F / 3, 2.0F));
}

HWY_INLINE float_vector logarithm(float_vector x) {
  using limits = std::numeric_limits<float>;
  if (!hn::AllTrue(floats, hn::And(hn::Ge(x, all(limits::min())), hn::Le(x, all(limits::max()))))) {
    return by_lanes([](float value, float) { return std::log(value); }, x, x);
  }
  const auto bits = hn::BitCast(ints, x);
  const auto power = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(ints, all(0.70710678F))));
  const auto rest = hn::BitCast(floats, hn::Sub(bits, hn::ShiftLeft<23>(power)));
  return hn::MulAdd(hn::ConvertTo(floats, power), all(std::numbers::ln2_v<float>),
                    log_of_ratio(hn::Div(hn::Sub(rest, all(1)), hn::Add(rest, all(1)))));
}

/// 1 - erf(x), within 3e-7, for `x` from 0 on. The exponent is a least-squares fit.
HWY_INLINE float_vector erf_complement(float_vector x) {
  return hn::IfThenZeroElse(
      hn::Gt(x, all(4)),
      exponential(
          hn::Mul(x, polynomial(x, 6.94586722e-05F, -0.000319883453F, -0.00159591062F,
                                0.0204150541F, -0.103253811F, -0.636536896F, -1.12838381F))));
}

HWY_INLINE float_vector hyperbolic_tangent(float_vector x) {
  const auto near_zero =
      hn::Mul(x, polynomial(hn::Mul(x, x), -17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), all(0.2F)), near_zero,
                        hn::Sub(gated(all(2), hn::Add(x, x)), all(1)));
}

/// sin(x) if `Sine`, or else cos(x).
template <bool Sine>
HWY_INLINE float_vector wave(float_vector x) {
  if (!hn::AllTrue(floats, hn::Lt(hn::Abs(x), all(8192)))) {
    return by_lanes([](float value, float) { return Sine ? std::sin(value) : std::cos(value); }, x,
                    x);
  }
  const float lead = Sine ? 0 : 0.5F;
  const auto half_turns =
      hn::NearestInt(hn::MulAdd(x, all(std::numbers::inv_pi_v<float>), all(lead)));
  const auto passed = hn::Sub(hn::ConvertTo(floats, half_turns), all(lead));
  // Pi is in three parts, so that the first two products are exact.
  for (const float part : {3.140625F, 9.67502593994e-4F, 1.50995799098e-7F})
    x = hn::NegMulAdd(passed, all(part), x);
  const auto sine = hn::Mul(x, polynomial(hn::Mul(x, x), -1.0F / 39916800.0F, 1.0F / 362880,
                                          -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1.0F));
  return hn::Xor(sine, hn::BitCast(floats, hn::ShiftLeft<31>(half_turns)));
}

/// The nearest float16, with ties to even.
HWY_INLINE float_vector rounded_to_float16(float_vector x) {
  // Adding 2^13 times the leading power of 2 pushes out the 13 bits that a float16 lacks.
  const auto power =
      hn::And(clamped(floats, hn::Abs(x), 0x1p-14F, 0x1p16F), all(activation::infinity));
  const auto rounder = hn::Mul(power, all(0x1p13F));
  const auto size = hn::Sub(optimization_barrier(hn::Add(hn::Abs(x), rounder)), rounder);
  return hn::CopySign(hn::IfThenElse(hn::Gt(size, all(65504)), all(activation::infinity), size), x);
}

/// The nearest bfloat16, with ties to even.
HWY_INLINE float_vector rounded_to_bfloat16(float_vector x) {
  const auto is_nan = hn::IsNaN(x);
  const auto bits = hn::BitCast(ints, hn::IfThenZeroElse(is_nan, x));
  const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(ints, 1));
  const auto sum = hn::Add(bits, hn::Add(is_odd, hn::Set(ints, 0x7FFF)));
  return hn::IfThenElse(is_nan, x, hn::BitCast(floats, hn::And(sum, hn::Set(ints, -0x10000))));
}

/// The first `count` floats, and then zeros.
HWY_INLINE float_vector load_first(const float* from, std::size_t count) {
  if constexpr (facts.is_wide()) return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
  std::array<float, float_lanes> lanes{};
  std::copy_n(from, count, lanes.begin());
  return hn::LoadU(floats, lanes.data());
}

HWY_INLINE void store_first(float_vector values, float* to, std::size_t count) {
  if constexpr (facts.is_wide())
    return hn::BlendedStore(values, hn::FirstN(floats, count), floats, to);
  std::array<float, float_lanes> lanes{};
  hn::StoreU(values, floats, lanes.data());
  std::copy_n(lanes.begin(), count, to);
}
