// The definitions behind turbo_decoder.hpp.
#ifndef MILLRACE_IMAGE_TURBO_DECODER_IPP
#define MILLRACE_IMAGE_TURBO_DECODER_IPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/detail/fingerprint.hpp"
#include "millrace/image/detail/jpeg/frame_reader.hpp"
#include "millrace/image/detail/turbo/pass.hpp"
#include "millrace/image/turbo_decoder.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE image_info turbo_decoder::probe(std::span<const std::byte> bytes) const {
  return detail::is_jpeg(bytes) ? detail::jpeg::read_header(bytes).info
                                : builtin_decoder{}.probe(bytes);
}

MILLRACE_INLINE decoded_region turbo_decoder::decode(std::span<const std::byte> bytes,
                                                     const decode_request& request,
                                                     image& scratch) const {
  if (!detail::is_jpeg(bytes)) return builtin_decoder{}.decode(bytes, request, scratch);
  detail::jpeg::frame file;
  detail::jpeg::frame_reader::read(bytes, file);
  const bool has_end_marker = file.has_end_marker;
  // An arithmetic decoder cannot tell that its data ended too soon.
  if (!has_end_marker && file.header.arithmetic) detail::image_bytes{bytes, "JPEG"}.cut_short();

  detail::turbo_pass pass;
  const std::size_t shrink = std::bit_floor(std::clamp<std::size_t>(request.max_shrink, 1, 8));
  const image_size size = pass.start(bytes, shrink);
  const rectangle region = pass.narrow_to(detail::shrunk(request.region, shrink));
  const auto order = file.header.components == 1 ? channel_order::gray : channel_order::rgba;
  scratch.reset(size, order);  // So that no other region of this size of image has to allocate.
  const mutable_image_view rows = scratch.reset({region.width, size.height}, order);

  const mutable_image_view out = rows.part({0, 0, region.width, region.height});
  pass.read(region.top, out);
  // The last row proves it whole.
  if ((!has_end_marker || request.check_all) && region.bottom() < size.height) {
    pass.read(size.height - 1, rows.part({0, size.height - 1, region.width, 1}));
  }
  if (has_end_marker) pass.finish();
  return {out, region.left, region.top, shrink};
}

MILLRACE_INLINE std::string turbo_decoder::describe() const {
  static const std::string text = detail::concat("libjpeg-turbo ", LIBJPEG_TURBO_VERSION_NUMBER,
                                                 " ", detail::decoder_fingerprint(*this));
  return text;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_TURBO_DECODER_IPP
