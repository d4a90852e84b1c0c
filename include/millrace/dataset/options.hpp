// What `prepare` is asked, and what it answers.
#ifndef MILLRACE_DATASET_OPTIONS_HPP
#define MILLRACE_DATASET_OPTIONS_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/key.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/image_list.hpp"
#include "millrace/image/resize.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/reader.hpp"

namespace millrace::inline v1 {

enum class store_as {
  automatic,  ///< `raw` if any option changes the pixels, otherwise `original`.
  raw,        ///< Decoded pixels.
  original,   ///< Each image as it came, once it is known to decode.
  jpeg,       ///< Encoded as JPEG, but a JPEG that no option changes as it came. Masks are PNG.
};

enum class on_bad_image { fail, skip };

/// What masks, boxes and points were drawn on, where an image has an EXIF orientation.
enum class drawn_on {
  automatic,  ///< Whichever their size fits. If both, as in the other images, or else upright.
  upright,    ///< The image as a viewer shows it.
  stored,     ///< Its pixels as the file stores them.
};

/// Your own work on each image. `key` holds its name, its version and all that shapes its result.
/// `apply` is called from many threads. A `millrace::error` from it marks that image as bad.
struct preprocessing_step {
  cache_key key;
  std::function<void(canvas&)> apply;
};

struct prepare_options {
  std::optional<millrace::resize> resize = {};
  std::vector<preprocessing_step> steps = {};  ///< In order, after the resize.
  store_as store = store_as::automatic;
  std::optional<int> quality = {};  ///< For `store_as::jpeg`: from 1 to 100, and by default 90.
  decode_options decoding = {};
  std::string image_field = {};  ///< Of a source with several images, the one to work on.
  std::size_t max_file_bytes = 1'000'000'000;  ///< A larger file is bad, and is not read.
  on_bad_image on_bad = on_bad_image::fail;
  /// Where to put the file. By default it lies in the cache, from which it may later be evicted.
  std::filesystem::path output = {};
  progress_callback progress = {};
  std::stop_token stop = {};
  millrace::drawn_on drawn_on = millrace::drawn_on::automatic;
  /// The index of padding in masks, here and later in a loader. By default the source's, or else
  /// 255, or 65535 if any mask has 16 bits, or 0 if the masks have white objects on black.
  std::optional<std::uint16_t> mask_fill = {};
};

/// What one call of `prepare` did.
struct prepare_report {
  std::size_t decoded = 0;
  std::size_t reused = 0;
  std::uint64_t source_bytes_read = 0;
  std::vector<bad_file> skipped = {};
  /// What differs from the last build from the same place. Empty if the whole file was reused.
  std::vector<std::string> changes = {};
  /// The size of the source, to set beside `file_bytes()`, or 0 if it is not known.
  std::uint64_t source_bytes = 0;
};

/// An open .mill file, and how it came about.
class prepared_dataset : public record_reader<> {
 public:
  prepared_dataset(const record_reader<>& records, prepare_report report)
      : record_reader<>{records}, report_{std::move(report)} {}

  [[nodiscard]] const prepare_report& report() const noexcept { return report_; }

 private:
  prepare_report report_;
};

#ifdef MILLRACE_COMPILED_ONCE
extern template auto any_source::hold(record_reader<>&) -> std::shared_ptr<const interface>;
extern template auto any_source::hold(prepared_dataset&) -> std::shared_ptr<const interface>;
#endif

/// Every bad image of a build, in the message and as a list. Its code is `errc::corrupt`.
class bad_images : public error {
 public:
  bad_images(const std::string& origin, std::vector<bad_file> files, const std::string& outcome)
      : error{errc::corrupt, describe(origin, files) + outcome}, files_{std::move(files)} {}

  [[nodiscard]] const std::vector<bad_file>& files() const noexcept { return files_; }

 private:
  static std::string describe(const std::string& origin, const std::vector<bad_file>& files);

  std::vector<bad_file> files_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_OPTIONS_HPP
