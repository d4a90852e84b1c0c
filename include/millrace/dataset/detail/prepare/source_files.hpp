// The files of an image list, and what is known of their contents without reading them.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_SOURCE_FILES_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_SOURCE_FILES_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "millrace/cache/detail/file_digests.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/record/output_guard.hpp"

namespace millrace::inline v1::detail {

/// The images are numbered first, then any masks, and then each further raster. Calls about
/// different files are safe from different threads.
class source_files {
 public:
  /// Examines every file, and reads none.
  source_files(const image_list& images, const prepare_options& options, const cache_store& store,
               executor_ref threads)
      : images_{&images},
        max_file_bytes_{options.max_file_bytes},
        folder_{root()},
        remembered_{store, folder_.stamp(".").value_or(file_stamp{})},
        rasters_{raster_columns(images)},
        sizes_(raster_of(rasters_.size(), 0)),
        contents_(sizes_.size(), unknown) {
    constexpr std::size_t step = 512;
    const output_guard guard{options.output};
    for (const bad_file& bad : images.rejected) guard.check(root() / bad.file);
    const std::optional<file_stamp> output = stamp_of(options.output);
    progress_meter examining{"examining", sizes_.size(), options};
    for_each_index(threads, ceil_div(sizes_.size(), step), [&](std::size_t block, std::size_t) {
      const std::size_t end = std::min(sizes_.size(), (block + 1) * step);
      for (std::size_t index = block * step; index < end; ++index) {
        // Each file is examined anyway, which spares the guard a look at all the others.
        if (const auto stamp = examine(index); stamp && stamp == output)
          guard.check(root() / name_of(index));
      }
      examining.advance(end - block * step);
    });
  }

  [[nodiscard]] std::filesystem::path root() const {
    return images_->root.empty() ? "." : images_->root;
  }

  [[nodiscard]] std::size_t mask_of(std::size_t image) const { return images_->size() + image; }
  [[nodiscard]] std::size_t raster_of(std::size_t raster, std::size_t image) const {
    return images_->masks.size() + (1 + raster) * images_->size() + image;
  }
  [[nodiscard]] bool is_known(std::size_t index) const { return contents_[index] != unknown; }
  [[nodiscard]] std::uint64_t size_of(std::size_t index) const { return sizes_[index]; }
  [[nodiscard]] digest content_of(std::size_t index) const { return contents_[index]; }
  [[nodiscard]] bool all_known() const {
    return std::count(contents_.begin(), contents_.end(), unknown) == 0;
  }
  [[nodiscard]] std::uint64_t total_bytes() const {
    return std::accumulate(sizes_.begin(), sizes_.end(), std::uint64_t{0});
  }
  [[nodiscard]] std::uint64_t bytes_read() const noexcept { return bytes_read_; }

  /// Reads a file, and from then on takes these very bytes as its content. An error gives the
  /// cause without the file's name.
  void read(std::size_t index, std::vector<std::byte>& bytes) {
    const std::filesystem::path path = root() / name_of(index);
    const digest expected = std::exchange(contents_[index], unreadable);
    try {
      const file source{path};
      const observation before = observation::of(source);
      if (before.stamp.size > max_file_bytes_) {
        fail(errc::limit_exceeded, "its ", before.stamp.size, " bytes are over the limit of ",
             max_file_bytes_, " (`max_file_bytes`)");
      }
      bytes.resize(before.stamp.size);
      bytes.resize(source.read_up_to(0, bytes));
      bytes_read_ += bytes.size();
      sizes_[index] = bytes.size();
      contents_[index] = hash(bytes);
      if (contents_[index] != expected) remembered_.remember(source, before, contents_[index]);
    } catch (const error& failure) {
      const std::string message = failure.what();
      const std::string lead = printable(path.native()) + ": ";
      const std::size_t at = message.find(lead);
      fail(failure.code(), message.substr(at == std::string::npos ? 0 : at + lead.size()));
    }
  }

  /// Hashes the masks and rasters that the cache does not know, for the dataset's key.
  void read_unknown_targets(const prepare_options& options, executor_ref threads) {
    const std::size_t count = sizes_.size() - images_->size();
    if (count == 0) return;
    progress_meter reading{rasters_.empty() ? "reading masks" : "reading rasters", count, options};
    for_each_index(threads, count, [&](std::size_t at, std::size_t) {
      std::vector<std::byte> bytes;
      if (const std::size_t index = images_->size() + at; !is_known(index))
        attempt([&] { read(index, bytes); });
      reading.advance();
    });
  }

  /// Adds the samples, as they are now known, to the key of a dataset.
  [[nodiscard]] cache_key add_to(cache_key key) const {
    const auto add = [&]<class T>(const std::string& name, const std::vector<T>& values) {
      key.add(name, digest_of_values<T>(values));
    };
    key.add("number of images", images_->size());
    const std::span contents{contents_};
    key.add("image contents", digest_of_values(contents.first(images_->size())));
    if (!images_->masks.empty()) {
      key.add("mask contents", digest_of_values(contents.subspan(mask_of(0), images_->size())));
    }
    for (const raster_role& role : images_->rasters)
      key.add("raster " + role.field, role.options_text());
    if (!rasters_.empty())
      key.add("raster contents", digest_of_values(contents.subspan(raster_of(0, 0))));
    if (const annotated_with fields{*images_}; fields.boxes || fields.points) {
      key.add("annotations", digest_of_annotations(images_->annotations));
      key.add("annotated with", concat(fields.boxes, fields.crowd, fields.points));
    }
    add("file names", images_->names);
    add("labels", images_->labels);
    add("classes", images_->classes);
    std::vector<std::string> columns;
    for (const list_column& column : images_->columns) {
      columns.push_back(concat(column.name, ':', column.values.index()));
      std::visit([&](const auto& values) { add("column " + column.name, values); }, column.values);
    }
    add("list of columns", columns);
    std::vector<std::string> rejected;
    rejected.reserve(images_->rejected.size());
    for (const bad_file& bad : images_->rejected) rejected.push_back(bad.file + ": " + bad.reason);
    add("rejected files", rejected);
    return key;
  }

  /// Saves the digests of the files that were read. Returns the bytes added to the cache.
  std::uint64_t save_digests() { return remembered_.write_back(); }

 private:
  // No file has either digest.
  static constexpr digest unknown{0, 0};
  static constexpr digest unreadable{0, 1};

  [[nodiscard]] const std::string& name_of(std::size_t index) const {
    if (index >= raster_of(0, 0)) {
      const std::size_t number = index - raster_of(0, 0);
      return (*rasters_[number / images_->size()])[number % images_->size()];
    }
    return index < images_->size() ? images_->names[index]
                                   : images_->masks[index - images_->size()];
  }

  std::optional<file_stamp> examine(std::size_t index) {
    const std::optional<file_stamp> stamp = folder_.stamp(name_of(index).c_str());
    const bool may_read = stamp && stamp->size <= max_file_bytes_;
    sizes_[index] = may_read ? stamp->size : 0;
    contents_[index] = may_read ? remembered_.recall(*stamp).value_or(unknown) : unreadable;
    return stamp;
  }

  const image_list* images_;
  std::size_t max_file_bytes_;
  open_folder folder_;
  digest_table remembered_;
  std::vector<const std::vector<std::string>*> rasters_;
  std::vector<std::uint64_t> sizes_;
  std::vector<digest> contents_;
  std::atomic<std::uint64_t> bytes_read_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_SOURCE_FILES_HPP
