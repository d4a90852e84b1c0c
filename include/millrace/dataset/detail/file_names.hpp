// What a file's name says about it. Only whether it is meant as an image: its format goes by
// content.
#ifndef MILLRACE_DATASET_DETAIL_FILE_NAMES_HPP
#define MILLRACE_DATASET_DETAIL_FILE_NAMES_HPP

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

inline bool has_extension(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         std::find(choices.begin(), choices.end(), ascii_lower_case(name.substr(dot + 1))) !=
             choices.end();
}

/// A path without its extension, if it has one.
inline std::string_view less_extension(std::string_view path) {
  const std::size_t last = path.find_last_of("./");
  return last != std::string_view::npos && path[last] == '.' ? path.substr(0, last) : path;
}

/// Includes formats that no decoder of ours reads, so that they are reported and not left out.
inline bool has_image_extension(std::string_view name) {
  return has_extension(name,
                       {"jpg",  "jpeg", "png",  "bmp", "gif", "ppm", "pgm", "pbm",  "pnm", "pam",
                        "jpe",  "jfif", "mpo",  "dib", "tga", "psd", "hdr", "webp", "tif", "tiff",
                        "heic", "heif", "avif", "jxl", "jp2", "j2k", "exr", "qoi",  "ico", "pcx",
                        "svg",  "dcm",  "dng",  "cr2", "cr3", "nef", "arw", "orf",  "raf", "rw2"});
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

#endif  // MILLRACE_DATASET_DETAIL_FILE_NAMES_HPP
