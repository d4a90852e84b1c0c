// The epilogue: adds the residual to finished sums, applies the activation, and stores them.

/// A copy of the epilogue's arguments, which the compiler can keep in registers across stores.
class outlet {
 public:
  outlet(const conv_buffers& buffers, const activation& last_step, bool streams = false) noexcept
      : output_{buffers.output},
        residual_{buffers.residual},
        low_{last_step.low},
        high_{last_step.high},
        clamps_{last_step.clamps()},
        streams_{streams} {}
  explicit outlet(const conv_call& call) noexcept : outlet{call, call.last_step, call.streams} {}

  template <std::size_t Vectors>
  HWY_INLINE void deliver(float_vector (&sums)[Vectors], std::size_t offset) const {
    if (residual_ != nullptr) {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = hn::Add(sums[v], hn::LoadU(floats, residual_ + offset + v * float_lanes));
      }
    }
    if (clamps_) {
#pragma GCC unroll 16
      for (float_vector& sum : sums) sum = clamped(floats, sum, low_, high_);
    }
    float* const to = output_ + offset;
    if (facts.is_wide() && streams_) {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) hn::Stream(sums[v], floats, to + v * float_lanes);
    } else {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Vectors; ++v) hn::StoreU(sums[v], floats, to + v * float_lanes);
    }
  }

  /// Delivers the lanes of `sum` that are in `mask`.
  HWY_INLINE void deliver(float_vector sum, float_mask mask, std::size_t offset) const {
    if (residual_ != nullptr) sum = hn::Add(sum, hn::MaskedLoad(mask, floats, residual_ + offset));
    if (clamps_) sum = clamped(floats, sum, low_, high_);
    hn::BlendedStore(sum, mask, floats, output_ + offset);
  }

  /// Delivers the first `count` lanes of `sums`, which end in the last vector.
  template <std::size_t Vectors>
  HWY_INLINE void deliver_first(float_vector (&sums)[Vectors], std::size_t count,
                                std::size_t offset) const {
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v) {
      const std::size_t lanes = v + 1 < Vectors ? float_lanes : count - v * float_lanes;
      deliver(sums[v], hn::FirstN(floats, lanes), offset + v * float_lanes);
    }
  }

  /// Delivers `rows` runs of `count` sums, `pitch` apart, to output rows `step` apart.
  HWY_INLINE void deliver(const float* sums, std::size_t rows, std::size_t count, std::size_t pitch,
                          std::size_t offset, std::size_t step) const {
    for_each_vector(rows, count, [&](auto tag, std::size_t row, std::size_t i) {
      auto sum = hn::LoadU(tag, sums + row * pitch + i);
      const std::size_t place = offset + row * step + i;
      if (residual_ != nullptr) sum = hn::Add(sum, hn::LoadU(tag, residual_ + place));
      hn::StoreU(clamped(tag, sum, low_, high_), tag, output_ + place);
    });
  }

  /// Prefetches the next tile's output and residual. Each channel is a separate stream, and there
  /// are too many for the hardware prefetcher.
  template <std::size_t Vectors>
  HWY_INLINE void prefetch(std::size_t offset) const {
    if (!facts.is_wide() || !streams_) prefetch_run<Vectors>(output_ + offset);
    if (residual_ != nullptr) prefetch_run<Vectors>(residual_ + offset);
  }

 private:
  float* output_;
  const float* residual_;
  float low_;
  float high_;
  bool clamps_;
  bool streams_;
};

inline void rewrite(const conv_call& call, std::size_t offset, std::size_t count,
                    index_range channels) {
  if (call.last_step.rewrite)
    (*call.last_step.rewrite)({call.output + offset, channels, count, call.out.plane()});
}

/// Delivers the sums of any tile from memory: a row of `pitch` floats for each of `channels`.
inline void deliver_tile(const conv_call& call, const tile& where, index_range channels,
                         const float* sums, std::size_t pitch) {
  const outlet out{call};
  for (std::size_t i = 0; i < where.images.count; ++i) {
    const std::size_t first = (where.images.first + i) * call.out.image() +
                              channels.first * call.out.plane() + where.pixels.first;
    out.deliver(sums + i * where.pixels.count, channels.count, where.pixels.count, pitch, first,
                call.out.plane());
    rewrite(call, first, where.pixels.count, channels);
  }
}
