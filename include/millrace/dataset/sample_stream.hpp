// Samples in memory, which `prepare` takes one by one.
#ifndef MILLRACE_DATASET_SAMPLE_STREAM_HPP
#define MILLRACE_DATASET_SAMPLE_STREAM_HPP

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "millrace/cache/key.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// Samples that can be had once and in order, such as the rows of a query.
struct sample_stream {
  /// An image, and any other fields, among which those of `field_for` have their roles. `next` may
  /// add to the classes.
  millrace::schema schema = {};
  /// Puts a value for each field into the vector, which is empty, or returns false at the end.
  /// What the values point to need last only until the next call. It is called on the thread that
  /// called `prepare`, and its exceptions pass through.
  std::function<bool(std::vector<field_value>&)> next = {};
  /// All that decides the samples, on your word: if the cache has their file, `next` is never
  /// called. By default the key is their content, so all are read but only new images are decoded.
  std::optional<cache_key> key = {};
  std::size_t expected_size = 0;  ///< For progress alone; 0 if it is not known.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SAMPLE_STREAM_HPP
