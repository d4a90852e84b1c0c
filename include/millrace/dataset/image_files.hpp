// Image files as a source, read where they lie.
#ifndef MILLRACE_DATASET_IMAGE_FILES_HPP
#define MILLRACE_DATASET_IMAGE_FILES_HPP

#include <cstddef>
#include <string>
#include <vector>

#include "millrace/dataset/image_list.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1 {

/// The fields are "image", "label" if the list has labels, and "name". Each read opens a file, and
/// nothing is cached or checked ahead: it suits one pass, and `prepare` suits many.
class image_files {
 public:
  /// Throws `bad_images` if the list has rejected any.
  explicit image_files(image_list images);

  [[nodiscard]] std::size_t size() const noexcept { return images_.size(); }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return schema_; }
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] std::string record_name(std::size_t index) const;

  /// Reads every file.
  [[nodiscard]] digest identity() const;
  /// Of the names and labels alone.
  [[nodiscard]] digest fingerprint() const;

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const;

 private:
  image_list images_;
  millrace::schema schema_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_IMAGE_FILES_HPP
