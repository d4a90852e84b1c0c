// Activations, sums and products over runs of floats.

/// e to the `x`, within 3e-7 relative, for `x` from -87 to 88.
template <class Tag>
HWY_INLINE hn::Vec<Tag> exponential(Tag tag, hn::Vec<Tag> x) {
  const hn::RebindToSigned<Tag> powers;
  const auto power = hn::NearestInt(hn::Mul(x, hn::Set(tag, std::numbers::log2e_v<float>)));
  // The logarithm of 2 is in two parts, so that the first product is exact.
  auto rest = hn::NegMulAdd(hn::ConvertTo(tag, power), hn::Set(tag, 0.693359375F), x);
  rest = hn::NegMulAdd(hn::ConvertTo(tag, power), hn::Set(tag, -2.12194440e-4F), rest);
  auto series = hn::Set(tag, 1.0F / 720);
#pragma GCC unroll 6
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, hn::Set(tag, coefficient));
  }
  return hn::Mul(series, hn::BitCast(tag, hn::ShiftLeft<23>(hn::Add(power, hn::Set(powers, 127)))));
}

/// `to` may be `from`.
template <class... OnUse>
void activate(target, const op::pointwise& action, const float* from, float* to,
              std::size_t count) {
  const auto map = [&](const auto& function) {
    for_each_vector(1, count, [&](auto tag, std::size_t, std::size_t i) {
      hn::StoreU(function(tag, hn::LoadU(tag, from + i)), tag, to + i);
    });
  };
  const float a = action.a;
  const float b = action.b;
  const auto ramp = [a, b](auto tag, auto x) {
    return clamped(tag, hn::MulAdd(x, hn::Set(tag, a), hn::Set(tag, b)), 0, 1);
  };
  using function = op::pointwise::function;
  switch (action.kind) {
    case function::clamp: return map([a, b](auto tag, auto x) { return clamped(tag, x, a, b); });
    case function::hard_sigmoid: return map(ramp);
    case function::hard_swish:
      return map([ramp](auto tag, auto x) { return hn::Mul(x, ramp(tag, x)); });
    case function::leaky_relu:
      return map([a](auto tag, auto x) {
        return hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), hn::Mul(x, hn::Set(tag, a)), x);
      });
    case function::sigmoid:
      return map([](auto tag, auto x) {
        const auto one = hn::Set(tag, 1.0F);
        return hn::Div(one, hn::Add(one, exponential(tag, clamped(tag, hn::Neg(x), -87, 87))));
      });
  }
}

/// `b_step` is 1 if `b` is a run like `a`, and 0 if it is one value. `to` may be either.
template <class... OnUse>
void combine(target, op::binary::function kind, const float* a, const float* b, std::size_t b_step,
             float* to, std::size_t count) {
  const bool adds = kind == op::binary::function::add;
  const auto zip = [&](const auto& load_b) {
    for_each_vector(1, count, [&](auto tag, std::size_t, std::size_t i) {
      const auto left = hn::LoadU(tag, a + i);
      const auto right = load_b(tag, i);
      hn::StoreU(adds ? hn::Add(left, right) : hn::Mul(left, right), tag, to + i);
    });
  };
  if (b_step == 0) {
    zip([value = *b](auto tag, std::size_t) { return hn::Set(tag, value); });
  } else {
    zip([b](auto tag, std::size_t i) { return hn::LoadU(tag, b + i); });
  }
}

/// Short stretches are summed in float lanes and those sums in a double, so errors do not pile up.
template <class... OnUse>
float total(target, const float* from, std::size_t count) {
  constexpr std::size_t stretch = 64 * float_lanes;
  const std::size_t whole = count - count % float_lanes;
  double sum = std::accumulate(from + whole, from + count, 0.0);
  for (std::size_t first = 0; first < whole; first += stretch) {
    float_vector sums = hn::Zero(floats);
    for (std::size_t i = first; i < std::min(first + stretch, whole); i += float_lanes) {
      sums = hn::Add(sums, hn::LoadU(floats, from + i));
    }
    sum += hn::GetLane(hn::SumOfLanes(floats, sums));
  }
  return static_cast<float>(sum);
}
