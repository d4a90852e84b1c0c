// Samples in memory, which `prepare` takes one by one.
#ifndef MILLRACE_DATASET_SAMPLE_STREAM_HPP
#define MILLRACE_DATASET_SAMPLE_STREAM_HPP

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/cache/key.hpp"
#include "millrace/core/error.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// What `next` throws for a sample that it cannot give. That sample counts as a bad image.
struct bad_sample : error {
  explicit bad_sample(const std::string& reason) : error{errc::corrupt, reason} {}
};

/// Samples that can be had once and in order, such as the rows of a query.
struct sample_stream {
  /// An image, and any other fields, among which those of `field_for` have their roles. `next` may
  /// add to the classes.
  millrace::schema schema = {};
  /// Puts a value for each field into the vector, which is empty, or returns false at the end.
  /// What the values point to need last only until the next call. It is called on the thread that
  /// called `prepare`, and its exceptions pass through, except `bad_sample`.
  std::function<bool(std::vector<field_value>&)> next = {};
  /// All that decides the samples, on your word: if the cache has their file, `next` is not
  /// called, unless the output exists and may be one of their `inputs`. By default the key is their
  /// content, so all are read but only new images are decoded.
  std::optional<cache_key> key = {};
  std::size_t expected_size = 0;  ///< For progress; 0 if it is not known.
  /// Makes a `key` that stands for another number of samples than `expected_size` an error.
  bool size_is_exact = false;
  /// The files that the samples come from, which the output may not replace. `next` may add to
  /// them.
  std::vector<std::string> inputs = {};
  /// Of the sample that `next` gave last, the file that the image or mask in a field may have been
  /// decoded from, or nothing. A guess is safe: the file is stored only if it has those very
  /// pixels.
  std::function<std::span<const std::byte>(std::size_t field)> file_of = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SAMPLE_STREAM_HPP
