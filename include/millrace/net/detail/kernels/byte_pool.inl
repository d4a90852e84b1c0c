// 8-bit MaxPool, separably: down the columns into padded rows, then along those rows.

template <class... OnUse>
class byte_pooler {
 public:
  /// `rows` has the geometry's `scratch_floats()`. Loads may run two vectors past the last.
  byte_pooler(const pool_geometry& sizes, std::uint8_t flip, const std::uint8_t* input,
              std::uint8_t* rows)
      : sizes_{sizes},
        input_{input},
        rows_{rows},
        pitch_{sizes.pitch + 4 * widest_vector},
        flip_{hn::Set(octets, flip)} {
    std::fill_n(rows_, sizes.strip_rows * pitch_ + 2 * byte_lanes, std::uint8_t{0});
  }

  /// Stores whole vectors, which may spill up to `end`, so call this on strips in order.
  void pool(std::size_t plane, index_range strip, std::uint8_t* to, const std::uint8_t* end) const {
    for (std::size_t i = 0; i < strip.count; ++i)
      fold_down(plane, sizes_.rows_under(strip.first + i), rows_ + i * pitch_ + sizes_.x.before);
    const std::size_t width = sizes_.out.width;
    const std::size_t stride = sizes_.x.stride;
    // For strides over 2, pool at stride 1 and keep every `stride`th result.
    const std::size_t each = stride <= 2 ? byte_lanes : ceil_div(byte_lanes, stride);
    for (std::size_t i = 0; i < strip.count; ++i, to += width) {
      for (std::size_t x = 0; x < width; x += each) {
        const byte_vector largest = fold_across(rows_ + i * pitch_ + x * stride);
        if (stride <= 2 && static_cast<std::size_t>(end - to) >= x + byte_lanes) {
          hn::StoreU(largest, octets, to + x);
          continue;
        }
        std::array<std::uint8_t, byte_lanes> lanes;
        hn::StoreU(largest, octets, lanes.data());
        for (std::size_t k = 0; k < std::min(each, width - x); ++k)
          to[x + k] = lanes[stride <= 2 ? k : k * stride];
      }
    }
  }

 private:
  void fold_down(std::size_t plane, index_range rows, std::uint8_t* to) const {
    const std::size_t width = sizes_.in.width;
    const std::size_t size = sizes_.in.size();
    const std::size_t step = sizes_.y.dilation * width;
    const std::size_t first = plane * sizes_.in.plane() + rows.first * width;
    for (std::size_t x = 0; x < width; x += byte_lanes) {
      byte_vector largest = hn::Zero(octets);
      for (std::size_t left = rows.count, at = first + x; left > 0; --left, at += step) {
        std::array<std::uint8_t, byte_lanes> last;
        const bool is_whole = at + byte_lanes <= size;
        if (!is_whole)
          std::fill(std::copy(input_ + at, input_ + size, last.begin()), last.end(), 0);
        largest = hn::Max(largest,
                          hn::Xor(hn::LoadU(octets, is_whole ? input_ + at : last.data()), flip_));
      }
      hn::StoreU(largest, octets, to + x);
    }
    hn::StoreU(hn::Zero(octets), octets, to + width);
  }

  [[nodiscard]] HWY_INLINE byte_vector fold_across(const std::uint8_t* from) const {
    const window_axis& axis = sizes_.x;
    byte_vector low = hn::Zero(octets);
    byte_vector high = low;
    for (std::size_t tap = 0; tap < axis.taps; ++tap, from += axis.dilation) {
      low = hn::Max(low, hn::LoadU(octets, from));
      high = hn::Max(high, hn::LoadU(octets, from + byte_lanes));
    }
    return hn::Xor(axis.stride == 2 ? hn::ConcatEven(octets, high, low) : low, flip_);
  }

  const pool_geometry& sizes_;
  const std::uint8_t* input_;
  std::uint8_t* rows_;
  std::size_t pitch_;
  byte_vector flip_;
};

/// `strips` is a range of the strips of all planes, in NCHW order.
template <class... OnUse>
void pool_byte_strips(target, const pool_geometry& sizes, std::uint8_t flip,
                      const std::uint8_t* input, std::uint8_t* output, index_range strips,
                      float* scratch) {
  const auto rows_of = [&](std::size_t strip) {
    return even_part(sizes.out.height, sizes.strips, strip % sizes.strips);
  };
  const auto start_of = [&](std::size_t strip) {
    return output + strip / sizes.strips * sizes.out.plane() +
           rows_of(strip).first * sizes.out.width;
  };
  const byte_pooler<OnUse...> worker{sizes, flip, input, reinterpret_cast<std::uint8_t*>(scratch)};
  const std::uint8_t* const end = start_of(strips.end());
  for (std::size_t strip = strips.first; strip < strips.end(); ++strip)
    worker.pool(strip / sizes.strips, rows_of(strip), start_of(strip), end);
}

/// The 8-bit counterpart of `pool_nhwc_rows`. Needs at least 16 channels.
template <class... OnUse>
void pool_nhwc_byte_rows(target, const pool_geometry& sizes, std::uint8_t flip,
                         const std::uint8_t* input, std::uint8_t* output, index_range rows,
                         float* scratch) {
  const auto pool = [flip](const std::uint8_t* from, std::size_t step, std::size_t count,
                           std::size_t length, std::uint8_t* to, float /*share*/) {
    // The last vector overlaps the one before.
    const auto cover = [&](auto tag) {
      const auto sign_bit = hn::Set(tag, flip);
      for (std::size_t next = 0; next < length; next += hn::Lanes(tag)) {
        const std::size_t x = std::min(next, length - hn::Lanes(tag));
        auto largest = hn::Zero(tag);
        for (std::size_t run = 0; run < count; ++run)
          largest = hn::Max(largest, hn::Xor(hn::LoadU(tag, from + run * step + x), sign_bit));
        hn::StoreU(hn::Xor(largest, sign_bit), tag, to + x);
      }
    };
    length >= byte_lanes ? cover(octets) : cover(hn::FixedTag<std::uint8_t, 16>{});
  };
  pool_nhwc_rows_with(pool, sizes, input, output, rows, reinterpret_cast<std::uint8_t*>(scratch));
}
