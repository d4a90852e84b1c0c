// Separable pooling: down the columns into padded rows, then along those rows.

template <bool Average>
inline constexpr float pool_neutral = Average ? 0 : -std::numeric_limits<float>::infinity();

template <bool Average, class Vector>
HWY_INLINE Vector pooled(Vector a, Vector b) {
  return Average ? hn::Add(a, b) : larger(b, a);
}

/// Pools `count` runs of `length` floats, `step` apart, into one. An average is the sum * `share`.
template <bool Average>
void pool_runs(const float* from, std::size_t step, std::size_t count, std::size_t length,
               float* to, float share = 1) {
  for_each_vector(1, length, [&](auto tag, std::size_t, std::size_t x) {
    auto value = hn::Set(tag, pool_neutral<Average>);
    for (std::size_t run = 0; run < count; ++run)
      value = pooled<Average>(value, hn::LoadU(tag, from + run * step + x));
    hn::StoreU(Average ? hn::Mul(value, hn::Set(tag, share)) : value, tag, to + x);
  });
}

template <bool Average>
class pooler {
 public:
  pooler(const pool_geometry& sizes, float* scratch)
      : sizes_{sizes}, rows_{scratch}, results_{scratch + sizes.strip_rows * sizes.pitch} {
    std::fill_n(rows_, sizes.strip_rows * sizes.pitch, pool_neutral<Average>);
  }

  void pool(const float* input, float* output, index_range strip) const {
    // A whole strip per pass: reloading a row just stored, at an offset, defeats store forwarding.
    for (std::size_t i = 0; i < strip.count; ++i) {
      const index_range rows = sizes_.rows_under(strip.first + i);
      pool_runs<Average>(input + rows.first * sizes_.in.width, sizes_.y.dilation * sizes_.in.width,
                         rows.count, sizes_.in.width, rows_ + i * sizes_.pitch + sizes_.x.before);
    }
    switch (sizes_.x.stride) {
      case 1: fold_across<1>(strip.count); break;
      case 2: fold_across<2>(strip.count); break;
      default: fold_across<0>(strip.count); break;
    }
    const std::size_t width = sizes_.out.width;
    const std::size_t pitch = sizes_.result_pitch;
    const float* row_shares = sizes_.row_shares.data() + strip.first;
    const float* column_shares = sizes_.column_shares.data();
    const float* results = results_;
    float* to = output + strip.first * width;
    for_each_vector(strip.count, width, [&](auto tag, std::size_t y, std::size_t x) {
      auto value = hn::LoadU(tag, results + y * pitch + x);
      if constexpr (Average) {
        value =
            hn::Mul(value, hn::Mul(hn::Set(tag, row_shares[y]), hn::LoadU(tag, column_shares + x)));
      }
      hn::StoreU(value, tag, to + y * width + x);
    });
  }

 private:
  template <std::size_t Stride>
  void fold_across(std::size_t rows) const {
    const window_axis axis = sizes_.x;
    const std::size_t width = sizes_.out.width;
    for (std::size_t y = 0; y < rows; ++y) {
      const float* row = rows_ + y * sizes_.pitch;
      float* to = results_ + y * sizes_.result_pitch;
      for (std::size_t x = 0; x < width; x += float_lanes) {
        const float* from = row + x * axis.stride;
        float_vector value = load_strided<Stride>(from, axis.stride);
        for (std::size_t tap = 1; tap < axis.taps; ++tap) {
          value =
              pooled<Average>(value, load_strided<Stride>(from + tap * axis.dilation, axis.stride));
        }
        hn::Store(value, floats, to + x);
      }
    }
  }

  const pool_geometry& sizes_;
  float* rows_;
  float* results_;
};

/// `strips` is a range of the strips of all planes. `scratch` holds `sizes.scratch_floats()`.
template <class... OnUse>
void pool_strips(target, const pool_geometry& sizes, const float* input, float* output,
                 index_range strips, float* scratch) {
  const auto run = [&](const auto& worker) {
    for (std::size_t strip = strips.first; strip < strips.end(); ++strip) {
      const std::size_t plane = strip / sizes.strips;
      worker.pool(input + plane * sizes.in.plane(), output + plane * sizes.out.plane(),
                  even_part(sizes.out.height, sizes.strips, strip % sizes.strips));
    }
  };
  if (sizes.average) {
    run(pooler<true>{sizes, scratch});
  } else {
    run(pooler<false>{sizes, scratch});
  }
}

/// Pools `rows` of an NHWC output, numbered through the batch. `scratch` holds one input row, and
/// `pool` has the signature of `pool_runs`.
template <class Element, class Pool>
HWY_INLINE void pool_nhwc_rows_with(const Pool& pool, const pool_geometry& sizes,
                                    const Element* input, Element* output, index_range rows,
                                    Element* scratch) {
  const std::size_t channels = sizes.in.channels;
  const std::size_t row_size = sizes.in.width * channels;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const std::size_t y = row % sizes.out.height;
    const index_range down = sizes.rows_under(y);
    pool(input + (row / sizes.out.height * sizes.in.height + down.first) * row_size,
         sizes.y.dilation * row_size, down.count, row_size, scratch, sizes.row_shares[y]);
    for (std::size_t x = 0; x < sizes.out.width; ++x) {
      const index_range across = sizes.x.inputs_under(x, sizes.in.width);
      pool(scratch + across.first * channels, sizes.x.dilation * channels, across.count, channels,
           output + (row * sizes.out.width + x) * channels, sizes.column_shares[x]);
    }
  }
}

template <class... OnUse>
void pool_nhwc_rows(target, const pool_geometry& sizes, const float* input, float* output,
                    index_range rows, float* scratch) {
  pool_nhwc_rows_with(sizes.average ? pool_runs<true> : pool_runs<false>, sizes, input, output,
                      rows, scratch);
}
