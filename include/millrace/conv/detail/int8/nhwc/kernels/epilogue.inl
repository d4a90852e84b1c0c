// The int8 epilogue for a channels-last output. Channels lie along the lanes, so a panel's scales
// and biases stay in registers.

/// The sums of one panel: a row of `byte_lanes` for each pixel, and rows are `pitch` apart.
struct pixel_sums {
  std::int32_t* sums;
  std::size_t pitch;
  index_range pixels;
  index_range channels;
};

class nhwc_int8_epilogue : public epilogue_steps<> {
 public:
  using epilogue_steps::epilogue_steps;

  /// May overwrite the sums. A float32 output is complete only after `finish`.
  HWY_NOINLINE void apply(const pixel_sums& block) const {
    if (block.channels.count == byte_lanes) return apply_to<4, true>(block);
    block.channels.count > 2 * float_lanes ? apply_to<4, false>(block) : apply_to<2, false>(block);
  }

  /// Rewrites a float32 output for all of a task's panels at once, since long runs are faster.
  void finish(index_range pixels, index_range channels) const {
    if (call.requant.output || !call.last_step.rewrite) return;
    float* const first = static_cast<float*>(call.output) + offset_of(pixels, channels);
    (*call.last_step.rewrite)({first, {0, pixels.count}, channels.count, call.out.channels});
  }

 private:
  [[nodiscard]] std::size_t offset_of(index_range pixels, index_range channels) const noexcept {
    return pixels.first * call.out.channels + channels.first;
  }

  /// The channels are within `Vectors`, and fill them if `IsWhole`.
  template <std::size_t Vectors, bool IsWhole>
  HWY_INLINE void apply_to(const pixel_sums& block) const {
    if (is_one_pass) return to_bytes<Vectors, IsWhole, true>(block);
    if (!call.requant.output) {
      return to_floats<Vectors, IsWhole>(
          block, static_cast<float*>(call.output) + offset_of(block.pixels, block.channels),
          call.out.channels);
    }
    auto* const values = reinterpret_cast<float*>(block.sums);
    to_floats<Vectors, IsWhole>(block, values, block.pitch);
    if (const activation& last_step = call.last_step; last_step.rewrite) {
      const std::size_t count = last_step.rewrites_anything
                                    ? round_up(block.channels.count, float_lanes)
                                    : block.channels.count;
      (*last_step.rewrite)({values, {0, block.pixels.count}, count, block.pitch});
    }
    to_bytes<Vectors, IsWhole, false>(block);
  }

  /// Loads and stores one pixel's values in a panel, and touches no others.
  template <bool IsWhole>
  struct pixel_access {
    std::size_t channels;

    [[nodiscard]] HWY_INLINE std::size_t lanes_in(std::size_t vector) const {
      return std::min(channels - std::min(channels, vector * float_lanes), float_lanes);
    }

    [[nodiscard]] HWY_INLINE float_vector load(const float* first, std::size_t vector) const {
      if (IsWhole || lanes_in(vector) == float_lanes)
        return hn::LoadU(floats, first + vector * float_lanes);
      if (lanes_in(vector) == 0) return hn::Zero(floats);
      return hn::BitCast(
          floats,
          load_first_bytes(reinterpret_cast<const std::uint8_t*>(first + vector * float_lanes),
                           lanes_in(vector) * sizeof(float)));
    }

    HWY_INLINE void store(float_vector values, float* first, std::size_t vector) const {
      if (IsWhole || lanes_in(vector) == float_lanes)
        return hn::StoreU(values, floats, first + vector * float_lanes);
      if (lanes_in(vector) == 0) return;
      store_first_bytes(hn::BitCast(octets, values), lanes_in(vector) * sizeof(float),
                        reinterpret_cast<std::uint8_t*>(first + vector * float_lanes));
    }

    /// A whole vector of bytes that starts with the pixel's: `first` itself, or else `copy`.
    HWY_INLINE const std::uint8_t* padded(const std::uint8_t* first, std::uint8_t* copy) const {
      if constexpr (IsWhole) return first;
      hn::Store(hn::BitCast(octets, load_first_bytes(first, channels)), octets, copy);
      return copy;
    }
  };

  /// Calls `use(offset in the output, values)` for each pixel, with its scaled sums.
  template <std::size_t Vectors, bool IsWhole, class Use>
  HWY_INLINE void scale(const pixel_sums block, const Use& use) const {
    const sum_scaler<> in_registers = scaler;
    const pixel_access<IsWhole> access{block.channels.count};
    sum_scaler<>::lane_terms terms[Vectors]{};
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      terms[v] = in_registers.terms_of([&](const float* all) __attribute__((always_inline)) {
        return access.load(all + block.channels.first, v);
      });
    }
    const std::uint8_t* const addend = residual;
    const std::size_t step = call.out.channels;
    std::size_t offset = offset_of(block.pixels, block.channels);
    const std::int32_t* sums = block.sums;
    for (std::size_t left = block.pixels.count; left > 0;
         --left, offset += step, sums += block.pitch) {
      alignas(cache_line) std::array<std::uint8_t, byte_lanes> copy;
      if (addend != nullptr) prefetch_ahead<0>(addend + offset, step);
      float_vector values[Vectors];
      in_registers(sums, float_lanes, terms,
                   addend != nullptr ? access.padded(addend + offset, copy.data()) : nullptr,
                   values);
      use(offset, values);
    }
  }

  /// Fetches the same channels for the next block of pixels, which are `step` bytes apart.
  template <int Writes>
  static HWY_INLINE void prefetch_ahead(const void* place, std::size_t step) {
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(place) +
                                                  row_block * step + byte_lanes - 1),
                       Writes, 2);
  }

  /// Adds any float32 residual and clamps, as it writes rows that are `pitch` apart.
  template <std::size_t Vectors, bool IsWhole>
  HWY_NOINLINE void to_floats(const pixel_sums block, float* to, std::size_t pitch) const {
    const pixel_access<IsWhole> access{block.channels.count};
    const float* const addend = float_residual;
    const bool clamps = call.last_step.clamps();
    const float low = call.last_step.low;
    const float high = call.last_step.high;
    scale<Vectors, IsWhole>(
        block, [&](std::size_t offset,
                   float_vector(&values)[Vectors]) __attribute__((always_inline)) {
#pragma GCC unroll 4
          for (std::size_t v = 0; v < Vectors; ++v) {
            if (addend != nullptr) values[v] = hn::Add(values[v], access.load(addend + offset, v));
            access.store(clamps ? clamped(floats, values[v], low, high) : values[v], to, v);
          }
          to += pitch;
        });
  }

  /// Quantises int32 sums if `FromSums`, and otherwise the floats that have replaced them.
  template <std::size_t Vectors, bool IsWhole, bool FromSums>
  HWY_NOINLINE void to_bytes(const pixel_sums block) const {
    const vector_quantizer<> in_registers = quantizer;
    const std::uint8_t* const table = call.requant.table ? call.requant.table->data() : nullptr;
    auto* const output = static_cast<std::uint8_t*>(call.output);
    const std::size_t step = call.out.channels;
    const auto store = [&](std::size_t offset, float_vector(&values)[Vectors])
        __attribute__((always_inline)) {
      prefetch_ahead<1>(output + offset, step);
      byte_vector made =
          in_registers({values[0], values[1], values[2 % Vectors], values[3 % Vectors]});
      if (table != nullptr) made = table_lookup(table, made);
      IsWhole ? hn::StoreU(made, octets, output + offset)
              : store_first_bytes(made, block.channels.count, output + offset);
    };
    if constexpr (FromSums) {
      scale<Vectors, IsWhole>(block, store);
    } else {
      const float_vector inverse_scale = hn::Set(floats, 1 / call.requant.output->scale);
      const std::size_t first = offset_of(block.pixels, block.channels);
      for (std::size_t pixel = 0; pixel < block.pixels.count; ++pixel) {
        const auto* const row = reinterpret_cast<const float*>(block.sums + pixel * block.pitch);
        float_vector values[Vectors];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v)
          values[v] = hn::Mul(hn::Load(floats, row + v * float_lanes), inverse_scale);
        store(first + pixel * step, values);
      }
    }
  }
};
