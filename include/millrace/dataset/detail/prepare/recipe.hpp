// What `prepare` does to each image, and the key that stands for doing it.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "millrace/cache/detail/resolved_key.hpp"
#include "millrace/dataset/detail/jpeg_store.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/detail/prepare/image_result.hpp"
#include "millrace/dataset/detail/prepare/raster_carrier.hpp"
#include "millrace/dataset/detail/value_range_check.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/detail/decoder_ref.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

/// The contents of a result depend on the store:
///
///     raw        the pixels
///     original   any seek index
///     jpeg       the length of a new JPEG, or 0 to keep the original; that JPEG; any seek index
///
/// For an image that is a raster they are a .npy file, or nothing to keep the original.
class recipe {
 public:
  recipe(const prepare_options& options, const decoder_ref& codec, const encoder_ref& compressor,
         const cache_store& store, const raster_fields& rasters)
      : options_{&options},
        raster_{rasters.image},
        codec_{codec},
        jpeg_{jpeg_store::of(options.store, options.quality, compressor)} {
    const decode_options& decoding = options.decoding;
    if (decoding.channels != 1 && decoding.channels != 3) {
      fail(errc::invalid_argument, "an image has 1 or 3 channels, not ", decoding.channels);
    }
    check_max_value(decoding.max_value);
    check_rasters_suit(rasters, options);
    const bool alters = may_resize() || decoding.channels != 3 || !decoding.apply_orientation ||
                        decoding.max_value.value_or(UINT16_MAX) != UINT16_MAX;
    if (alters && options.store == store_as::original) {
      fail(errc::invalid_argument,
           "originals are stored untouched; to resize or change images, store them raw or as JPEG");
    }
    keeps_originals_ = !alters && options.store != store_as::raw && !jpeg_;

    key_.add("decoder", codec.describe()).add("pixel algorithms", pixel_algorithm_version);
    const char* const changed = jpeg_ ? "jpeg" : "raw";
    key_.add("store", keeps_originals_ ? "original" : changed).add("channels", decoding.channels);
    if (may_keep_files()) key_.add("seek index", 1);
    if (jpeg_) jpeg_->add_to(key_);
    if (raster_) key_.add("raster", raster_->role.options_text());
    if (raster_ || !rasters.further.empty()) key_.add("raster store", options.store);
    key_.add("orientation", decoding.apply_orientation);
    if (decoding.max_value) key_.add("max value", *decoding.max_value);
    key_.add("scaled decoding", decoding.scaled_decoding || !may_resize()).add("frame", 3);
    key_.add("resize", options.resize ? options.resize->describe() : "none");
    for (const preprocessing_step& step : options.steps) {
      if (!step.apply) fail(errc::invalid_argument, "step ", step.key.name(), " has no function");
      step_keys_.emplace_back(store, step.key, options.stop);
      key_.add(concat("step ", step_keys_.size(), " (", step.key.name(), ")"),
               step_keys_.back().id());
    }
    id_ = resolved_key{store, key_}.id();
  }

  [[nodiscard]] bool keeps_originals() const noexcept { return keeps_originals_; }

  [[nodiscard]] bool stores_jpeg() const noexcept { return jpeg_.has_value(); }
  [[nodiscard]] bool may_keep_files() const noexcept { return keeps_originals_ || stores_jpeg(); }

  /// Whether the record takes the bytes of the file that `result` was made from.
  [[nodiscard]] bool keeps_file(const image_result& result) const {
    if (raster_) return result.contents().empty();
    return jpeg_ ? load_unaligned<jpeg_length>(result.contents().data()) == 0 : keeps_originals_;
  }

  [[nodiscard]] bool may_resize() const noexcept {
    return options_->resize || !options_->steps.empty();
  }

  /// With the digest of an image's bytes, this is the key of its result.
  [[nodiscard]] digest id() const noexcept { return id_; }

  /// The key of a whole dataset, but for its samples.
  [[nodiscard]] cache_key dataset_key() const {
    // Which images are skipped depends on the formats that this program can decode.
    const bool skips = options_->on_bad == on_bad_image::skip;
    return cache_key{key_}
        .add("bad images", skips ? concat("skip", opt_in_formats()) : "fail")
        .add("drawn on", options_->drawn_on)
        .add("max pixels", options_->decoding.max_pixels)
        .add("max file bytes", options_->max_file_bytes);
  }

  /// Call before finishing a dataset, with the peak of each of its images.
  void settle_range(const range_vote& peaks, const schema& described, record_writer& writer) const {
    if (!options_->decoding.max_value && !described.metadata.contains(full_range_key))
      peaks.check();
    if (keeps_originals_ && peaks.any_narrow()) writer.set_metadata(full_range_key, "1");
  }

  /// Call before keeping results: they are worthless if a file in a step's key has changed.
  void check_step_files() const {
    for (const resolved_key& key : step_keys_) key.check_unchanged();
  }

  /// What goes in the record. `result` was made from `original`.
  [[nodiscard]] stored_image stored(const image_result& result,
                                    const stored_image& original) const {
    const image_frame frame = result.frame();
    const auto [width, height] = frame.size;
    auto rest = result.contents();
    if (raster_) return stored_raster(rest.empty() ? original.bytes : rest, frame.size);
    if (!may_keep_files()) return {rest, image_encoding::raw, width, height, frame.channels};
    const std::size_t length = jpeg_ ? load_unaligned<jpeg_length>(rest.data()) : 0;
    if (jpeg_) rest = rest.subspan(sizeof(jpeg_length));
    return {
        length != 0 ? rest.first(length) : original.bytes, image_encoding::encoded, width, height,
        length != 0 ? frame.channels : original.channels,  rest.subspan(length)};
  }

  /// Fills `result`, and returns the number of pixels that `original` has.
  std::size_t apply(const stored_image& original, read_buffer& buffer, canvas& picture,
                    image_result& result) const {
    if (raster_) return apply_to_raster(*raster_, original, picture, result);
    decode_options decoding = options_->decoding;
    decoding.check_all = true;
    const peak_watcher codec{codec_};
    open_stored(picture, original, buffer, codec, decoding);
    const image_size opened = picture.size();
    if (options_->resize) (*options_->resize)(picture);
    annotations trace;  // A blank mask, in which any padding by the steps will show.
    if (!options_->steps.empty()) {
      check_size(picture.size());
      trace.mask = {picture.size(), std::vector<std::uint16_t>(picture.size().area())};
      picture.follow(trace, {.mask_fill = 255});
      for (const preprocessing_step& step : options_->steps) step.apply(picture);
    }
    const image_size size = picture.size();
    check_size(size);
    if (!options_->steps.empty()) picture.read_targets(trace);

    const bool is_raw = original.encoding == image_encoding::raw;
    const image_frame frame{.placed = placement_of(opened, picture),
                            .size = size,
                            .channels = static_cast<std::uint32_t>(picture.channels()),
                            .orientation = is_raw ? 1 : codec_.probe(original.bytes).orientation,
                            .is_replaced = !options_->steps.empty() && trace.mask.values.empty()};
    if (keeps_originals_) {
      const std::vector<std::byte> index = check_and_index(original, picture);
      std::copy(index.begin(), index.end(), result.start(frame, {}, index.size()).begin());
    } else if (jpeg_) {
      const indexed_jpeg made = is_unchanged_jpeg(original, frame)
                                    ? indexed_jpeg{{}, check_and_index(original, picture)}
                                    : jpeg_->encode(picture.pixels());
      put_jpeg(made, frame, spans_of(trace.mask), result);
    } else {
      const auto pixels = result.start(frame, spans_of(trace.mask), size.area() * frame.channels);
      picture.write(reinterpret_cast<std::uint8_t*>(pixels.data()), layout::hwc);
    }
    result.set_peak(codec.peak);
    return opened.area();
  }

 private:
  using jpeg_length = std::uint64_t;

  static image_placement placement_of(image_size original, const canvas& picture) noexcept {
    const image_placement whole = image_placement::whole(original);
    const crop_geometry& way = picture.geometry();
    return {original, way.map(whole.top_left), way.map(whole.top_right),
            way.map(whole.bottom_left)};
  }

  std::size_t apply_to_raster(const raster_field& field, const stored_image& original,
                              canvas& picture, image_result& result) const {
    raster scratch;
    const raster_view opened = field.read(original, scratch, options_->decoding);
    picture.open(opened, field.role.options);
    if (options_->resize) (*options_->resize)(picture);
    check_size(picture.size());
    const image_frame frame{.placed = placement_of(opened.size, picture), .size = picture.size()};
    std::vector<std::byte> file;
    if (!frame.is_unmoved() || !keeps_raster_file(original, opened, options_->store))
      file = encode_raster(picture.planes());
    std::copy(file.begin(), file.end(), result.start(frame, {}, file.size()).begin());
    return opened.size.area();
  }

  /// Throws if any part of the file cannot be decoded. `picture` is open on it.
  std::vector<std::byte> check_and_index(const stored_image& original, canvas& picture) const {
    std::vector<std::byte> index = make_seek_index(original.bytes);
    // Making an index has read every block.
    if (index.empty() || !codec_.is_builtin()) picture.verify();
    return index;
  }

  /// Whether a loader would get the same pixels from `original` as the recipe makes of it.
  [[nodiscard]] bool is_unchanged_jpeg(const stored_image& original,
                                       const image_frame& frame) const {
    if (original.encoding == image_encoding::raw || !is_jpeg(original.bytes)) return false;
    return options_->steps.empty() && frame.is_unmoved() &&
           (options_->decoding.apply_orientation || frame.orientation == 1) &&
           (frame.channels == 3 || jpeg::read_header(original.bytes).components == 1);
  }

  static void put_jpeg(const indexed_jpeg& made, const image_frame& frame,
                       std::span<const shown_span> rows, image_result& result) {
    const jpeg_length length = made.file.size();
    std::byte* const out =
        result.start(frame, rows, sizeof length + length + made.seek_index.size()).data();
    store_unaligned(out, length);
    std::copy(made.seek_index.begin(), made.seek_index.end(),
              std::copy(made.file.begin(), made.file.end(), out + sizeof length));
  }

  void check_size(image_size size) const {
    if (size.area() <= options_->decoding.max_pixels) return;
    fail(errc::limit_exceeded, "the result would be ", size, ", which is over the limit of ",
         options_->decoding.max_pixels, " pixels (`max_pixels`)");
  }

  // What is left of an image is convex, so each row has one span of it.
  static std::vector<shown_span> spans_of(const index_mask& trace) {
    std::vector<shown_span> rows;
    const auto width = static_cast<std::uint32_t>(trace.size.width);
    bool is_whole = true;
    for (std::size_t y = 0; y < trace.size.height; ++y) {
      shown_span& row = rows.emplace_back(shown_span{0, width});
      const std::uint16_t* const values = &trace.values[y * width];
      while (row.begin < row.end && values[row.begin] != 0) ++row.begin;
      while (row.begin < row.end && values[row.end - 1] != 0) --row.end;
      is_whole = is_whole && row.end - row.begin == width;
    }
    if (is_whole) rows.clear();
    return rows;
  }

  const prepare_options* options_;
  std::optional<raster_field> raster_;  // Set if the image is one.
  decoder_ref codec_;
  std::optional<jpeg_store> jpeg_;
  bool keeps_originals_ = false;
  cache_key key_{"dataset.mill"};
  std::vector<resolved_key> step_keys_;
  digest id_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP
