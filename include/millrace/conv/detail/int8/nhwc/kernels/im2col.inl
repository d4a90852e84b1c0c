// im2col for inputs that are not K groups as they lie: each window is copied to a row of its own,
// with the sign that the dot product takes, or else widened to int16.

template <bool Dot>
class window_copier {
 public:
  /// For the group whose channels start at `first_channel`.
  window_copier(const padded_input<std::uint8_t>& input, std::size_t first_channel,
                std::uint8_t flip)
      : sizes_{input.sizes},
        input_{sizes_, input.pixels + first_channel, input.pitch, input.padding},
        end_{std::bit_cast<std::uintptr_t>(
            input.pixels + (sizes_.in.images * sizes_.in.plane() - 1) * input.pitch +
            sizes_.in.channels)},
        flip_{flip} {}

  /// Stores overrun each row by less than a vector.
  HWY_NOINLINE void copy(index_range pixels, std::uint8_t* rows, std::size_t row_bytes) const {
    const window_copier self = *this;  // No store can change a copy, so it stays in registers.
    const std::size_t height = sizes_.y.taps;
    const std::size_t run = sizes_.x.taps * sizes_.channels;
    const std::size_t down = input_.row_step();
    const bool taps_adjoin = sizes_.x.dilation == 1 && input_.pitch == sizes_.channels;
    input_.for_each_window(pixels, [&](std::size_t index, pixel_place corner) {
      std::uint8_t* to = rows + index * row_bytes;
      const std::uint8_t* from = taps_adjoin ? input_.whole_window(corner) : nullptr;
      if (from == nullptr) return copy_taps(corner, to);
      for (std::size_t ky = 0; ky < height; ++ky) to = self.copy_run(from + ky * down, run, to);
    });
  }

 private:
  static constexpr std::size_t bytes_each = Dot ? 1 : 2;
  static constexpr std::size_t piece = byte_lanes / 2;

  HWY_NOINLINE void copy_taps(pixel_place corner, std::uint8_t* to) const {
    for (std::size_t ky = 0; ky < sizes_.y.taps; ++ky) {
      for (std::size_t kx = 0; kx < sizes_.x.taps; ++kx)
        to = copy_run(input_.tap(corner, ky, kx), sizes_.channels, to);
    }
  }

  /// Returns where the next run goes. Loads overrun too, except at the end of the input.
  HWY_INLINE std::uint8_t* copy_run(const std::uint8_t* from, std::size_t count,
                                    std::uint8_t* to) const {
    if (end_ - std::bit_cast<std::uintptr_t>(from + count) < piece) [[unlikely]] {
      copy_last_run(from, count, to);
    } else {
      for (std::size_t at = 0; at < count; at += piece) copy_piece(from + at, to + at * bytes_each);
    }
    return to + count * bytes_each;
  }

  HWY_NOINLINE void copy_last_run(const std::uint8_t* from, std::size_t count,
                                  std::uint8_t* to) const {
    for (std::size_t at = 0; at < count; at += piece) {
      std::array<std::uint8_t, piece> bytes{};
      std::copy_n(from + at, std::min(piece, count - at), bytes.begin());
      copy_piece(bytes.data(), to + at * bytes_each);
    }
  }

  HWY_INLINE void copy_piece(const std::uint8_t* from, std::uint8_t* to) const {
    const hn::FixedTag<std::uint8_t, piece> half;
    const auto bytes = hn::Xor(hn::LoadU(half, from), hn::Set(half, flip_));
    if constexpr (Dot) {
      hn::StoreU(bytes, half, to);
    } else {
      hn::StoreU(hn::BitCast(octets, hn::PromoteTo(shorts, bytes)), octets, to);
    }
  }

  const call_geometry& sizes_;
  padded_input<std::uint8_t> input_;
  std::uintptr_t end_;
  std::uint8_t flip_;
};

/// The inputs of `pixels`, in the group whose channels start at `first_channel`. `scratch` has room
/// for the operands' `scratch_floats`.
template <bool Dot>
k_group_table find_k_groups(const padded_input<std::uint8_t>& input, const int8_operands& form,
                            index_range pixels, std::size_t first_channel, float* scratch) {
  const std::size_t taps = input.sizes.taps();
  auto* const table = reinterpret_cast<const std::uint8_t**>(scratch);
  if (!form.needs_im2col) {
    input.fill_table(pixels, table);
    return {table, pixels.count, taps, {first_channel, input.sizes.channels}};
  }
  auto* const rows =
      reinterpret_cast<std::uint8_t*>(scratch + form.table_floats(pixels.count, taps));
  const std::size_t row_bytes = form.im2col_bytes();
  window_copier<Dot>{input, first_channel, form.flip}.copy(pixels, rows, row_bytes);
  for (std::size_t pixel = 0; pixel < pixels.count; ++pixel)
    table[pixel] = rows + pixel * row_bytes;
  return {table, pixels.count, 1, {0, form.k_groups * sizeof(std::int32_t)}};
}
