// Decodes a region of a JPEG: from scans to coefficients to samples to pixels, a band at a time.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_DECOMPRESSOR_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_DECOMPRESSOR_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/jpeg/band_reader.hpp"
#include "millrace/image/detail/jpeg/sample_plane.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Keeps its working memory from one file to the next.
class decompressor {
 public:
  static decompressor& of_this_thread() {
    thread_local const auto kept = std::make_unique<decompressor>();
    return *kept;
  }

  [[nodiscard]] band_reader& reader() noexcept { return reader_; }

  decoded_region decode(std::span<const std::byte> file, const decode_request& request,
                        image& scratch) {
    const frame& picture = reader_.open(file, request.seek_index);
    const image_size full = picture.header.info.size;
    if (request.region.size().empty() || !request.region.inside(full)) {
      fail(errc::invalid_argument, "cannot decode ", request.region, " of an image of ", full);
    }
    const std::size_t shrink =
        std::bit_floor(std::clamp<std::size_t>(request.max_shrink, 1, block_side));
    const image_size size{ceil_div(full.width, shrink), ceil_div(full.height, shrink)};
    const rectangle region = shrunk(request.region, shrink);
    const extent columns{region.left - region.left % 2, region.right()};

    const std::span planes{planes_.data(), picture.header.components};
    image_size reach;
    for (std::size_t i = 0; i < planes.size(); ++i) {
      planes[i].reset(picture, picture.component_list[i], shrink);
      reader_.planes()[i].needs_ac = planes[i].needs_ac();
      reach = {reach.width | planes[i].reach().width, reach.height | planes[i].reach().height};
    }
    const image_size mcu{picture.max_sampling.width * block_side / shrink,
                         picture.max_sampling.height * block_side / shrink};
    const extent mcu_columns = mcus_for(columns, reach.width, size.width, mcu.width);
    const extent mcu_rows =
        mcus_for({region.top, region.bottom()}, reach.height, size.height, mcu.height);

    const auto order = planes.size() == 1 ? channel_order::gray : channel_order::rgba;
    // So that no other region of this size of image has to allocate.
    scratch.reset({round_up(size.width, row_multiple), size.height}, order);
    const mutable_image_view out =
        scratch.reset({round_up(columns.size(), row_multiple), region.height}, order);

    std::size_t y = region.top;
    reader_.read(mcu_rows, mcu_columns, request.check_all, [&](extent rows) {
      for (std::size_t i = 0; i < planes.size(); ++i)
        planes[i].transform(reader_.planes()[i], rows, mcu_columns);
      // A band's last row of pixels may have to wait for the next band's first samples.
      const std::size_t ready =
          rows.end == mcu_rows.end ? region.bottom() : rows.end * mcu.height - reach.height;
      for (; y < ready; ++y) {
        std::array<const std::uint8_t*, max_components> parts{};
        for (std::size_t i = 0; i < planes.size(); ++i) parts[i] = planes[i].pixels(y, columns);
        join_components(picture.colors, {parts.data(), planes.size()}, columns.size(),
                        out.at(0, y - region.top));
      }
    });
    return {out.part({0, 0, columns.size(), region.height}), columns.begin, region.top, shrink};
  }

 private:
  /// Along one axis, the MCUs that `pixels` are made from.
  static extent mcus_for(extent pixels, std::size_t reach, std::size_t limit,
                         std::size_t mcu) noexcept {
    return {(pixels.begin - std::min(pixels.begin, reach)) / mcu,
            ceil_div(std::min(pixels.end + reach, limit), mcu)};
  }

  band_reader reader_;
  std::array<sample_plane, max_components> planes_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_DECOMPRESSOR_HPP
