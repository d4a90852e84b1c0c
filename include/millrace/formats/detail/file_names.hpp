// What a file's name says about it. Only whether it is meant as an image: its format goes by
// content.
#ifndef MILLRACE_FORMATS_DETAIL_FILE_NAMES_HPP
#define MILLRACE_FORMATS_DETAIL_FILE_NAMES_HPP

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

inline std::string extension_of(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : ascii_lower_case(name.substr(dot + 1));
}

inline bool has_extension(std::string_view name, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), extension_of(name)) != choices.end();
}

/// A path without its extension, if it has one.
inline std::string_view less_extension(std::string_view path) {
  const std::size_t last = path.find_last_of("./");
  return last != std::string_view::npos && path[last] == '.' ? path.substr(0, last) : path;
}

/// Of the members of a WebDataset's sample, the first of these is its image, so the formats of
/// masks come last. "img" and "image" are WebDataset's own, and name no image file elsewhere.
inline constexpr auto image_suffixes =
    std::to_array<std::string_view>({"jpg", "jpeg", "webp", "tif", "tiff", "ppm", "img", "image",
                                     "png", "pgm", "bmp", "gif", "pbm"});

/// Includes formats that no decoder of ours reads, so that they are reported and not left out.
inline bool has_image_extension(std::string_view name) {
  const std::string suffix = extension_of(name);
  if (std::ranges::count(image_suffixes, suffix) != 0) return suffix != "img" && suffix != "image";
  return has_extension(name,
                       {"pnm",  "pam",  "jpe", "jfif", "mpo", "dib", "tga", "psd", "hdr", "heic",
                        "heif", "avif", "jxl", "jp2",  "j2k", "exr", "qoi", "ico", "pcx", "svg",
                        "dcm",  "dng",  "cr2", "cr3",  "nef", "arw", "orf", "raf", "rw2"});
}

/// Files that often lie beside each image, and are too many to open one by one.
inline bool has_sidecar_extension(std::string_view name) {
  return has_extension(name, {"txt", "json", "xml", "csv", "tsv", "cls", "caption", "xmp", "npy",
                              "npz", "md", "yaml", "yml", "mill"});
}

/// What editors, archivers and file managers leave in a folder.
inline bool is_clutter(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__" ||
         name == "Thumbs.db" || name == "@eaDir" || name == "$RECYCLE.BIN" ||
         name == "System Volume Information" || name == "lost+found";
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_FILE_NAMES_HPP
