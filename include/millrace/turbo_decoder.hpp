// A faster JPEG decoder. It is the one part of Millrace that needs a library linked: -ljpeg.
#ifndef MILLRACE_TURBO_DECODER_HPP
#define MILLRACE_TURBO_DECODER_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <string>

#include "millrace/image/decoder.hpp"
#include "millrace/image/fingerprint.hpp"
#include "millrace/image/jpeg.hpp"
#include "millrace/image/stb_decoder.hpp"
#include "millrace/image/turbo_pass.hpp"

namespace millrace::inline v1 {

/// Decodes only the needed region of a JPEG, at 1/2, 1/4 or 1/8 of its size where that is allowed,
/// through libjpeg-turbo. Other formats go to `stb_decoder`.
struct turbo_decoder {
  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const {
    return is_jpeg(bytes) ? detail::jpeg::read_header(bytes).info : stb_decoder{}.probe(bytes);
  }

  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const {
    if (!is_jpeg(bytes)) return stb_decoder{}.decode(bytes, request, scratch);
    const detail::jpeg::header header = detail::jpeg::read_header(bytes);
    const bool has_end_marker = detail::jpeg::check_ending(bytes, header);
    // An arithmetic decoder cannot tell that its data ended too soon.
    if (!has_end_marker && header.arithmetic) detail::image_bytes{bytes, "JPEG"}.cut_short();

    detail::turbo_pass pass;
    const std::size_t shrink = std::bit_floor(std::clamp<std::size_t>(request.max_shrink, 1, 8));
    const image_size size = pass.start(bytes, shrink);
    const rectangle region = pass.narrow_to(
        detail::jpeg::with_chroma_margin(detail::shrunk(request.region, shrink), size.width));
    pass.take_over_scan(region);
    const auto order = header.components == 1 ? channel_order::gray : channel_order::rgba;
    scratch.reset(size, order);  // So that no other region of this size of image has to allocate.
    const mutable_image_view rows = scratch.reset({region.width, size.height}, order);

    const mutable_image_view out = rows.part({0, 0, region.width, region.height});
    pass.read(region.top, out);
    if (!has_end_marker && region.bottom() < size.height) {  // The last row proves it whole.
      pass.read(size.height - 1, rows.part({0, size.height - 1, region.width, 1}));
    }
    return {out, region.left, region.top, shrink};
  }

  [[nodiscard]] std::string describe() const {
    static const std::string text =
        detail::concat("libjpeg-turbo ", LIBJPEG_TURBO_VERSION_NUMBER, " ",
                       detail::decoder_fingerprint(*this), ", ", stb_decoder{}.describe());
    return text;
  }

 private:
  static bool is_jpeg(std::span<const std::byte> bytes) noexcept {
    return detail::sniff_format(bytes) == detail::image_format::jpeg;
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_TURBO_DECODER_HPP
