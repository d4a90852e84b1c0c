// Telling a dataset's format from its bytes.
#ifndef MILLRACE_FORMATS_DETAIL_RECOGNISE_HPP
#define MILLRACE_FORMATS_DETAIL_RECOGNISE_HPP

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "millrace/formats/dataset.hpp"
#include "millrace/formats/detail/beton/layout.hpp"
#include "millrace/formats/detail/cifar/reader.hpp"
#include "millrace/formats/detail/idx/reader.hpp"
#include "millrace/formats/detail/recordio/frames.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/formats/detail/webdataset/tar.hpp"
#include "millrace/record/detail/mill/format.hpp"

namespace millrace::inline v1::detail {

/// The surest signs go first. A damaged file still counts, so that its reader can say what is
/// wrong.
inline std::optional<data_format> recognise(scanner& source) {
  const std::string_view start = source.start(mill::magic.size());
  if (start == std::string_view{mill::magic.data(), mill::magic.size()}) return data_format::mill;
  if (start.starts_with(recordio::magic)) return data_format::recordio;
  if (tar::recognises(source)) return data_format::webdataset;
  // CIFAR starts with a label and pixels, which can pass for a damaged header of these two.
  if (const int signs = beton::signs_in(source);
      signs == 3 || (signs == 2 && !cifar::is_whole(source))) {
    return data_format::beton;
  }
  if (idx::recognises(source) && (idx::is_believable(source) || !cifar::is_whole(source))) {
    return data_format::idx;
  }
  return cifar::recognise(source);
}

/// Throws an error that says what the file is instead, if that can be told.
[[noreturn]] inline void refuse_unrecognised(scanner& source) {
  constexpr auto others = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "it is a ZIP archive; unpack it first"},
      {"PAR1", "it is a Parquet file; read it with millrace.prepare in Python"},
      {"BZh", "it is packed with bzip2; unpack it first"},
      {"\xfd"
       "7zXZ",
       "it is packed with xz; unpack it first"},
      {"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it first"},
      {"\x80\x02}", "it is a Python pickle; for CIFAR, get the binary version"},
      {"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"},
  });
  if (source.size() == 0) source.corrupt(0, "the file is empty");
  for (const auto& [magic, what] : others) {
    if (source.start(magic.size()) == magic) source.unsupported(0, what);
  }
  source.unsupported(0, "its ", source.size(), " bytes are not a .mill, .beton, RecordIO, ",
                     "WebDataset, CIFAR or IDX file, or are one that is cut short or damaged");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_RECOGNISE_HPP
