// Packing: copies the bytes that one tile needs into the panel, a column for each tap and channel.

inline constexpr std::size_t byte_pitch = byte_cuts::tile_vectors * byte_lanes;

/// The panel's bytes are `spread`, and have the sign that its microkernel takes.
template <class... OnUse>
class byte_packer {
 public:
  byte_packer(const byte_call& call, const byte_cuts& cuts, std::size_t group, std::uint8_t* panel)
      : call_{call},
        input_{static_cast<const std::uint8_t*>(call.input)},
        panel_{panel},
        masks_{panel + cuts.panel_bytes},
        group_start_{group * call.channels * call.in.plane()},
        flip_{static_cast<std::uint8_t>(call.input_coding.flip ^ (cuts.signed_panel ? 0x80 : 0))} {}

  void pack(const tile& where) const {
    const std::size_t origin = where.images.first * call_.in.image() + group_start_;
    const std::size_t vectors = ceil_div(where.size(), byte_lanes);
    if (call_.y.is_pointwise() && call_.x.is_pointwise() && where.images.count == 1) {
      return with_constant<byte_cuts::tile_vectors>(
          vectors, [&](auto count) { copy_columns<count>(origin + where.pixels.first); });
    }
    const tile_inputs<byte_pitch, byte_lanes> inputs{call_, where};
    for (std::size_t at = 0; at < where.size(); at += byte_lanes) {
      find_inside(inputs.ys(at), call_.y, call_.in.height, masks_ + at);
      find_inside(inputs.xs(at), call_.x, call_.in.width, masks_ + call_.y.taps * byte_pitch + at);
    }
    switch (call_.x.stride) {
      case 1: return gather_columns<1>(inputs.pieces(), where.size(), origin);
      case 2: return gather_columns<2>(inputs.pieces(), where.size(), origin);
      default: return gather_columns<0>(inputs.pieces(), where.size(), origin);
    }
  }

 private:
  /// Offsets below this can be loaded as whole vectors. Those before the input have wrapped around.
  [[nodiscard]] std::size_t safe_end(std::size_t stride) const noexcept {
    return stride == 0 ? 0
                       : std::max(call_.in.size() + 1, stride * byte_lanes) - stride * byte_lanes;
  }

  // Lanes past the tile's end get whatever follows it in the input. Their sums are dropped.
  template <std::size_t Vectors>
  void copy_columns(std::size_t offset) const {
    const std::size_t plane = call_.in.plane();
    const std::size_t end = safe_end(1);
    const std::uint8_t* const input = input_;
    const byte_vector flip = hn::Set(octets, flip_);
    std::uint8_t* column = panel_;
    for (std::size_t left = call_.channels; left > 0;
         --left, offset += plane, column += byte_pitch) {
      __builtin_prefetch(input + offset + 2 * byte_pitch - 1, 0, 2);
#pragma GCC unroll 2
      for (std::size_t at = 0; at < Vectors * byte_lanes; at += byte_lanes) {
        const byte_vector bytes = offset + at < end ? hn::LoadU(octets, input + offset + at)
                                                    : load_checked(offset + at, {0, byte_lanes});
        hn::Store(spread(hn::Xor(bytes, flip)), octets, column + at);
      }
    }
  }

  /// For each tap along an axis, a mask of the lanes of one vector that it finds inside the image.
  static void find_inside(const std::int32_t* coordinates, const window_axis& axis,
                          std::size_t extent, std::uint8_t* masks) {
    for (std::size_t tap = 0; tap < axis.taps; ++tap) {
      int_vector inside[4];
#pragma GCC unroll 4
      for (std::size_t q = 0; q < 4; ++q) {
        inside[q] = hn::BitCast(
            ints, axis_lanes{coordinates + q * float_lanes, tap * axis.dilation, extent}.inside());
      }
      const auto is_inside = hn::Eq(narrowed(inside, hn::Set(shorts, 1)), hn::Zero(octets));
      hn::Store(hn::VecFromMask(octets, is_inside), octets, masks + tap * byte_pitch);
    }
  }

  /// `Stride` is 0 for those that are loaded lane by lane.
  template <std::size_t Stride>
  void gather_columns(std::span<const vector_piece> pieces, std::size_t pixels,
                      std::size_t origin) const {
    const std::size_t plane = call_.in.plane();
    const std::size_t channels = call_.channels;
    const std::size_t end = safe_end(Stride);
    const std::uint8_t* const input = input_;
    const byte_vector flip = hn::Set(octets, flip_);
    const byte_vector padding = hn::Xor(hn::Set(octets, call_.input_coding.byte_of(0)), flip);
    const byte_vector places = spread(hn::Iota(octets, 0));
    std::uint8_t* columns = panel_;
    for (std::size_t ky = 0; ky < call_.y.taps; ++ky) {
      for (std::size_t kx = 0; kx < call_.x.taps; ++kx, columns += channels * byte_pitch) {
        const std::size_t shift =
            origin + ky * call_.y.dilation * call_.in.width + kx * call_.x.dilation;
        for (const vector_piece& part : pieces) {
          const auto inside = hn::MaskFromVec(
              hn::And(hn::Load(octets, masks_ + ky * byte_pitch + part.position),
                      hn::Load(octets, masks_ + (call_.y.taps + kx) * byte_pitch + part.position)));
          const auto fill = [&](const auto& merged) __attribute__((always_inline)) {
            std::size_t offset = shift + static_cast<std::size_t>(part.offset);
            std::uint8_t* column = columns + part.position;
            for (std::size_t left = channels; left > 0;
                 --left, offset += plane, column += byte_pitch) {
              const byte_vector bytes = offset < end
                                            ? load_whole<Stride>(input + offset)
                                            : load_checked(offset, lanes_of(part, pieces, pixels));
              hn::Store(
                  merged(hn::IfThenElse(inside, spread(hn::Xor(bytes, flip)), padding), column),
                  octets, column);
            }
          };
          if (part.first_lane == 0) {
            fill([](byte_vector bytes, const std::uint8_t*) { return bytes; });
          } else {
            const auto earlier =
                hn::Lt(places, hn::Set(octets, static_cast<std::uint8_t>(part.first_lane)));
            fill([&](byte_vector bytes, const std::uint8_t* column) {
              return hn::IfThenElse(earlier, hn::Load(octets, column), bytes);
            });
          }
        }
      }
    }
  }

  template <std::size_t Stride>
  static HWY_INLINE byte_vector load_whole(const std::uint8_t* from) {
    if constexpr (Stride == 2)
      return hn::ConcatEven(octets, hn::LoadU(octets, from + byte_lanes), hn::LoadU(octets, from));
    return hn::LoadU(octets, from);
  }

  /// Those of its vector that no later piece overwrites.
  static index_range lanes_of(const vector_piece& part, std::span<const vector_piece> all,
                              std::size_t pixels) {
    const vector_piece* const next = &part + 1;
    const std::size_t end = &part == &all.back() ? pixels : next->position + next->first_lane;
    return {part.first_lane, end - part.position - part.first_lane};
  }

  [[nodiscard]] HWY_NOINLINE byte_vector load_checked(std::size_t offset, index_range lanes) const {
    alignas(cache_line) std::array<std::uint8_t, byte_lanes> bytes{};
    const std::size_t stride = call_.x.stride;
    const std::size_t size = call_.in.size();
    for (std::size_t lane = lanes.first; lane < lanes.end(); ++lane) {
      if (const std::size_t index = offset + lane * stride; index < size)
        bytes[lane] = input_[index];
    }
    return hn::Load(octets, bytes.data());
  }

  const byte_call& call_;
  const std::uint8_t* input_;
  std::uint8_t* panel_;
  std::uint8_t* masks_;
  std::size_t group_start_;
  std::uint8_t flip_;
};
