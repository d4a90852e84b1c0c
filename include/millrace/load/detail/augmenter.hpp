// Writes the file of an augmented dataset.
#ifndef MILLRACE_LOAD_DETAIL_AUGMENTER_HPP
#define MILLRACE_LOAD_DETAIL_AUGMENTER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/detail/jpeg_store.hpp"
#include "millrace/dataset/detail/packed_mask.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"
#include "millrace/dataset/detail/stored_raster.hpp"
#include "millrace/dataset/roles.hpp"
#include "millrace/load/augment.hpp"
#include "millrace/load/detail/moved_targets.hpp"
#include "millrace/load/detail/sample_set.hpp"
#include "millrace/load/detail/stored_geometry.hpp"
#include "millrace/load/epoch.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

/// Stores the first epochs of a sequential uint8 NHWC loader, so stored and live pixels agree.
class augmenter {
 public:
  using epoch_maker = std::function<epoch_range<std::uint8_t>(std::uint64_t)>;

  augmenter(const any_source& data, const std::string& steps, const std::string& decoder_text,
            const encoder_ref& compressor, executor_ref threads, const augment_options& options)
      : options_{options},
        jpeg_{jpeg_store::of(options.store, options.quality, compressor)},
        threads_{threads},
        samples_{data.size()},
        schema_{data.schema()},
        image_field_{choose_image(schema_, options.image_field)},
        targets_{target_fields::of(schema_, image_field_)},
        rasters_{raster_fields::of(schema_, image_field_)} {
    if (options.copies == 0) fail(errc::invalid_argument, "augmenting needs at least 1 copy");
    if (!image_field_) {
      fail(errc::mismatch, "there is no image to augment: the fields are ", schema_.summary());
    }
    if (schema_.find(augmented::geometry_field)) {
      fail(errc::invalid_argument, "the dataset is already augmented; augment its source instead");
    }
    if (options.store == store_as::original) {
      fail(errc::invalid_argument, "augmenting changes the images; store them raw or as JPEG");
    }
    if (rasters_.image)
      fail(errc::unsupported,
           "augmenting stores uint8 images, and this one is a raster; transform it in the loader");
    if (jpeg_) jpeg_store::check_is_no_mask(schema_, *image_field_);
    check_output({.output = options.output}, data.inputs());
    if (!options.targets.follow) {
      targets_ = {.placed = targets_.placed};
      for (const raster_field& each : std::exchange(rasters_.further, {}))
        assign_roles(schema_, {.still = {each.role.field}});
    }
    store_as_files(schema_, rasters_);
    schema_.metadata[augmented::channels] = std::to_string(options.decoding.channels);
    schema_.metadata[augmented::copies] = std::to_string(options.copies);
    schema_.metadata[augmented::image_field] = schema_.fields[*image_field_].name;
    schema_.metadata[augmented::samples] = std::to_string(samples_);
    schema_.metadata[augmented::seed] = std::to_string(options.seed);
    schema_.metadata[augmented::source] = data.identity().hex();
    schema_.metadata[augmented::steps] = steps;
    key_.add("source", data.identity())
        .add("image field", schema_.fields[*image_field_].name)
        .add("copies", options.copies)
        .add("seed", options.seed)
        .add("steps", steps)
        .add("channels", options.decoding.channels)
        .add("orientation", options.decoding.apply_orientation)
        .add("scaled decoding", options.decoding.scaled_decoding)
        .add("decoder", decoder_text)
        .add("pixel algorithms", pixel_algorithm_version);
    if (options.decoding.max_value) key_.add("max value", *options.decoding.max_value);
    if (jpeg_) jpeg_->add_to(key_);
    if (!rasters_.further.empty()) key_.add("rasters", rasters_.further.size());
    if (!targets_.any()) return;
    const target_options& kept = options.targets;
    if (targets_.mask && kept.mask_fill) {
      schema_.metadata[mask_fill_key] = std::to_string(*kept.mask_fill);
    }
    if (targets_.box_keypoints && kept.flip_pairs) {
      schema_.metadata[flip_pairs_key] = flip_pairs_text(*kept.flip_pairs);
      key_.add("flip pairs", flip_pairs_text(*kept.flip_pairs));
    }
    if ((targets_.points || targets_.box_keypoints) && kept.points_are_indices) {
      schema_.metadata[points_are_indices_key] = "1";
      key_.add("points", "indices");
    }
    key_.add("targets",
             concat("fill ", kept.mask_fill ? int{*kept.mask_fill} : -1, ", side ",
                    exact_text(kept.min_box_side), ", visible ", exact_text(kept.min_box_visible)));
  }

  [[nodiscard]] augmented_dataset run(const epoch_maker& epoch, const any_cache& cache) const {
    const prepare_options placing{
        .output = options_.output, .progress = options_.progress, .stop = options_.stop};
    const dataset_slot slot{store_of(cache), key_, schema_.metadata.at(augmented::source), placing};
    bool reused = true;
    const auto make = [&](const std::filesystem::path& path) {
      reused = false;
      std::optional<digest> identity = write(epoch, path, unwarped_numbers);
      if (!identity) identity = write(epoch, path, stored_geometry{}.size());
      return build_notes{.identity = identity.value()};
    };
    const finished_dataset done = slot.obtain(make);
    return {done.records, reused};
  }

 private:
  /// A sample's image and mask as its record holds them, and the memory that they point into.
  struct stored_pictures {
    indexed_jpeg jpeg;
    packed_mask packed;
    stored_image image;
    stored_image mask;
    std::vector<std::vector<std::byte>> raster_files;
    std::vector<stored_image> rasters;
  };

  /// Stores `numbers` values of geometry in each record, and gives up at a warp that needs more.
  /// Only running the steps shows whether they warp, so `run` tries the short form first.
  [[nodiscard]] std::optional<digest> write(const epoch_maker& epoch,
                                            const std::filesystem::path& path,
                                            std::size_t numbers) const {
    const auto is_warped = [](const crop_geometry& one) { return one.warp != affine_map{}; };
    const std::size_t total = samples_ * options_.copies;
    if (total == 0) return record_writer{path, stored_schema(numbers, false)}.finish();
    std::optional<record_writer> writer;
    for (std::uint64_t copy = 0; copy < options_.copies; ++copy) {
      for (const batch<std::uint8_t>& made : epoch(copy)) {
        throw_if_stopped(options_.stop, "augmenting");
        if (numbers == unwarped_numbers &&
            std::any_of(made.geometry.begin(), made.geometry.end(), is_warped)) {
          return std::nullopt;
        }
        if (!writer) writer.emplace(path, stored_schema(numbers, made.masks.size() != 0));
        add(made, numbers, *writer);
        if (options_.progress) options_.progress({"augmenting", writer->size(), total});
      }
    }
    return writer.value().finish();
  }

  [[nodiscard]] schema stored_schema(std::size_t numbers, bool moves_masks) const {
    schema described = schema_;
    described.fields.push_back(field::array<double>(augmented::geometry_field, {numbers}));
    if (targets_.any()) {
      described.metadata[augmented::targets] =
          moves_masks ? augmented::with_mask : augmented::without_mask;
    }
    return described;
  }

  void store_image(const batch<std::uint8_t>& made, std::size_t sample,
                   stored_pictures& into) const {
    const auto [count, height, width, channels] = made.images.shape();
    const std::size_t bytes = made.images.size() / count;
    const std::span pixels{made.images.data() + sample * bytes, bytes};
    into.image = {std::as_bytes(pixels), image_encoding::raw, width, height, channels};
    if (!jpeg_) return;
    into.jpeg = jpeg_->encode({pixels.data(), {width, height}, plain_order(channels)});
    into.image = {into.jpeg.file, image_encoding::encoded, width, height,
                  channels,       into.jpeg.seek_index};
  }

  void store_mask(const index_mask& mask, stored_pictures& into) const {
    into.packed = pack_mask(mask, jpeg_.has_value());
    into.mask = {into.packed.bytes, into.packed.encoding, mask.size.width, mask.size.height, 1};
  }

  void store_rasters(const batch<std::uint8_t>& made, std::size_t sample,
                     stored_pictures& into) const {
    for (const raster_field& each : rasters_.further) {
      const view_contents view = raster_contents_of(made.storage(), each.role.field, 0);
      const sample_contents& one = view.samples[sample];
      const std::array shape = shape_of_image(one.size, view.channels, view.layout);
      const std::span<const std::byte> values{
          one.image, one.size.area() * view.channels * size_of(view.element)};
      raster scratch;
      into.raster_files.push_back(encode_raster(
          raster_of_array(values, view.element, shape, scratch, {options_.decoding, view.layout})));
      into.rasters.push_back(stored_raster(into.raster_files.back(), one.size));
    }
  }

  void add(const batch<std::uint8_t>& made, std::size_t numbers, record_writer& writer) const {
    const std::optional<std::size_t> mask_field =
        made.masks.size() != 0 ? targets_.mask : std::nullopt;
    moved_targets moved{made, targets_};
    std::vector<stored_pictures> pictures(made.geometry.size());
    for_each_index(threads_, pictures.size(), [&](std::size_t sample, std::size_t) {
      store_image(made, sample, pictures[sample]);
      store_rasters(made, sample, pictures[sample]);
      if (!mask_field) return;
      const stored_image original = made.value(schema_.fields[*mask_field].name, sample).image();
      store_mask(moved.mask_of(sample, original), pictures[sample]);
    });
    std::vector<field_value> values(schema_.fields.size() + 1);
    for (std::size_t sample = 0; sample < pictures.size(); ++sample) {
      for (std::size_t at = 0; at + 1 < values.size(); ++at) {
        if (at != image_field_ && rasters_.find(at) == nullptr)
          values[at] = made.value(schema_.fields[at].name, sample);
      }
      values[*image_field_] = pictures[sample].image;
      if (mask_field) values[*mask_field] = pictures[sample].mask;
      for (std::size_t at = 0; at < rasters_.further.size(); ++at)
        values[rasters_.further[at].position] = pictures[sample].rasters[at];
      moved.replace(sample, values);
      const stored_geometry geometry = to_stored(made.geometry[sample]);
      values.back() = field_value::array(std::span{geometry.data(), numbers});
      writer.add(values);
    }
  }

  const augment_options& options_;
  std::optional<jpeg_store> jpeg_;
  executor_ref threads_;
  std::size_t samples_;
  schema schema_;
  std::optional<std::size_t> image_field_;
  target_fields targets_;
  raster_fields rasters_;
  cache_key key_{"augment.mill"};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_AUGMENTER_HPP
