// What `prepare` does to each image, and the key that stands for doing it.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "millrace/cache/detail/resolved_key.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/detail/decoder_ref.hpp"

namespace millrace::inline v1::detail {

/// One image after the recipe: its shape, then its pixels or, if the original is what is stored,
/// any seek index.
struct image_result {
  struct shape {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t channels;
  };

  std::vector<std::byte> bytes;
};

class recipe {
 public:
  recipe(const prepare_options& options, const decoder_ref& codec, const cache_store& store)
      : options_{&options}, codec_{codec} {
    const decode_options& decoding = options.decoding;
    if (decoding.channels != 1 && decoding.channels != 3) {
      fail(errc::invalid_argument, "an image has 1 or 3 channels, not ", decoding.channels);
    }
    const bool may_resize = options.resize || !options.steps.empty();
    const bool alters = may_resize || decoding.channels != 3 || !decoding.apply_orientation;
    if (alters && options.store == store_as::original) {
      fail(errc::invalid_argument,
           "originals are stored untouched; to resize or change images, store them raw");
    }
    keeps_originals_ = !alters && options.store != store_as::raw;

    key_.add("decoder", codec.describe()).add("pixel algorithms", pixel_algorithm_version);
    key_.add("store", keeps_originals_ ? "original" : "raw").add("channels", decoding.channels);
    if (keeps_originals_) key_.add("seek index", 1);
    key_.add("orientation", decoding.apply_orientation);
    key_.add("scaled decoding", decoding.scaled_decoding || !may_resize);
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

  /// With the digest of an image's bytes, this is the key of its result.
  [[nodiscard]] digest id() const noexcept { return id_; }

  /// The key of a whole dataset, but for its samples.
  [[nodiscard]] cache_key dataset_key() const {
    return cache_key{key_}
        .add("bad images", options_->on_bad == on_bad_image::skip ? "skip" : "fail")
        .add("max pixels", options_->decoding.max_pixels)
        .add("max file bytes", options_->max_file_bytes);
  }

  /// Call before keeping results: they are worthless if a file in a step's key has changed.
  void check_step_files() const {
    for (const resolved_key& key : step_keys_) {
      const std::filesystem::path changed = key.changed_file({});
      if (!changed.empty()) fail(errc::mismatch, changed.native(), " changed while it was in use");
    }
  }

  /// What goes in the record. `result` was made from `original`.
  [[nodiscard]] stored_image stored(const image_result& result,
                                    const stored_image& original) const {
    const auto [width, height, channels] = load_unaligned<image_result::shape>(result.bytes.data());
    const auto rest = std::span{result.bytes}.subspan(sizeof(image_result::shape));
    if (!keeps_originals_) return {rest, image_encoding::raw, width, height, channels};
    return {original.bytes, image_encoding::encoded, width, height, original.channels, rest};
  }

  /// Fills `result`, and returns the number of pixels that `original` has.
  template <class... OnUse>
  std::size_t apply(const stored_image& original, read_buffer& buffer, canvas& picture,
                    image_result& result) const {
    decode_options decoding = options_->decoding;
    decoding.check_all = true;
    open_stored(picture, original, buffer, codec_, decoding);
    const std::size_t source_pixels = picture.size().area();
    if (options_->resize) (*options_->resize)(picture);
    for (const preprocessing_step& step : options_->steps) step.apply(picture);

    const image_size size = picture.size();
    const image_result::shape shape{static_cast<std::uint32_t>(size.width),
                                    static_cast<std::uint32_t>(size.height),
                                    static_cast<std::uint32_t>(picture.channels())};
    if (size.area() > options_->decoding.max_pixels) {
      fail(errc::limit_exceeded, "the result would be ", size, ", which is over the limit of ",
           options_->decoding.max_pixels, " pixels (the option max_pixels)");
    }
    result.bytes.resize(sizeof shape + (keeps_originals_ ? 0 : size.area() * shape.channels));
    store_unaligned(result.bytes.data(), shape);
    if (keeps_originals_) {
      const std::vector<std::byte> index = make_seek_index(original.bytes);
      result.bytes.insert(result.bytes.end(), index.begin(), index.end());
      // Making an index has read every block.
      if (index.empty() || !codec_.is_builtin()) picture.verify();
    } else {
      picture.write(reinterpret_cast<std::uint8_t*>(&result.bytes[sizeof shape]), layout::hwc);
    }
    return source_pixels;
  }

 private:
  const prepare_options* options_;
  decoder_ref codec_;
  bool keeps_originals_ = false;
  cache_key key_{"dataset.mill"};
  std::vector<resolved_key> step_keys_;
  digest id_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_RECIPE_HPP
