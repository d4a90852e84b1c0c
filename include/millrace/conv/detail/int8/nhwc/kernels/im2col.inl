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
    const bool taps_adjoin = sizes_.x.dilation == 1 && input_.pitch == sizes_.channels;
    input_.for_each_run(pixels, [&](std::size_t index, pixel_place corner, std::size_t count) {
      const index_range inside = input_.inside_image(corner.column, count, sizes_.x.reach());
      for (std::size_t i = 0; i < count;) {
        const pixel_place next{corner.image, corner.row, corner.column + i * sizes_.x.stride};
        std::uint8_t* const to = rows + (index + i) * row_bytes;
        if (taps_adjoin && i == inside.first &&
            copy_whole_windows(next, inside.count, to, row_bytes)) {
          i = inside.end();
        } else {
          taps_adjoin ? copy_rows(next, to) : copy_taps(next, to);
          ++i;
        }
      }
    });
  }

 private:
  static constexpr std::size_t bytes_each = Dot ? 1 : 2;
  static constexpr std::size_t piece = byte_lanes / 2;

  [[nodiscard]] bool is_near_end(const std::uint8_t* place) const noexcept {
    return end_ - std::bit_cast<std::uintptr_t>(place) < piece;
  }

  /// Copies `count` windows of one row, whose taps adjoin. Returns false, having done nothing, if
  /// they reach into padding or the loads would overrun the input.
  HWY_NOINLINE bool copy_whole_windows(pixel_place corner, std::size_t count, std::uint8_t* rows,
                                       std::size_t row_bytes) const {
    const window_copier self = *this;  // No store can change a copy, so it stays in registers.
    const std::size_t height = sizes_.y.taps;
    const std::size_t run = sizes_.x.taps * sizes_.channels;
    const std::size_t down = input_.row_step();
    const std::size_t across = sizes_.x.stride * input_.pitch;
    const std::uint8_t* const first = count != 0 ? input_.whole_window(corner) : nullptr;
    if (first == nullptr || is_near_end(first + (count - 1) * across + (height - 1) * down + run))
      return false;
    const auto copy_all = [&](std::size_t pieces) __attribute__((always_inline)) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint8_t* const from = first + i * across;
        std::uint8_t* const to = rows + i * row_bytes;
        for (std::size_t ky = 0; ky < height; ++ky) {
          for (std::size_t at = 0; at < pieces * piece; at += piece)
            self.copy_piece(from + ky * down + at, to + (ky * run + at) * bytes_each);
        }
      }
    };
    run <= piece ? copy_all(1) : copy_all(ceil_div(run, piece));
    return true;
  }

  /// For a window whose taps adjoin, and that may reach into padding.
  HWY_NOINLINE void copy_rows(pixel_place corner, std::uint8_t* to) const {
    const std::size_t channels = sizes_.channels;
    const std::size_t start = std::max(corner.column, sizes_.x.before);
    const std::size_t end =
        std::min(corner.column + sizes_.x.taps, sizes_.x.before + sizes_.in.width);
    for (std::size_t ky = 0; ky < sizes_.y.taps; ++ky) {
      const std::uint8_t* const from =
          input_.at({corner.image, corner.row + ky * sizes_.y.dilation, start});
      if (start >= end || from == input_.padding) {
        to = pad(sizes_.x.taps * channels, to);
      } else {
        to = copy_run(from, (end - start) * channels, pad((start - corner.column) * channels, to));
        to = pad((corner.column + sizes_.x.taps - end) * channels, to);
      }
    }
  }

  HWY_INLINE std::uint8_t* pad(std::size_t count, std::uint8_t* to) const {
    for (std::size_t at = 0; at < count; at += piece)
      copy_piece(input_.padding, to + at * bytes_each);
    return to + count * bytes_each;
  }

  HWY_NOINLINE void copy_taps(pixel_place corner, std::uint8_t* to) const {
    for (std::size_t ky = 0; ky < sizes_.y.taps; ++ky) {
      for (std::size_t kx = 0; kx < sizes_.x.taps; ++kx)
        to = copy_run(input_.tap(corner, ky, kx), sizes_.channels, to);
    }
  }

  /// Returns where the next run goes. Loads overrun too, except at the end of the input.
  HWY_INLINE std::uint8_t* copy_run(const std::uint8_t* from, std::size_t count,
                                    std::uint8_t* to) const {
    if (is_near_end(from + count)) [[unlikely]] {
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
