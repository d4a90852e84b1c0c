// Images of 8-bit pixels: views of anyone's memory, and one that owns its own.
#ifndef MILLRACE_IMAGE_IMAGE_HPP
#define MILLRACE_IMAGE_IMAGE_HPP

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1 {

/// The bytes of a pixel, in memory order. Alpha is never read.
enum class channel_order { gray, rgb, bgr, rgba, bgra };

constexpr std::size_t channel_count(channel_order order) noexcept {
  if (order == channel_order::gray) return 1;
  return order == channel_order::rgb || order == channel_order::bgr ? 3 : 4;
}

/// The order of a dense image's dimensions: channel, height, width, or the channel last.
enum class layout { chw, hwc };

namespace detail {

/// Of red, green and blue, in 65536ths (ITU-R BT.601).
inline constexpr std::array<int, 3> luma_weights{19595, 38470, 7471};

}  // namespace detail

/// One number means a grey.
struct color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  constexpr color() = default;
  constexpr color(std::uint8_t grey) noexcept : red{grey}, green{grey}, blue{grey} {}
  constexpr color(std::uint8_t r, std::uint8_t g, std::uint8_t b) noexcept
      : red{r}, green{g}, blue{b} {}

  /// The grey that Pillow converts this to.
  [[nodiscard]] constexpr std::uint8_t luma() const noexcept {
    const auto& weights = detail::luma_weights;
    return static_cast<std::uint8_t>(
        (red * weights[0] + green * weights[1] + blue * weights[2] + (1 << 15)) >> 16);
  }

  friend bool operator==(const color&, const color&) = default;
};

/// Rows of pixels in memory that it does not own.
template <class Byte>
class basic_image_view {
 public:
  basic_image_view() = default;

  /// `pitch` is the distance between rows in bytes; 0 means that they have no gaps.
  basic_image_view(Byte* data, image_size size, channel_order order = channel_order::rgb,
                   std::size_t pitch = 0)
      : data_{data}, size_{size}, order_{order}, pitch_{pitch != 0 ? pitch : row_bytes()} {
    if (pitch_ < row_bytes()) {
      detail::fail(errc::invalid_argument, "a row pitch of ", pitch, " bytes is less than the ",
                   row_bytes(), " bytes of a row of ", size.width, " pixels");
    }
  }

  template <class Other>
    requires std::same_as<const Other, Byte>
  basic_image_view(const basic_image_view<Other>& other)
      : basic_image_view{other.data(), other.size(), other.order(), other.pitch()} {}

  [[nodiscard]] Byte* data() const noexcept { return data_; }
  [[nodiscard]] image_size size() const noexcept { return size_; }
  [[nodiscard]] std::size_t width() const noexcept { return size_.width; }
  [[nodiscard]] std::size_t height() const noexcept { return size_.height; }
  [[nodiscard]] channel_order order() const noexcept { return order_; }
  [[nodiscard]] std::size_t channels() const noexcept { return channel_count(order_); }
  [[nodiscard]] std::size_t pitch() const noexcept { return pitch_; }
  [[nodiscard]] std::size_t row_bytes() const noexcept { return size_.width * channels(); }

  [[nodiscard]] std::span<Byte> row(std::size_t y) const noexcept {
    return {data_ + y * pitch_, row_bytes()};
  }

  /// The first byte of a pixel.
  [[nodiscard]] Byte* at(std::size_t x, std::size_t y) const noexcept {
    return data_ + y * pitch_ + x * channels();
  }

  /// A view of part of the same memory.
  [[nodiscard]] basic_image_view part(const rectangle& block) const {
    if (!block.inside(size_)) {
      detail::fail(errc::invalid_argument, block, " is not inside an image of ", size_);
    }
    return {at(block.left, block.top), block.size(), order_, pitch_};
  }

 private:
  Byte* data_ = nullptr;
  image_size size_;
  channel_order order_ = channel_order::rgb;
  std::size_t pitch_ = 0;
};

using image_view = basic_image_view<const std::uint8_t>;
using mutable_image_view = basic_image_view<std::uint8_t>;

/// Owns its pixels, in rows with no gaps.
class image {
 public:
  image() = default;

  /// The pixels are uninitialised.
  explicit image(image_size size, channel_order order = channel_order::rgb) { reset(size, order); }

  explicit image(const image_view& from) : image{from.size(), from.order()} {
    for (std::size_t y = 0; y < from.height(); ++y) {
      std::copy_n(from.at(0, y), from.row_bytes(), view_.at(0, y));
    }
  }

  image(const image& other) : image{other.view()} {}
  image(image&& other) noexcept
      : memory_{std::move(other.memory_)}, view_{std::exchange(other.view_, {})} {}
  image& operator=(image other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(view_, other.view_);
    return *this;
  }
  ~image() = default;

  /// Takes a new shape, with uninitialised pixels. It allocates only to grow.
  mutable_image_view reset(image_size size, channel_order order) {
    const std::size_t bytes =
        detail::checked_product({size.width, size.height, channel_count(order)}, "an image");
    return view_ = {memory_.reserve<std::uint8_t>(bytes), size, order};
  }

  /// Views are valid until the image is reset or destroyed.
  [[nodiscard]] mutable_image_view view() noexcept { return view_; }
  [[nodiscard]] image_view view() const { return view_; }
  operator image_view() const { return view_; }

  [[nodiscard]] image_size size() const noexcept { return view_.size(); }
  [[nodiscard]] channel_order order() const noexcept { return view_.order(); }
  [[nodiscard]] std::size_t channels() const noexcept { return view_.channels(); }

  /// Every byte, row after row.
  [[nodiscard]] std::span<std::uint8_t> values() noexcept { return {view_.data(), bytes()}; }
  [[nodiscard]] std::span<const std::uint8_t> values() const noexcept {
    return {view_.data(), bytes()};
  }

 private:
  [[nodiscard]] std::size_t bytes() const noexcept { return view_.pitch() * view_.height(); }

  detail::scratch_buffer memory_;
  mutable_image_view view_;
};

namespace detail {

/// The order of Millrace's own images, which have 1 or 3 channels.
constexpr channel_order plain_order(std::size_t channels) noexcept {
  return channels == 1 ? channel_order::gray : channel_order::rgb;
}

constexpr bool is_blue_first(channel_order order) noexcept {
  return order == channel_order::bgr || order == channel_order::bgra;
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_IMAGE_HPP
