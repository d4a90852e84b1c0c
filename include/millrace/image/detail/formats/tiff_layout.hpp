// What the samples of a TIFF's first page mean. Kinds that Millrace does not read are refused here.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_LAYOUT_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_LAYOUT_HPP

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "millrace/image/detail/formats/tiff_file.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail::tiff {

/// How a page's samples are stored, whatever they mean.
struct sample_layout {
  explicit sample_layout(const file& source)
      : size{source.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
             source.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
        bits{source.tag(TIFFTAG_BITSPERSAMPLE)},
        samples{source.tag(TIFFTAG_SAMPLESPERPIXEL)},
        format{source.tag(TIFFTAG_SAMPLEFORMAT)},
        photometric{source.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)},
        is_planar{samples > 1 && source.tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE} {}

  [[nodiscard]] bool is_unsigned() const noexcept {
    return format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  }

  friend bool operator==(const sample_layout&, const sample_layout&) = default;

  image_size size;
  std::size_t bits;
  std::size_t samples;
  std::uint16_t format;
  std::uint16_t photometric;
  bool is_planar;
};

/// Whether the current page is an overview or a transparency mask of another.
inline bool is_auxiliary(const file& source) {
  return (source.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
          (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/// ImageJ, OME and tifffile spread one array over several pages, and say so in the description.
inline bool is_stack(const file& source) {
  const std::string_view text = source.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const bool is_array = text.starts_with("ImageJ=") || text.starts_with("{\"shape\"") ||
                        text.find("<OME") != std::string_view::npos;
  if (!is_array || TIFFLastDirectory(source.handle()) != 0) return false;
  const file next{source.bytes()};
  return TIFFReadDirectory(next.handle()) != 0 && !is_auxiliary(next);
}

/// A pixel's samples are its `colors`, then any alpha, then any others.
class page_layout : public sample_layout {
 public:
  explicit page_layout(const file& source) : sample_layout{source} {
    check_is_one_picture(source);
    check_sample_type(source);
    colors = colors_of_photometric(source);
    if (samples < colors) refuse("with too few samples, ", samples, ", for its colour space");
    if (photometric == PHOTOMETRIC_YCBCR) check_ycbcr(source);
    read_extra_samples(source);
  }

  /// Whether its 16 bits may hold fewer, so that `max_value` applies.
  [[nodiscard]] bool is_16_bit() const noexcept {
    return bits == 16 && photometric <= PHOTOMETRIC_RGB;
  }

  [[noreturn]] void refuse_bands() const {
    refuse("of ", samples, " bands, of which an image would keep ", colors,
           "; save the bands that you want as grey or RGB, or keep them all with `rasters=image`");
  }

  std::size_t colors = 0;
  bool has_alpha = false;
  bool is_premultiplied = false;

 private:
  static void check_is_one_picture(const file& source) {
    // A camera's raw file is a TIFF too, whose first page is a preview.
    if ((source.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 ||
        has_text_at(source.bytes(), 8, "CR\x02")) {
      refuse("that starts with a preview, as a camera's raw file does; develop it first");
    }
    if (source.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1 || is_stack(source))
      refuse("stack of channels or slices; save the planes that you want as grey or RGB images, ",
             "or keep them all with `rasters=image`");
  }

  void check_sample_type(const file& source) const {
    if (bits == 0 || bits > 16 || !is_unsigned()) {
      refuse("of ", bits, "-bit ",
             format == SAMPLEFORMAT_UINT  ? "unsigned"
             : format == SAMPLEFORMAT_INT ? "signed"
                                          : "floating-point or complex",
             " samples, and Millrace reads unsigned ones of up to 16 bits, and others with "
             "`rasters=image`");
    }
    const std::uint16_t compression = source.tag(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
      refuse("with compression ", compression, ", which this libtiff lacks");
    if ((compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG) && bits != 8)
      refuse("that holds a ", bits, "-bit JPEG");
  }

  [[nodiscard]] std::size_t colors_of_photometric(const file& source) const {
    switch (photometric) {
      case PHOTOMETRIC_MINISWHITE:
      case PHOTOMETRIC_MINISBLACK:
      case PHOTOMETRIC_PALETTE: return 1;
      case PHOTOMETRIC_RGB:
      case PHOTOMETRIC_YCBCR: return 3;
      case PHOTOMETRIC_CIELAB:
        if (bits != 8 && bits != 16) refuse("in CIELab of ", bits, " bits");
        return 3;
      case PHOTOMETRIC_SEPARATED:
        if (source.tag(TIFFTAG_INKSET) != INKSET_CMYK) refuse("of inks other than CMYK");
        return 4;
      default:
        refuse("with the photometric interpretation ", photometric,
               ", and Millrace reads grey, palette, RGB, CMYK, YCbCr and CIELab");
    }
  }

  /// libtiff converts YCbCr itself. These are the layouts in which its results are tested.
  void check_ycbcr(const file& source) const {
    std::uint16_t across = 0;
    std::uint16_t down = 0;
    TIFFGetFieldDefaulted(source.handle(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    const bool is_jpeg = source.tag(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    const bool is_tested = is_planar ? !is_jpeg && across == 1 && down == 1
                                     : is_jpeg || (across <= 2 && down <= across);
    if (bits != 8 || samples != 3 || !is_tested) {
      refuse("in ", is_planar ? "planar " : "", "YCbCr of ", samples, " ", bits,
             "-bit samples, subsampled ", across, "x", down, "; save it as RGB");
    }
  }

  void read_extra_samples(const file& source) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(source.handle(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    const auto kind_of = [&](std::size_t sample) {
      const bool is_extra = sample < samples && sample + count >= samples;
      return is_extra ? kinds[sample + count - samples] : std::uint16_t{EXTRASAMPLE_UNSPECIFIED};
    };
    // GDAL writes three bands of 16 bits as grey with two further samples. All three are kept.
    if (photometric == PHOTOMETRIC_MINISBLACK && samples >= 3 &&
        kind_of(1) == EXTRASAMPLE_UNSPECIFIED && kind_of(2) == EXTRASAMPLE_UNSPECIFIED) {
      colors = 3;
    }
    has_alpha = kind_of(colors) != EXTRASAMPLE_UNSPECIFIED;
    is_premultiplied = kind_of(colors) == EXTRASAMPLE_ASSOCALPHA;
    if (is_premultiplied && photometric != PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_RGB)
      refuse("with premultiplied alpha that is neither grey nor RGB");
  }
};

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_LAYOUT_HPP
