// The definitions behind image.hpp, but for its decoders.
#ifndef MILLRACE_IMAGE_IMAGE_IPP
#define MILLRACE_IMAGE_IMAGE_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/image/canvas.ipp"
#include "millrace/image/detail/formats/png_writer.hpp"
#include "millrace/image/image_file.hpp"
#include "millrace/image/instance_mask.ipp"
#include "millrace/image/raster.ipp"
#include "millrace/image/resize.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE image read_image_file(const std::filesystem::path& path,
                                      const decode_options& options, decoder_ref codec) {
  const std::vector<std::byte> bytes = read_file(path);
  try {
    return decode_image(bytes, options, codec);
  } catch (const error& cause) {
    fail(cause.code(), "cannot decode ", path.native(), ": ", cause.what());
  }
}

}  // namespace detail

MILLRACE_INLINE resize::resize(fit kind, image_size size, const resize_options& options)
    : fit_{kind}, size_{detail::checked_size(size, "resize")}, options_{options} {
  if (kind == fit::crop || kind == fit::pad || options.enlarge) {
    detail::checked_output_size(kind == fit::longer_side ? image_size{size.width, 1} : size,
                                "resize");
  }
  if (options.max_size != 0 && (kind != fit::shorter_side || options.max_size <= size.width)) {
    detail::fail(errc::invalid_argument, "max_size needs a size that is one number, and smaller");
  }
}

MILLRACE_INLINE std::string resize::describe() const {
  constexpr std::array names{"exact", "shorter side", "longer side", "crop to fit", "pad to fit"};
  const bool may_pad = fit_ == fit::pad || (fit_ == fit::crop && !options_.enlarge);
  return detail::concat(
      "resize(", names[static_cast<std::size_t>(fit_)], " ", size_, ", ",
      to_string(options_.filter), options_.enlarge ? "" : ", never enlarging",
      options_.max_size == 0 ? "" : detail::concat(", at most ", options_.max_size),
      may_pad ? ", fill " + detail::color_text(options_.fill) : "", ")");
}

MILLRACE_INLINE image_size resize::scaled(image_size from) const {
  image_size to = size_;
  if (fit_ != fit::exact) {
    const std::size_t across = detail::checked_product({size_.width, from.height}, "the resize");
    const std::size_t down = detail::checked_product({size_.height, from.width}, "the resize");
    const bool covers = fit_ == fit::shorter_side || fit_ == fit::crop;
    if ((across >= down) == covers) {
      to.height = std::max<std::size_t>(across / from.width, 1);
    } else {
      to.width = std::max<std::size_t>(down / from.height, 1);
    }
  }
  if (const std::size_t longer = std::max(to.width, to.height), most = options_.max_size;
      most != 0 && longer > most) {
    const auto capped = [&](std::size_t side) {
      return std::max<std::size_t>(detail::checked_product({side, most}, "the resize") / longer, 1);
    };
    to = {capped(to.width), capped(to.height)};
  }
  if (options_.enlarge) return to;
  return {std::min(to.width, from.width), std::min(to.height, from.height)};
}

MILLRACE_INLINE void write_png(const std::filesystem::path& path, const image_view& pixels) {
  canvas picture;
  picture.open(pixels, pixels.channels() == 1 ? 1 : 3);
  detail::write_file(path, detail::png::encoder::encode(picture.pixels()));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_IMAGE_IPP
