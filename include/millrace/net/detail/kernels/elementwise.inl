// Each `formula`, over blocks of floats.

/// Accurate to 2e-7.
HWY_INLINE float_vector arctangent(float_vector x) {
  // The angle is taken from the nearest multiple of pi / 4, where Taylor's series converges fast.
  constexpr float quarter = std::numbers::pi_v<float> / 4;
  const auto size = hn::Abs(x);
  const auto is_small = hn::Lt(size, all(std::numbers::sqrt2_v<float> - 1));
  const auto is_large = hn::Gt(size, all(std::numbers::sqrt2_v<float> + 1));
  const auto pick = [&](float_vector small, float_vector middle, float_vector large) {
    return hn::IfThenElse(is_small, small, hn::IfThenElse(is_large, large, middle));
  };
  const auto t = hn::Div(pick(size, hn::Sub(size, all(1)), all(-1)),
                         pick(all(1), hn::Add(size, all(1)), size));
  const auto series = polynomial(hn::Mul(t, t), -1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9,
                                 -1.0F / 7, 1.0F / 5, -1.0F / 3, 1.0F);
  return hn::CopySign(hn::MulAdd(t, series, pick(all(0), all(quarter), all(2 * quarter))), x);
}

template <formula Kind>
HWY_INLINE float_vector activated(float_vector x, [[maybe_unused]] float_vector y,
                                  [[maybe_unused]] float_vector z) {
  using enum formula;
  if constexpr (Kind == clamp) {
    x = hn::IfThenElse(hn::Lt(x, y), y, x);
    return hn::IfThenElse(hn::Gt(x, z), z, x);
  }
  if constexpr (Kind == leaky_relu) return hn::IfThenElse(hn::Lt(x, all(0)), hn::Mul(x, y), x);
  if constexpr (Kind == hard_sigmoid) return clamped(floats, hn::MulAdd(x, y, z), 0, 1);
  if constexpr (Kind == hard_swish) return hn::Mul(x, clamped(floats, hn::MulAdd(x, y, z), 0, 1));
  if constexpr (Kind == sigmoid) return gated(all(1), x);
  if constexpr (Kind == swish) return gated(x, hn::Mul(x, y));
  if constexpr (Kind == gelu) {
    const auto tail = erf_complement(hn::Mul(hn::Abs(x), all(0.70710678F)));
    return hn::Mul(
        x, hn::Add(all(0.5F), hn::CopySignToAbs(hn::NegMulAdd(tail, all(0.5F), all(0.5F)), x)));
  }
  if constexpr (Kind == gelu_tanh)
    return gated(x, hn::Mul(x, polynomial(hn::Mul(x, x), 0.0713548163F, 1.59576912F)));
  if constexpr (Kind == elu) {
    return hn::Mul(z, hn::IfThenElse(hn::Lt(x, all(0)), hn::Mul(y, hn::Sub(decay(x), all(1))), x));
  }
  if constexpr (Kind == softplus) {
    const auto small = decay(hn::Neg(hn::Abs(x)));
    return hn::Add(larger(x, all(0)), log_of_ratio(hn::Div(small, hn::Add(small, all(2)))));
  }
  if constexpr (Kind == mish) {
    const auto power = exponential(clamped(floats, x, -80, 20));
    const auto grown = hn::Mul(power, hn::Add(power, all(2)));
    return hn::Mul(x, hn::Div(grown, hn::Add(grown, all(2))));
  }
  if constexpr (Kind == tanh) return hyperbolic_tangent(x);
  if constexpr (Kind == erf) return hn::CopySign(hn::Sub(all(1), erf_complement(hn::Abs(x))), x);
  if constexpr (Kind == exp) {  // In two halves, so that it can overflow and underflow.
    const auto root = exponential(hn::Mul(clamped(floats, x, -120, 120), all(0.5F)));
    return hn::Mul(root, root);
  }
  if constexpr (Kind == log) return logarithm(x);
  if constexpr (Kind == sqrt) return hn::Sqrt(x);
  if constexpr (Kind == sin || Kind == cos) return wave<Kind == sin>(x);
  if constexpr (Kind == atan) return arctangent(x);
  if constexpr (Kind == abs) return hn::Abs(x);
  if constexpr (Kind == sign)
    return hn::IfThenElse(hn::Gt(hn::Abs(x), all(0)), hn::CopySign(all(1), x), x);
  if constexpr (Kind == floor) return hn::Floor(x);
  if constexpr (Kind == ceil) return hn::Ceil(x);
  if constexpr (Kind == round) return hn::Round(x);
  if constexpr (Kind == narrow)
    return hn::IfThenElse(hn::Eq(y, all(0)), rounded_to_float16(x), rounded_to_bfloat16(x));
  return x;
}

template <formula Kind>
HWY_INLINE float_vector evaluated(float_vector x, float_vector y, float_vector z) {
  using enum formula;
  if constexpr (Kind == add) return hn::Add(x, y);
  if constexpr (Kind == subtract) return hn::Sub(x, y);
  if constexpr (Kind == multiply) return hn::Mul(x, y);
  if constexpr (Kind == divide) return hn::Div(x, y);
  if constexpr (Kind == power) {
    if (hn::AllTrue(floats, hn::Eq(y, all(2)))) return hn::Mul(x, x);
    if (hn::AllTrue(floats, hn::Eq(y, all(3)))) return hn::Mul(x, hn::Mul(x, x));
    if (hn::AllTrue(floats, hn::Eq(y, all(0.5F)))) return hn::Sqrt(x);
    return by_lanes([](float a, float b) { return std::pow(a, b); }, x, y);
  }
  if constexpr (Kind == remainder || Kind == modulo) {
    const auto left = by_lanes([](float a, float b) { return std::fmod(a, b); }, x, y);
    return Kind == remainder
               ? left
               : hn::IfThenElse(hn::Lt(hn::Mul(left, y), all(0)), hn::Add(left, y), left);
  }
  if constexpr (Kind == minimum) return smaller(x, y);
  if constexpr (Kind == maximum) return larger(x, y);
  if constexpr (Kind == multiply_add) return hn::MulAdd(x, y, z);
  if constexpr (Kind == equal) return hn::IfThenElseZero(hn::Eq(x, y), all(1));
  if constexpr (Kind == not_equal) return hn::IfThenZeroElse(hn::Eq(x, y), all(1));
  if constexpr (Kind == less) return hn::IfThenElseZero(hn::Lt(x, y), all(1));
  if constexpr (Kind == less_or_equal) return hn::IfThenElseZero(hn::Le(x, y), all(1));
  if constexpr (Kind == select) return hn::IfThenElse(hn::Eq(x, all(0)), z, y);
  if constexpr (Kind == index_if_equal) {
    return hn::IfThenElse(hn::Or(hn::Eq(x, y), hn::IsNaN(x)), z, all(activation::infinity));
  }
  return activated<Kind>(x, y, z);
}

/// A row of at least one vector. Each input either advances with the output, or is broadcast.
struct vector_row {
  std::array<const float*, 3> in;
  std::array<std::size_t, 3> moves;  ///< Index masks: all ones to advance, 0 to broadcast.
  float* out;
  std::size_t count;
};

/// The output may alias an input, so the overlapping last vector is computed first.
template <formula Kind>
void map_row(const vector_row& row) {
  const auto [in, moves, out, count] = row;
  const auto at = [&, &in = in, &moves = moves ](std::size_t i) __attribute__((always_inline)) {
    return evaluated<Kind>(hn::LoadU(floats, in[0] + (i & moves[0])),
                           hn::LoadU(floats, in[1] + (i & moves[1])),
                           hn::LoadU(floats, in[2] + (i & moves[2])));
  };
  const float_vector last = at(count - float_lanes);
  for (std::size_t i = 0; i + float_lanes < count; i += float_lanes)
    hn::StoreU(at(i), floats, out + i);
  hn::StoreU(last, floats, out + count - float_lanes);
}

template <std::size_t... Kinds>
auto row_kernel(formula kind, std::index_sequence<Kinds...> /*all*/) {
  static constexpr std::array kernels{&map_row<static_cast<formula>(Kinds)>...};
  return kernels[static_cast<std::size_t>(kind)];
}

/// Gathers short or strided rows, several to a vector.
template <class... OnUse>
void map_gathered(void (*kernel)(const vector_row&), const element_block& block) {
  constexpr std::size_t most = 64;
  std::array<std::array<float, most>, 3> lanes{};
  std::array<float*, most> targets{};
  std::size_t filled = 0;
  const auto flush = [&] {
    kernel({{lanes[0].data(), lanes[1].data(), lanes[2].data()},
            {SIZE_MAX, SIZE_MAX, SIZE_MAX},
            lanes[0].data(),
            round_up(filled, float_lanes)});
    for (std::size_t i = 0; i < filled; ++i) *targets[i] = lanes[0][i];
    filled = 0;
  };
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(block.rows); ++row) {
    for (std::ptrdiff_t x = 0; x < static_cast<std::ptrdiff_t>(block.count); ++x) {
      for (std::size_t i = 0; i < 3; ++i) {
        lanes[i][filled] = static_cast<const float*>(
            block.in[i].first)[row * block.in[i].row_step + x * block.in[i].step];
      }
      targets[filled++] = static_cast<float*>(block.out) + row * block.out_row_step + x;
      if (filled == most) flush();
    }
  }
  if (filled != 0) flush();
}

template <class... OnUse>
void map_block(target, formula kind, const element_block& block) {
  const auto kernel = row_kernel(
      kind,
      std::make_index_sequence<static_cast<std::size_t>(formula::convert) + sizeof...(OnUse)>{});
  const auto has_gaps = [](const strided_rows& rows) { return rows.step != 0 && rows.step != 1; };
  if (block.count < float_lanes || std::any_of(block.in.begin(), block.in.end(), has_gaps))
    return map_gathered(kernel, block);
  alignas(cache_line) std::array<std::array<float, float_lanes>, 3> repeated;
  vector_row next{{}, {}, nullptr, block.count};
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(block.rows); ++row) {
    for (std::size_t i = 0; i < 3; ++i) {
      const strided_rows& from = block.in[i];
      if (row != 0 && from.row_step == 0) continue;
      const float* first = static_cast<const float*>(from.first) + row * from.row_step;
      if (from.step == 0) hn::Store(all(*first), floats, repeated[i].data());
      next.in[i] = from.step == 0 ? repeated[i].data() : first;
      next.moves[i] = from.step == 0 ? 0 : SIZE_MAX;
    }
    next.out = static_cast<float*>(block.out) + row * block.out_row_step;
    kernel(next);
  }
}
