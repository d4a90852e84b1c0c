// Turns blocks of coefficients into samples, at full size or shrunk. The weights and the rounding
// are those of libjpeg-turbo's accurate integer transform, so that the samples are too.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_TRANSFORM_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_TRANSFORM_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/band.hpp"
#include "millrace/image/detail/word_pairs.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Where each place of the zigzag lies in a block.
inline constexpr auto zigzag = [] {
  std::array<std::uint8_t, block_values> places{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = std::max(0, diagonal - 7); i <= std::min(diagonal, 7); ++i) {
      const int row = diagonal % 2 != 0 ? i : diagonal - i;
      places[next++] = static_cast<std::uint8_t>(8 * row + diagonal - row);
    }
  }
  return places;
}();

/// What coefficients 1, 3, 5 and 7 add to each of the first `Side / 2` samples, and take from its
/// mirror image: 8192 times root 2 times a cosine, summed over the pixels that a sample stands for.
template <std::size_t Side>
inline constexpr std::array<std::array<int, 4>, Side / 2> odd_weights{};
template <>
inline constexpr std::array<std::array<int, 4>, 4> odd_weights<8>{{{11363, 9633, 6437, 2260},
                                                                   {9633, -2259, -11362, -6436},
                                                                   {6437, -11362, 2261, 9633},
                                                                   {2260, -6436, 9633, -11363}}};
template <>
inline constexpr std::array<std::array<int, 4>, 2> odd_weights<4>{
    {{20995, 7373, -4926, -4176}, {8697, -17799, 11893, -1730}}};
template <>
inline constexpr std::array<std::array<int, 4>, 1> odd_weights<2>{{{29692, -10426, 6967, -5906}}};

/// Two strips of one component, which may be the same one, and where their samples go.
struct strip_pair {
  std::array<const std::int16_t*, 2> blocks;
  std::array<std::uint8_t*, 2> pixels;
  std::size_t pitch;
  const std::int16_t* quantizer;
};

/// The one sample of a block that is shrunk by 8.
inline std::uint8_t block_mean(const std::int16_t* block, const std::int16_t* quantizer) noexcept {
  const auto dc = static_cast<std::int16_t>(block[0] * quantizer[0]);
  return static_cast<std::uint8_t>(std::clamp(((dc + 4) >> 3) + 128, 0, 255));
}

}  // namespace millrace::inline v1::detail::jpeg

#define MILLRACE_KERNELS "millrace/image/detail/jpeg/transform_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_TRANSFORM_HPP
