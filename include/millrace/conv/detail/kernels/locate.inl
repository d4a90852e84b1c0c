// The input coordinates of each lane of a tile, and the masks for lanes that fall in padding.

inline constexpr hn::RebindToSigned<float_tag> ints;
inline constexpr hn::RebindToUnsigned<float_tag> naturals;
using natural_vector = hn::Vec<hn::RebindToUnsigned<float_tag>>;

/// Lanes of one vector whose inputs are evenly spaced in memory, so that one load fetches them.
/// A vector has several where it runs over the end of a row, unless the rows happen to join up.
struct vector_piece {
  std::ptrdiff_t offset;     ///< From the channel's start to lane 0's input for the first tap.
  std::uint32_t position;    ///< Of the vector in the tile, in pixels.
  std::uint32_t first_lane;  ///< It also fills later lanes, until the next piece overwrites them.
};

/// The input pixel under the first tap, for each lane of a tile of up to `Pitch` pixels, whose
/// vectors have `Lanes` of them.
template <std::size_t Pitch, std::size_t Lanes = float_lanes>
class tile_inputs {
 public:
  // One run along a row of the output at a time.
  tile_inputs(const call_geometry& call, const tile& where) {
    const auto stride = static_cast<std::ptrdiff_t>(call.x.stride);
    const auto steps = hn::Mul(hn::Iota(ints, 0), hn::Set(ints, static_cast<std::int32_t>(stride)));
    std::size_t image = 0;
    std::size_t y = where.pixels.first / call.out.width;
    std::size_t x = where.pixels.first % call.out.width;
    for (std::size_t position = 0; position < where.size();) {
      const std::size_t lane = position % Lanes;
      const std::int32_t in_y = coordinate(y, call.y);
      const std::int32_t in_x = coordinate(x, call.x);
      hn::StoreU(hn::Set(ints, in_y), ints, &ys_[position]);
      hn::StoreU(hn::Add(hn::Set(ints, in_x), steps), ints, &xs_[position]);

      const std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(image * call.in.image()) +
                                    in_y * static_cast<std::ptrdiff_t>(call.in.width) + in_x -
                                    static_cast<std::ptrdiff_t>(lane) * stride;
      if (lane == 0 || offset != pieces_[piece_count_ - 1].offset) {
        pieces_[piece_count_++] = {offset, static_cast<std::uint32_t>(position - lane),
                                   static_cast<std::uint32_t>(lane)};
      }

      const std::size_t run = std::min(float_lanes - lane % float_lanes, call.out.width - x);
      position += run;
      x += run;
      if (x < call.out.width) continue;
      x = 0;
      if (++y < call.out.height) continue;
      y = 0;
      ++image;
    }
    for (std::size_t spare = 0; spare < Lanes; spare += float_lanes) {
      hn::StoreU(hn::Set(ints, outside), ints, &ys_[where.size() + spare]);
    }
  }

  [[nodiscard]] std::span<const vector_piece> pieces() const {
    return {pieces_.data(), piece_count_};
  }
  [[nodiscard]] const std::int32_t* ys(std::size_t position) const { return &ys_[position]; }
  [[nodiscard]] const std::int32_t* xs(std::size_t position) const { return &xs_[position]; }

 private:
  static constexpr std::int32_t outside = std::numeric_limits<std::int32_t>::min();

  static std::int32_t coordinate(std::size_t output, const window_axis& axis) noexcept {
    return static_cast<std::int32_t>(output * axis.stride) - static_cast<std::int32_t>(axis.before);
  }

  alignas(cache_line) std::array<std::int32_t, Pitch + Lanes> ys_;
  alignas(cache_line) std::array<std::int32_t, Pitch + float_lanes> xs_;
  std::array<vector_piece, Pitch> pieces_;
  std::size_t piece_count_ = 0;
};

/// Coordinates along one axis, kept plus 2^31, so that one signed comparison finds both ends.
class axis_lanes {
 public:
  axis_lanes(const std::int32_t* coordinates, std::size_t shift, std::size_t extent)
      : lanes_{hn::Add(hn::BitCast(naturals, hn::Load(ints, coordinates)), repeated(shift + bias))},
        end_{repeated(extent + bias)} {}

  HWY_INLINE void advance(std::size_t step) { lanes_ = hn::Add(lanes_, repeated(step)); }

  /// All bits set in the lanes that are inside the image.
  [[nodiscard]] HWY_INLINE float_vector inside() const {
    const auto mask = hn::Lt(hn::BitCast(ints, lanes_), hn::BitCast(ints, end_));
    return hn::BitCast(floats, hn::VecFromMask(ints, mask));
  }

 private:
  static constexpr std::size_t bias = std::size_t{1} << 31U;

  static HWY_INLINE natural_vector repeated(std::size_t value) {
    return hn::Set(naturals, static_cast<std::uint32_t>(value));
  }

  natural_vector lanes_;
  natural_vector end_;
};
