// An open dataset of any format, and the files behind it.
#ifndef MILLRACE_FORMATS_DATASET_HPP
#define MILLRACE_FORMATS_DATASET_HPP

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/record/any_source.hpp"
#include "millrace/remote/storage.hpp"

namespace millrace::inline v1 {

enum class data_format : std::uint8_t { mill, beton, recordio, webdataset, cifar10, cifar100, idx };

constexpr std::string_view to_string(data_format format) noexcept {
  switch (format) {
    case data_format::mill: return "mill";
    case data_format::beton: return "beton";
    case data_format::recordio: return "recordio";
    case data_format::webdataset: return "webdataset";
    case data_format::cifar10: return "cifar10";
    case data_format::cifar100: return "cifar100";
    case data_format::idx: return "idx";
  }
  return "unknown";
}

/// One file of a dataset.
struct data_file {
  std::filesystem::path path = {};  ///< For a URL, `without_secrets`.
  data_format format = data_format::mill;
  /// `path`, or the identical copy that is read in its place.
  std::filesystem::path served_from = {};
  /// For a gzipped file, the cache's entry that is read in its place; otherwise empty.
  std::filesystem::path unpacked = {};
  /// The files beside it that were read with it: labels, an index or class names.
  std::vector<std::filesystem::path> companions = {};
  /// For a URL, the open file.
  std::optional<remote_file> remote = {};
};

/// What `open_dataset` returns: a Source. Copies share the open files.
class dataset : public any_source {
 public:
  dataset(const any_source& records, std::vector<data_file> files)
      : any_source{records}, files_{std::move(files)} {}

  /// In the order of their records.
  [[nodiscard]] std::span<const data_file> files() const noexcept { return files_; }

 private:
  std::vector<data_file> files_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_DATASET_HPP
