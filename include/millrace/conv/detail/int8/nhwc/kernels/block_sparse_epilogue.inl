// The block-sparse kernel's epilogue. Its sums have pixels along the lanes, so it transposes them
// on their way to the channels-last output: as bytes where it can, since those are four times
// fewer.

/// The sums of one panel for one tile: a row for each channel, and rows are `pitch` apart.
struct tile_sums {
  const std::int32_t* sums;
  std::size_t pitch;
  index_range pixels;
  index_range channels;

  [[nodiscard]] const std::int32_t* at(std::size_t row, std::size_t pixel) const noexcept {
    return sums + row * pitch + pixel;
  }
};

class transposing_epilogue {
 public:
  explicit transposing_epilogue(const int8_call& call) : call_{call}, plain_{call} {}

  HWY_INLINE void apply(const tile_sums& block) const {
    plain_.is_one_pass ? through_bytes(block) : through_sums(block);
  }

  void finish(index_range pixels, index_range channels) const { plain_.finish(pixels, channels); }

 private:
  static constexpr std::size_t most_vectors = block_sparse_vectors(facts, true);
  /// For each vector of pixels, a vector of bytes for each quad.
  using byte_squares = std::array<std::array<std::uint8_t, float_lanes * byte_lanes>, most_vectors>;

  HWY_NOINLINE void through_sums(const tile_sums block) const {
    alignas(cache_line) std::array<std::int32_t, float_lanes * byte_lanes> by_pixel;
    if (block.channels.count < byte_lanes) by_pixel.fill(0);
    for (std::size_t first = 0; first < block.pixels.count; first += float_lanes) {
      for (std::size_t row = 0; row < block.channels.count; row += float_lanes) {
        transpose_lanes(
            [&](std::size_t i)
                __attribute__((always_inline)) { return hn::Load(ints, block.at(row + i, first)); },
            [&](std::size_t i, int_vector made) __attribute__((always_inline)) {
              hn::Store(made, ints, &by_pixel[i * byte_lanes + row]);
            });
      }
      plain_.apply({by_pixel.data(),
                    byte_lanes,
                    {block.pixels.first + first, std::min(float_lanes, block.pixels.count - first)},
                    block.channels});
    }
  }

  HWY_NOINLINE void through_bytes(const tile_sums block) const {
    alignas(cache_line) byte_squares squares;
    const bool adds = call_.residual != nullptr;
    if (adds) load_residual(block, squares);
    const sum_scaler<> scaler = plain_.scaler;
    const vector_quantizer<> quantizer = plain_.quantizer;
    for (std::size_t quad = 0; quad * quad_rows < block.channels.count; ++quad) {
      sum_scaler<>::lane_terms terms[quad_rows]{};
#pragma GCC unroll 4
      for (std::size_t row = 0; row < quad_rows; ++row) {
        const std::size_t channel =
            std::min(block.channels.first + quad * quad_rows + row, block.channels.end() - 1);
        terms[row] =
            scaler.terms_of([&](const float* all) { return hn::Set(floats, all[channel]); });
      }
      for (std::size_t first = 0; first < block.pixels.count; first += float_lanes) {
        std::uint8_t* const bytes = &squares[first / float_lanes][quad * byte_lanes];
        float_vector values[quad_rows];
        scaler(block.at(quad * quad_rows, first), block.pitch, terms, adds ? bytes : nullptr,
               values);
        hn::Store(transpose_in_blocks(quantizer.in_blocks(values)), octets, bytes);
      }
    }
    store(block, squares);
  }

  /// Leaves each quad's bytes row by row, as `sum_scaler` takes them.
  HWY_NOINLINE void load_residual(const tile_sums block, byte_squares& squares) const {
    const auto* const residual = static_cast<const std::uint8_t*>(call_.residual);
    for_each_square(
        block, [&](std::size_t square, std::size_t offset, std::size_t pitch, std::size_t pixels,
                   auto is_whole) __attribute__((always_inline)) {
          transpose_lanes(
              [&](std::size_t i) __attribute__((always_inline)) {
                if constexpr (is_whole)
                  return hn::BitCast(ints, hn::LoadU(octets, residual + offset + i * pitch));
                return load_first_bytes(residual + offset + std::min(i, pixels - 1) * pitch,
                                        block.channels.count);
              },
              [&](std::size_t quad, int_vector made) __attribute__((always_inline)) {
                hn::Store(after_pack(transpose_in_blocks(hn::BitCast(octets, made))), octets,
                          &squares[square][quad * byte_lanes]);
              });
        });
  }

  HWY_NOINLINE void store(const tile_sums block, const byte_squares& squares) const {
    auto* const output = static_cast<std::uint8_t*>(call_.output);
    const std::uint8_t* const table = call_.requant.table ? call_.requant.table->data() : nullptr;
    for_each_square(
        block, [&](std::size_t square, std::size_t offset, std::size_t pitch, std::size_t pixels,
                   auto is_whole) __attribute__((always_inline)) {
          alignas(cache_line) std::array<std::uint8_t, float_lanes * byte_lanes> staging;
          const bool is_direct = is_whole && table == nullptr;
          std::uint8_t* const to = is_direct ? output + offset : staging.data();
          const std::size_t step = is_direct ? pitch : byte_lanes;
          transpose_lanes(
              [&](std::size_t quad) __attribute__((always_inline)) {
                return hn::BitCast(ints, hn::Load(octets, &squares[square][quad * byte_lanes]));
              },
              [&](std::size_t i, int_vector made) __attribute__((always_inline)) {
                hn::StoreU(hn::BitCast(octets, made), octets, to + i * step);
              });
          for (std::size_t i = 0; i < pixels && !is_direct; ++i) {
            const byte_vector made = hn::Load(octets, &staging[i * byte_lanes]);
            store_first_bytes(table != nullptr ? table_lookup(table, made) : made,
                              block.channels.count, output + offset + i * pitch);
          }
        });
  }

  /// Calls `visit(index, offset in the output, pitch, pixels, is_whole)` for each vector of pixels.
  template <class Visit>
  HWY_INLINE void for_each_square(const tile_sums& block, const Visit& visit) const {
    const std::size_t pitch = call_.out.channels;
    for (std::size_t first = 0; first < block.pixels.count; first += float_lanes) {
      const std::size_t pixels = std::min(float_lanes, block.pixels.count - first);
      const std::size_t offset = (block.pixels.first + first) * pitch + block.channels.first;
      if (pixels == float_lanes && block.channels.count == byte_lanes) {
        visit(first / float_lanes, offset, pitch, pixels, std::true_type{});
      } else {
        visit(first / float_lanes, offset, pitch, pixels, std::false_type{});
      }
    }
  }

  const int8_call& call_;
  nhwc_int8_epilogue plain_;
};
