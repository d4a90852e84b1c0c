// Turns the files of an image list's further rasters into record values.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_LIST_RASTERS_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_LIST_RASTERS_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/dataset/detail/prepare/raster_carrier.hpp"
#include "millrace/dataset/detail/prepare/source_files.hpp"

namespace millrace::inline v1::detail {

/// One raster of one record, and the memory that its value points into.
struct fetched_raster {
  std::vector<std::byte> file;
  std::vector<std::byte> planes;
  stored_image value;
};

class list_rasters {
 public:
  list_rasters(const raster_fields& rasters, source_files& files, const prepare_options& options)
      : fields_{rasters.further}, files_{&files}, options_{&options} {}

  [[nodiscard]] bool any() const noexcept { return !fields_.empty(); }

  [[nodiscard]] std::uint64_t file_bytes(std::size_t index) const {
    std::uint64_t bytes = 0;
    for (std::size_t at = 0; at < fields_.size(); ++at)
      bytes += files_->size_of(files_->raster_of(at, index));
    return bytes;
  }

  /// Fills `into`, or adds to `fault`. Returns false if a file changed meanwhile.
  bool fetch(std::size_t index, const image_result& picture, std::vector<fetched_raster>& into,
             std::optional<std::string>& fault) const {
    into.resize(fields_.size());
    for (std::size_t at = 0; at < fields_.size(); ++at) {
      const std::size_t file = files_->raster_of(at, index);
      const digest expected = files_->content_of(file);
      fetched_raster& made = into[at];
      const auto cause = failure_of([&] {
        naming_raster(fields_[at], [&] { files_->read(file, made.file); });
        made.value = carry_raster(fields_[at], made.file, picture.frame(), *options_, made.planes);
      });
      if (files_->content_of(file) != expected) return false;
      if (cause) fault = fault ? concat(*fault, "; ", *cause) : *cause;
    }
    return true;
  }

  /// Puts the rasters in place of their paths.
  void set_values(const std::vector<fetched_raster>& made, std::vector<field_value>& values) const {
    for (std::size_t at = 0; at < fields_.size(); ++at)
      values[fields_[at].position] = made[at].value;
  }

 private:
  std::vector<raster_field> fields_;
  source_files* files_;
  const prepare_options* options_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_LIST_RASTERS_HPP
