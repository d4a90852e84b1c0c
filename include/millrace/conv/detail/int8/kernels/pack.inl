// im2col: copies the inputs of one tile into the panel, a column for each tap and channel.

inline constexpr std::size_t int8_pitch = int8_blocking::tile_vectors * byte_lanes;
inline constexpr std::size_t column_bytes = int8_blocking::column_bytes_of(int8_pitch);

/// The panel's vectors are permuted by `before_interleave`, and are int8 or uint8 as its
/// microkernel needs.
template <class... OnUse>
class int8_packer {
 public:
  int8_packer(const int8_call& call, const int8_blocking& blocks, std::size_t group,
              std::uint8_t* panel)
      : call_{call},
        input_{static_cast<const std::uint8_t*>(call.input)},
        panel_{panel},
        vector_step_{blocks.vector_step()},
        plane_{call.in.plane()},
        safe_end_{std::max(call.in.size() + 1, byte_lanes) - byte_lanes},
        masks_{panel + blocks.panel_bytes},
        group_start_{group * call.channels * call.in.plane()},
        sign_bit_{static_cast<std::uint8_t>(call.input_params.sign_bit ^
                                            (blocks.signed_panel ? 0x80 : 0))} {}

  void pack(const tile& where) const {
    const std::size_t origin = where.images.first * call_.in.image() + group_start_;
    const std::size_t vectors = ceil_div(where.size(), byte_lanes);
    if (call_.y.is_pointwise() && call_.x.is_pointwise() && where.images.count == 1) {
      return with_constant<int8_blocking::tile_vectors>(
          vectors, [&](auto count) { copy_columns<count>(origin + where.pixels.first); });
    }
    const tile_inputs<int8_pitch, byte_lanes> inputs{call_, where};
    for (std::size_t at = 0; at < where.size(); at += byte_lanes) {
      find_inside(inputs.ys(at), call_.y, call_.in.height, masks_ + at);
      find_inside(inputs.xs(at), call_.x, call_.in.width, masks_ + call_.y.taps * int8_pitch + at);
    }
    for (auto pieces = inputs.pieces(); !pieces.empty();) {
      const auto count = std::ranges::count(pieces, pieces[0].position, &vector_piece::position);
      const auto own = pieces.first(static_cast<std::size_t>(count));
      const std::size_t lanes = std::min(byte_lanes, where.size() - own[0].position);
      switch (call_.x.stride) {
        case 1: gather_vector<1>(own, lanes, origin); break;
        case 2: gather_vector<2>(own, lanes, origin); break;
        default: gather_lanes(own, lanes, origin);
      }
      pieces = pieces.subspan(own.size());
    }
  }

 private:
  // Lanes past the tile's end get whatever follows it in the input. Their sums are dropped.
  template <std::size_t Vectors>
  void copy_columns(std::size_t offset) const {
    const std::size_t plane = plane_;
    const std::size_t end = safe_end_;
    const std::size_t vector_step = vector_step_;
    const std::uint8_t* const input = input_;
    const byte_vector sign_bit = hn::Set(octets, sign_bit_);
    std::uint8_t* column = panel_;
    for (std::size_t left = call_.channels; left > 0;
         --left, offset += plane, column += column_bytes) {
      __builtin_prefetch(input + offset + 2 * int8_pitch - 1, 0, 2);
#pragma GCC unroll 2
      for (std::size_t at = 0; at < Vectors * byte_lanes; at += byte_lanes) {
        const byte_vector bytes = offset + at < end ? hn::LoadU(octets, input + offset + at)
                                                    : load_near_ends(offset + at);
        hn::Store(before_interleave(hn::Xor(bytes, sign_bit)), octets,
                  column + at / byte_lanes * vector_step);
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
      const auto is_inside = hn::Eq(pack_saturated(inside, hn::Set(shorts, 1)), hn::Zero(octets));
      hn::Store(hn::VecFromMask(octets, is_inside), octets, masks + tap * int8_pitch);
    }
  }

  /// A load that fills a vector's lanes from `first_byte` on, until the next load overwrites them.
  struct source {
    std::size_t offset;
    std::size_t first_byte;
  };

  /// A panel vector is made from `Stride` vectors of input. Lists the loads that assemble number
  /// `part` of those, in `room`, which holds one for each piece.
  template <std::size_t Stride>
  static std::span<const source> sources_of(std::size_t part, std::span<const vector_piece> pieces,
                                            std::size_t lanes, source* room) {
    std::size_t count = 0;
    const std::size_t start = part * byte_lanes;
    if (Stride * lanes <= start) return {};
    for (const vector_piece& piece : pieces) {
      const std::size_t first = Stride * piece.first_lane;
      if (first >= start + byte_lanes) break;
      if (first <= start) count = 0;
      room[count++] = {static_cast<std::size_t>(piece.offset) + start,
                       std::max(first, start) - start};
    }
    return {room, count};
  }

  /// Enough to share the cost of each load's mask and check.
  static constexpr std::size_t channels_at_once = 4;

  /// Performs `sources` for several channels. `reach` is the offset of the last real channel, which
  /// is loaded again in place of any beyond it.
  HWY_INLINE void merge(std::span<const source> sources, std::size_t shift, std::size_t reach,
                        byte_vector (&bytes)[channels_at_once]) const {
    const std::size_t plane = plane_;
    const std::size_t end = std::max(safe_end_, reach) - reach;
#pragma GCC unroll 4
    for (byte_vector& each : bytes) each = hn::Zero(octets);
    for (const source& from : sources) {
      const std::size_t offset = shift + from.offset;
      const auto earlier = hn::FirstN(octets, from.first_byte);
      const auto add = [&](const auto& load) __attribute__((always_inline)) {
#pragma GCC unroll 4
        for (std::size_t c = 0; c < channels_at_once; ++c)
          bytes[c] = hn::IfThenElse(earlier, bytes[c], load(offset + std::min(c * plane, reach)));
      };
      if (offset < end) [[likely]] {
        add([&](std::size_t at) { return hn::LoadU(octets, input_ + at); });
      } else {
        add([&](std::size_t at) { return load_near_ends(at); });
      }
    }
  }

  /// Packs one vector of every column. At stride 2, neighbouring taps are the even and the odd
  /// lanes of the same loads.
  template <std::size_t Stride>
  HWY_NOINLINE void gather_vector(std::span<const vector_piece> pieces, std::size_t lanes,
                                  std::size_t origin) const {
    const int8_packer self = *this;  // No store can change a copy, so it stays in registers.
    source room[Stride][byte_lanes];
    std::span<const source> sources[Stride];
    for (std::size_t part = 0; part < Stride; ++part)
      sources[part] = sources_of<Stride>(part, pieces, lanes, room[part]);
    const std::size_t channels = call_.channels;
    const std::size_t plane = plane_;
    const window_axis x = call_.x;
    const byte_vector sign_bit = hn::Set(octets, sign_bit_);
    const byte_vector padding = hn::Xor(hn::Set(octets, call_.input_params.quantize(0)), sign_bit);
    const std::size_t together = Stride == 2 && x.dilation == 1 ? 2 : 1;
    for (std::size_t ky = 0; ky < call_.y.taps; ++ky) {
      for (std::size_t kx = 0; kx < x.taps; kx += together) {
        const bool has_odd_tap = together == 2 && kx + 1 < x.taps;
        const auto inside = mask_of(pieces[0].position, ky, kx);
        const auto odd_inside = has_odd_tap ? mask_of(pieces[0].position, ky, kx + 1) : inside;
        std::uint8_t* const columns = columns_of(pieces[0].position, ky, kx);
        const std::size_t first = origin + shift_of(ky, kx);
        for (std::size_t top = 0; top < channels; top += channels_at_once) {
          const std::size_t count = std::min(channels_at_once, channels - top);
          byte_vector bytes[Stride][channels_at_once];
#pragma GCC unroll 2
          for (std::size_t part = 0; part < Stride; ++part)
            self.merge(sources[part], first + top * plane, (count - 1) * plane, bytes[part]);
#pragma GCC unroll 4
          for (std::size_t c = 0; c < channels_at_once; ++c) {
            if (c >= count) break;
            const auto store = [&](auto mask, byte_vector made, std::size_t column)
                __attribute__((always_inline)) {
              hn::Store(hn::IfThenElse(mask, before_interleave(hn::Xor(made, sign_bit)), padding),
                        octets, columns + column * column_bytes);
            };
            if constexpr (Stride == 1) {
              store(inside, bytes[0][c], top + c);
            } else {
              store(inside, hn::ConcatEven(octets, bytes[1][c], bytes[0][c]), top + c);
              if (has_odd_tap)
                store(odd_inside, hn::ConcatOdd(octets, bytes[1][c], bytes[0][c]),
                      channels + top + c);
            }
          }
        }
      }
    }
  }

  /// `gather_vector` for any stride, a lane at a time.
  void gather_lanes(std::span<const vector_piece> pieces, std::size_t lanes,
                    std::size_t origin) const {
    std::array<std::size_t, byte_lanes> offsets{};
    for (const vector_piece& piece : pieces) {
      for (std::size_t lane = piece.first_lane; lane < lanes; ++lane)
        offsets[lane] = static_cast<std::size_t>(piece.offset) + lane * call_.x.stride;
    }
    const std::size_t last = call_.in.size() - 1;
    const std::uint8_t* const input = input_;
    const byte_vector sign_bit = hn::Set(octets, sign_bit_);
    const byte_vector padding = hn::Xor(hn::Set(octets, call_.input_params.quantize(0)), sign_bit);
    for (std::size_t tap = 0; tap < call_.y.taps * call_.x.taps; ++tap) {
      const std::size_t ky = tap / call_.x.taps;
      const std::size_t kx = tap % call_.x.taps;
      const auto inside = mask_of(pieces[0].position, ky, kx);
      std::uint8_t* column = columns_of(pieces[0].position, ky, kx);
      for (std::size_t c = 0; c < call_.channels; ++c, column += column_bytes) {
        const std::size_t shift = origin + shift_of(ky, kx) + c * call_.in.plane();
        for (std::size_t lane = 0; lane < lanes; ++lane)
          column[lane] = input[std::min(shift + offsets[lane], last)];
        hn::Store(
            hn::IfThenElse(inside, before_interleave(hn::Xor(hn::Load(octets, column), sign_bit)),
                           padding),
            octets, column);
      }
    }
  }

  [[nodiscard]] std::size_t shift_of(std::size_t ky, std::size_t kx) const noexcept {
    return ky * call_.y.dilation * call_.in.width + kx * call_.x.dilation;
  }

  [[nodiscard]] std::uint8_t* columns_of(std::size_t position, std::size_t ky,
                                         std::size_t kx) const noexcept {
    return panel_ + position / byte_lanes * vector_step_ +
           (ky * call_.x.taps + kx) * call_.channels * column_bytes;
  }

  /// The lanes that a tap finds inside the image.
  [[nodiscard]] HWY_INLINE auto mask_of(std::size_t position, std::size_t ky,
                                        std::size_t kx) const {
    return hn::MaskFromVec(
        hn::And(hn::Load(octets, masks_ + ky * int8_pitch + position),
                hn::Load(octets, masks_ + (call_.y.taps + kx) * int8_pitch + position)));
  }

  /// `offset` has wrapped around if it is before the input.
  [[nodiscard]] HWY_NOINLINE byte_vector load_near_ends(std::size_t offset) const {
    alignas(cache_line) std::array<std::uint8_t, byte_lanes> bytes{};
    const std::size_t size = call_.in.size();
    const std::size_t skipped = offset < size ? 0 : 0 - offset;
    if (skipped < byte_lanes)
      std::memcpy(&bytes[skipped], input_ + (offset + skipped),
                  std::min(byte_lanes - skipped, size - (offset + skipped)));
    return hn::Load(octets, bytes.data());
  }

  const int8_call& call_;
  const std::uint8_t* input_;
  std::uint8_t* panel_;
  std::size_t vector_step_;
  std::size_t plane_;
  /// Offsets below this can be loaded as whole vectors. Those before the input have wrapped around.
  std::size_t safe_end_;
  std::uint8_t* masks_;
  std::size_t group_start_;
  std::uint8_t sign_bit_;
};
