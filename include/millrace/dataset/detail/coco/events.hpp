// Parses a COCO file through nlohmann/json's SAX interface, so that no document is built.
#ifndef MILLRACE_DATASET_DETAIL_COCO_EVENTS_HPP
#define MILLRACE_DATASET_DETAIL_COCO_EVENTS_HPP

#if !__has_include(<nlohmann/json.hpp>)
#error "Millrace needs the headers of nlohmann/json to read COCO (Debian: nlohmann-json3-dev)"
#include <nlohmann json is missing>  // Fatal, unlike #error, so that no other errors follow.
#endif

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <istream>
#include <nlohmann/json.hpp>
#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/coco.hpp"
#include "millrace/dataset/detail/coco/instance_events.hpp"
#include "millrace/dataset/detail/coco/tables.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"

namespace millrace::inline v1::detail::coco {

/// The SAX handler. `depth_` is 1 in the top object, 2 in a table's array, and 3 in one of its
/// rows. A panoptic annotation's "segments_info" counts as a table of annotations.
class sax_handler {
 public:
  sax_handler(std::string file, bool boxes_only)
      : file_{std::move(file)}, boxes_only_{boxes_only} {}

  tables found;

  bool null() { return scalar(""); }
  bool boolean(bool value) { return scalar(depth_ > 3 ? "" : value ? "1" : "0"); }
  bool number_integer(std::int64_t value) { return integer(value); }
  bool number_unsigned(std::uint64_t value) { return integer(value); }
  bool number_float(double value, const std::string& /*text*/) {
    if (instance_.is_active()) return instance_.number(value);
    if (!is_wanted()) return true;
    const bool is_whole = std::abs(value) < 1e18 && value == std::floor(value);
    return scalar(is_whole ? exact_text(static_cast<std::int64_t>(value)) : exact_text(value));
  }
  bool string(const std::string& value) { return scalar(value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return true; }

  bool key(const std::string& name) {
    if (instance_.is_active()) {
      instance_.key(name);
    } else if (depth_ == 1) {
      table_ = name == "images"        ? table::images
               : name == "annotations" ? table::annotations
               : name == "categories"  ? table::categories
                                       : table::other;
    } else if (depth_ == 3) {
      key_ = name;
      in_bbox_ = table_ == table::annotations && name == "bbox";
      if (table_ == table::annotations && !boxes_only_) instance_.begin(name, *row_);
    } else if (depth_ == 4) {
      in_rotation_ = table_ == table::annotations && key_ == "attributes" && name == "rotation";
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (instance_.is_active()) return instance_.enter(true);
    if (depth_ == 1) refuse_malformed_table();
    if (depth_ == 2) {
      if (table_ == table::images) found.images.emplace_back();
      if (table_ == table::annotations) {
        row_ = panoptic_ != nullptr ? &panoptic_->segments.emplace_back()
                                    : &found.annotations.emplace_back();
      }
      if (table_ == table::categories) found.categories.emplace_back();
    }
    return enter(depth_ >= 3);
  }

  bool start_array(std::size_t /*size*/) {
    if (instance_.is_active()) return instance_.enter(false);
    if (depth_ == 3 && table_ == table::annotations && key_ == "segments_info" &&
        panoptic_ == nullptr) {
      panoptic_ = row_;
      panoptic_->is_panoptic = true;
      depth_ = 2;
      return true;
    }
    if (depth_ == 0) {
      fail(errc::unsupported, file_, " is a list, as of results; COCO's annotations are an object ",
           "with \"images\", \"annotations\" and \"categories\"");
    }
    if (depth_ == 2) refuse_malformed_table();
    return enter(depth_ >= 4);
  }

  bool end_object() { return end_array(); }
  bool end_array() {
    if (instance_.is_active()) return instance_.leave();
    if (depth_ == 2 && panoptic_ != nullptr) {
      row_ = std::exchange(panoptic_, nullptr);
      depth_ = 3;
      return true;
    }
    if (--depth_ < 3) in_bbox_ = false;
    in_rotation_ = false;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const std::exception& cause) const {
    const std::string_view message = cause.what();
    fail(errc::corrupt, file_, " is not JSON: ", message.substr(message.find(' ') + 1, 300));
  }

 private:
  enum class table { other, images, annotations, categories };

  [[nodiscard]] bool is_wanted() const noexcept {
    return depth_ <= 3 || in_bbox_ || in_rotation_ || is_in_keypoint_names();
  }

  template <class Integer>
  bool integer(Integer value) {
    if (instance_.is_active()) return instance_.number(static_cast<double>(value));
    return !is_wanted() || scalar(exact_text(value));
  }

  [[nodiscard]] bool is_in_keypoint_names() const noexcept {
    return depth_ == 4 && table_ == table::categories && key_ == "keypoints";
  }

  bool enter(bool is_nested_in_bbox) {
    if (in_bbox_ && is_nested_in_bbox) row_->is_bbox_numeric = false;
    ++depth_;
    return true;
  }

  void refuse_malformed_table() const {
    if (table_ == table::other) return;
    fail(errc::corrupt, file_, " is not in COCO's form: its \"images\", \"annotations\" and ",
         "\"categories\" must be lists of objects");
  }

  bool scalar(std::string_view text) {
    if (instance_.is_active()) return instance_.text(text);
    if (depth_ == 2) refuse_malformed_table();
    if (in_bbox_) {
      annotation_row& row = *row_;
      const std::optional<double> number = parse_number<double>(text);
      if (!number || !std::isfinite(*number)) row.is_bbox_numeric = false;
      if (row.bbox_size < row.bbox.size()) row.bbox[row.bbox_size] = number.value_or(0);
      ++row.bbox_size;
    } else if (in_rotation_ && depth_ == 4) {
      row_->rotation = parse_number<double>(text).value_or(0);
    } else if (depth_ == 3 && table_ == table::annotations) {
      annotation_row& row = *row_;
      if (key_ == "id") row.id = text;
      if (key_ == "image_id") row.image_id = text;
      if (key_ == "file_name") row.file_name = text;
      if (key_ == "category_id") row.category_id = text;
      if (key_ == "iscrowd" && !text.empty() && text != "0") row.crowd = text == "1" ? 1 : 2;
    } else if (depth_ == 3 && table_ == table::images) {
      image_row& row = found.images.back();
      if (key_ == "id") row.id = text;
      if (key_ == "file_name") row.file_name = text;
      if (key_ == "width") row.width = parse_number<double>(text).value_or(0);
      if (key_ == "height") row.height = parse_number<double>(text).value_or(0);
    } else if (depth_ == 3 && table_ == table::categories) {
      if (key_ == "id") found.categories.back().id = text;
      if (key_ == "name") found.categories.back().name = text;
    } else if (is_in_keypoint_names()) {
      found.categories.back().keypoints.emplace_back(text);
    }
    return true;
  }

  std::string file_;
  bool boxes_only_;
  annotation_row* row_ = nullptr;       // The annotation or segment that is being read.
  annotation_row* panoptic_ = nullptr;  // The annotation whose segments are being read.
  instance_events instance_;
  std::size_t depth_ = 0;
  table table_ = table::other;
  std::string key_;
  bool in_bbox_ = false;
  bool in_rotation_ = false;
};

/// Python's json module writes NaN and Infinity, which are not JSON and which nlohmann/json
/// refuses. This overwrites each with an empty list of the same length, which no used field accepts
/// as a number, and which keeps the columns in error messages right.
class non_finite_filter {
 public:
  /// Returns how many characters were filtered. The caller passes the rest again with the next
  /// block, since NaN or Infinity may straddle two blocks.
  std::size_t apply(std::span<char> text, bool is_last) {
    constexpr std::string_view words[] = {"NaN", "Infinity", "-Infinity"};
    const std::size_t end = is_last ? text.size() : text.size() - words[2].size();
    std::size_t at = 0;
    for (; at < end; ++at) {
      const char letter = text[at];
      if (letter == '"') in_string_ = !in_string_;
      if (in_string_ && letter == '\\' && at + 1 < text.size()) ++at;
      if (in_string_ || (letter != 'N' && letter != 'I' && letter != '-')) continue;
      for (const std::string_view word : words) {
        if (!std::string_view{&text[at], text.size() - at}.starts_with(word)) continue;
        std::fill_n(&text[at], word.size(), ' ');
        text[at] = '[';
        at += word.size() - 1;
        text[at] = ']';
      }
    }
    return at;
  }

 private:
  bool in_string_ = false;
};

/// A stream buffer that reads a file in blocks, and reports progress.
class block_input : public std::streambuf {
 public:
  block_input(const std::filesystem::path& path, const coco_options& options)
      : source_{path}, reading_{"reading annotations", source_.size(), options} {}

 protected:
  int_type underflow() override {
    const std::size_t read = source_.read_up_to(done_, std::as_writable_bytes(std::span{block_}));
    const std::size_t count = filter_.apply(std::span{block_}.first(read), read < block_.size());
    done_ += count;
    reading_.advance(count);
    setg(block_.data(), block_.data(), block_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(block_.front());
  }

 private:
  file source_;
  progress_meter reading_;
  non_finite_filter filter_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 20U);
  std::uint64_t done_ = 0;
};

template <class... OnUse>
tables read_tables(const std::filesystem::path& path, const coco_options& options) {
  std::string start(4, '\0');
  start.resize(file{path}.read_up_to(0, std::as_writable_bytes(std::span{start})));
  sax_handler handler{path, options.boxes_only};
  if (marked_encoding(start, {}) == "UTF-8") {
    block_input blocks{path, options};
    std::istream stream{&blocks};
    nlohmann::json::sax_parse(stream, &handler);
  } else {
    std::string text = read_text_file(path, {}, "save it as UTF-8");
    non_finite_filter{}.apply(text, true);
    nlohmann::json::sax_parse(text, &handler);
  }
  return std::move(handler.found);
}

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_EVENTS_HPP
