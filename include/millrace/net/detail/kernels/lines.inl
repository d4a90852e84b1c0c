// Reductions, softmax, standardisation and resampling along one axis.

/// Vector access to one contiguous line, or to a strided line in each lane.
class line {
 public:
  line(const float* first, const line_set& lines)
      : first_{first},
        along_{lines.inner == 1},
        step_{along_ ? float_lanes : lines.inner},
        vectors_{along_ ? lines.length / float_lanes : lines.length},
        rest_{along_ ? lines.length % float_lanes : 0} {}

  /// Reduces `term` of each element with `combine`. Every lane gets its line's result.
  template <class Term, class Combine>
  HWY_INLINE float_vector fold(float neutral, const Term& term, const Combine& combine) const {
    float_vector total = all(neutral);
    fold_into(total, {0, vectors_}, neutral, term, combine);
    if (!along_) return total;
    const auto tail = term(load_first(first_ + vectors_ * step_, rest_));
    total = combine(total, hn::IfThenElse(hn::FirstN(floats, rest_), tail, all(neutral)));
#pragma GCC unroll 4
    for (std::int32_t half = float_lanes / 2; half > 0; half /= 2) {
      const auto partners = hn::Xor(hn::Iota(ints, 0), hn::Set(ints, half));
      total = combine(total, hn::TableLookupLanes(total, hn::IndicesFromVec(floats, partners)));
    }
    return all(hn::GetLane(total));
  }

  template <class Term>
  [[nodiscard]] HWY_INLINE float_vector sum(const Term& term) const {
    return fold(0, term, [](float_vector a, float_vector b) { return hn::Add(a, b); });
  }

  template <class Function>
  HWY_INLINE void map(float* to, const Function& function) const {
    const std::size_t step = step_;
    const std::size_t end = vectors_ * step;
    const float* const from = first_;
    for (std::size_t at = 0; at != end; at += step)
      hn::StoreU(function(hn::LoadU(floats, from + at)), floats, to + at);
    if (rest_ != 0) store_first(function(load_first(from + end, rest_)), to + end, rest_);
  }

 private:
  /// Pairwise summation: a long range is halved, which bounds the rounding error.
  template <class Term, class Combine>
  void fold_into(float_vector& total, index_range part, float neutral, const Term& term,
                 const Combine& combine) const {
    float_vector even = all(neutral);
    float_vector odd = even;
    if (part.count > 128) {
      fold_into(even, {part.first, part.count / 2}, neutral, term, combine);
      fold_into(odd, {part.first + part.count / 2, part.count - part.count / 2}, neutral, term,
                combine);
      total = combine(even, odd);
      return;
    }
    float_vector sums[2]{even, odd};
    for (std::size_t i = part.first; i + 1 < part.end(); i += 2) {
      sums[0] = combine(sums[0], term(hn::LoadU(floats, first_ + i * step_)));
      sums[1] = combine(sums[1], term(hn::LoadU(floats, first_ + (i + 1) * step_)));
    }
    if (part.count % 2 != 0)
      sums[0] = combine(sums[0], term(hn::LoadU(floats, first_ + (part.end() - 1) * step_)));
    total = combine(sums[0], sums[1]);
  }

  const float* first_;
  bool along_;
  std::size_t step_;
  std::size_t vectors_;
  std::size_t rest_;
};

/// `number` is the scale factor for `sum`, or the epsilon for `standardize`.
template <class... OnUse>
void work_on_line(line_work work, float number, const line_set& lines, const float* from,
                  float* to) {
  const line values{from, lines};
  const auto itself = [](float_vector x) { return x; };
  const auto largest = [&] {
    return values.fold(-activation::infinity, itself,
                       [](float_vector a, float_vector b) { return larger(a, b); });
  };
  const auto give = [&](float_vector result) {
    store_first(result, to, lines.inner == 1 ? 1 : float_lanes);
  };
  switch (work) {
    case line_work::sum: return give(hn::Mul(values.sum(itself), all(number)));
    case line_work::product:
      return give(
          values.fold(1, itself, [](float_vector a, float_vector b) { return hn::Mul(a, b); }));
    case line_work::minimum:
      return give(values.fold(activation::infinity, itself,
                              [](float_vector a, float_vector b) { return smaller(a, b); }));
    case line_work::maximum: return give(largest());
    case line_work::softmax:
    case line_work::log_softmax: {
      const float_vector peak = largest();
      values.map(to, [&](float_vector x) { return decay(hn::Sub(x, peak)); });
      const line powers{to, lines};
      const float_vector total = powers.sum(itself);
      const float_vector scale =
          work == line_work::softmax ? hn::Div(all(1), total) : logarithm(total);
      if (work == line_work::softmax)
        return powers.map(to, [&](float_vector x) { return hn::Mul(x, scale); });
      return values.map(to, [&](float_vector x) { return hn::Sub(hn::Sub(x, peak), scale); });
    }
    case line_work::standardize: {
      const float_vector count = all(static_cast<float>(lines.length));
      const float_vector mean = hn::Div(values.sum(itself), count);
      const float_vector squares =
          values.sum([&](float_vector x) { return hn::Mul(hn::Sub(x, mean), hn::Sub(x, mean)); });
      const float_vector scale =
          hn::Div(all(1), hn::Sqrt(hn::Add(hn::Div(squares, count), all(number))));
      return values.map(to, [&](float_vector x) { return hn::Mul(hn::Sub(x, mean), scale); });
    }
  }
}

/// Softmax of contiguous lines of a few hundred values, as in attention. Each pass is over `Lines`
/// of them at once, which hides the wait for a line's maximum and its sum.
template <std::size_t Lines>
void softmax_of_short_lines(const float* from, std::size_t length, float* to) {
  const std::size_t last = length - float_lanes;  // The last vector overlaps the one before.
  const auto for_each_line = [](const auto& visit) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Lines; ++i) visit(i);
  };
  float_vector peaks[Lines];
  float_vector tails[Lines];
  float_vector totals[Lines];
  // A NaN that Max drops still reaches the sum.
  for_each_line([&](std::size_t i) __attribute__((always_inline)) {
    peaks[i] = tails[i] = hn::LoadU(floats, from + i * length + last);
  });
  std::size_t whole = 0;
  for (; whole < last; whole += float_lanes) {
    for_each_line([&](std::size_t i) __attribute__((always_inline)) {
      peaks[i] = hn::Max(peaks[i], hn::LoadU(floats, from + i * length + whole));
    });
  }
  for_each_line([&](std::size_t i) __attribute__((always_inline)) {
    peaks[i] = hn::MaxOfLanes(floats, peaks[i]);
    tails[i] = decay(hn::Sub(tails[i], peaks[i]));
    totals[i] = hn::IfThenZeroElse(hn::FirstN(floats, whole - last), tails[i]);
  });
  for (std::size_t at = 0; at < whole; at += float_lanes) {
    for_each_line([&](std::size_t i) __attribute__((always_inline)) {
      const float_vector power =
          decay(hn::Sub(hn::LoadU(floats, from + i * length + at), peaks[i]));
      hn::StoreU(power, floats, to + i * length + at);
      totals[i] = hn::Add(totals[i], power);
    });
  }
  for_each_line([&](std::size_t i) __attribute__((always_inline)) {
    totals[i] = hn::Div(all(1), hn::SumOfLanes(floats, totals[i]));
  });
  for (std::size_t at = 0; at < whole; at += float_lanes) {
    for_each_line([&](std::size_t i) __attribute__((always_inline)) {
      float* const place = to + i * length + at;
      hn::StoreU(hn::Mul(hn::LoadU(floats, place), totals[i]), floats, place);
    });
  }
  for_each_line([&](std::size_t i) __attribute__((always_inline)) {
    hn::StoreU(hn::Mul(tails[i], totals[i]), floats, to + i * length + last);
  });
}

/// `to` must not alias `from`, since the last vector of a strip may overlap the one before.
template <class... OnUse>
void work_on_lines(target, line_work work, float number, const line_set& lines, index_range strips,
                   const float* from, float* to) {
  if (work == line_work::softmax && lines.inner == 1 && lines.length >= float_lanes &&
      lines.length <= 2048) {
    for (std::size_t strip = strips.first; strip < strips.end();) {
      const std::size_t at = strip * lines.length;
      const bool has_four = strip + 4 <= strips.end();
      (has_four ? softmax_of_short_lines<4> : softmax_of_short_lines<1>)(from + at, lines.length,
                                                                         to + at);
      strip += has_four ? 4 : 1;
    }
    return;
  }
  const std::size_t new_length = work <= line_work::maximum ? 1 : lines.length;
  const std::size_t across = lines.strips_across();
  for (std::size_t strip = strips.first; strip < strips.end(); ++strip) {
    const std::size_t first = strip % across * widest_vector;
    const std::size_t end = strip % across + 1 == across ? lines.inner : first + widest_vector;
    const std::size_t slab = strip / across * lines.inner;
    for (std::size_t x = first; x < end; x += float_lanes) {
      const std::size_t at = lines.inner == 1 ? 0 : std::min(x, end - float_lanes);
      work_on_line(work, number, lines, from + slab * lines.length + at,
                   to + slab * new_length + at);
    }
  }
}

/// `part` is a range of the filter's `pieces`.
template <class... OnUse>
void filter_lines(target, const axis_filter& filter, const line_set& lines, index_range part,
                  const float* from, float* to) {
  for (std::size_t item = part.first; item < part.end() && lines.inner == 1; ++item) {
    for (std::size_t j = 0; j < filter.length; j += float_lanes) {
      float_vector sum = hn::LoadU(floats, &filter.constants[j]);
      for (std::size_t at = j; at < filter.indices.size(); at += filter.pitch) {
        const auto old = hn::GatherIndex(floats, from + item * lines.length,
                                         hn::LoadU(ints, &filter.indices[at]));
        sum = hn::MulAdd(old, hn::LoadU(floats, &filter.weights[at]), sum);
      }
      float* const out = to + item * filter.length + j;
      j + float_lanes <= filter.length ? hn::StoreU(sum, floats, out)
                                       : store_first(sum, out, filter.length - j);
    }
  }
  for (std::size_t item = part.first; item < part.end() && lines.inner != 1; ++item) {
    const std::size_t j = item % filter.length;
    const float* const slab = from + item / filter.length * lines.length * lines.inner;
    const auto make = [&](auto tag, std::size_t column) {
      auto sum = hn::Set(tag, filter.constants[j]);
      for (std::size_t at = j; at < filter.indices.size(); at += filter.pitch) {
        const float* row = slab + static_cast<std::size_t>(filter.indices[at]) * lines.inner;
        sum = hn::MulAdd(hn::LoadU(tag, row + column), hn::Set(tag, filter.weights[at]), sum);
      }
      hn::StoreU(sum, tag, to + item * lines.inner + column);
    };
    if (lines.inner < float_lanes) {
      for (std::size_t x = 0; x < lines.inner; ++x) make(hn::CappedTag<float, 1>{}, x);
    } else {
      for (std::size_t x = 0; x < lines.inner; x += float_lanes)
        make(floats, std::min(x, lines.inner - float_lanes));
    }
  }
}
