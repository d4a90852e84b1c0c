// A row for every step: its form on a command line, its parameters and defaults, and its factory.
#ifndef MILLRACE_LOAD_DETAIL_STEP_REGISTRY_ROWS_HPP
#define MILLRACE_LOAD_DETAIL_STEP_REGISTRY_ROWS_HPP

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/load/detail/step_registry/parameters.hpp"
#include "millrace/load/transforms.hpp"

namespace millrace::inline v1::detail::registry {

// clang-format off
inline std::vector<step_row> geometry_rows() {
  return {
    row("resize:SIZE[:MAX_SIZE]", {"size", "max_size", "interpolation=bilinear"},
        +[](std::optional<side_or_size> size, std::optional<std::size_t> most, filter kind) {
          if (most == 0U || (!size && !most)) {
            fail(errc::invalid_argument, "resize needs a size, or a max_size of at least 1");
          }
          if (!size) return resize::longer_side(*most, {.filter = kind});
          const resize_options options{.filter = kind, .max_size = most.value_or(0)};
          return size->is_side ? resize{size->size.width, options}
                               : resize::exact(size->size, options);
        }),
    row("crop-to-fit:SIZE", {"size", "interpolation=bilinear"},
        +[](image_size size, filter kind) { return resize::crop_to_fit(size, {.filter = kind}); }),
    row("pad-to-fit:SIZE[:FILL]", {"size", "interpolation=bilinear", "fill=0"},
        +[](image_size size, filter kind, color fill) {
          return resize::pad_to_fit(size, {.filter = kind, .fill = fill});
        }),
    row("center-crop:SIZE", {"size"}, +[](image_size size) { return center_crop{size}; }),
    row("pad:PADDING[:FILL]", {"padding", "fill=0", "padding_mode=constant"},
        +[](margins padding, color fill, padding_mode mode) { return pad{padding, fill, mode}; }),
    row("random-crop:SIZE[:PADDING]",
        {"size", "padding=0", "pad_if_needed=true", "fill=0", "padding_mode=constant"},
        +[](image_size size, margins padding, bool pad_if_needed, color fill, padding_mode mode) {
          return random_crop{size, {padding, fill, pad_if_needed, mode}};
        }),
    row("random-resized-crop:SIZE[:SCALE:SCALE]",
        {"size", "scale=0.08,1", "ratio=0.75,1.3333333333333333", "interpolation=bilinear"},
        +[](image_size size, interval scale, interval ratio, filter kind) {
          return random_resized_crop{size, {scale.low, scale.high, ratio.low, ratio.high, kind}};
        }),
    row("scale-jitter:TARGET_SIZE[:SCALE_RANGE:SCALE_RANGE]",
        {"target_size", "scale_range=0.1,2", "interpolation=bilinear"},
        +[](image_size size, interval scale, filter kind) {
          return scale_jitter{size, {scale, kind}};
        }),
    row("flip[:P]", {"p=0.5"}, +[](double p) { return random_flip{p}; }),
    row("vertical-flip[:P]", {"p=0.5"}, +[](double p) { return random_vertical_flip{p}; }),
    row("rotate:DEGREES[:DEGREES]",
        {"degrees", "interpolation=nearest", "expand=false", "center", "fill=0"},
        +[](angles degrees, filter kind, bool expand, std::optional<point> center, color fill) {
          return random_rotation{degrees.x, {expand, center, kind, fill}};
        }),
    row("affine:DEGREES[:TRANSLATE[:SCALE:SCALE[:SHEAR]]]",
        {"degrees", "translate=0", "scale=1", "shear=0", "interpolation=nearest", "fill=0", "center"},
        +[](angles degrees, point translate, interval scale, shear_angles shear, filter kind,
            color fill, std::optional<point> center) {
          return random_affine{{degrees.x, translate, scale, shear.x, shear.y, center, kind, fill}};
        }),
    row("fixed-affine:ANGLE[:TRANSLATE:TRANSLATE[:SCALE]]",
        {"angle", "translate=0", "scale=1", "shear=0", "interpolation=nearest", "fill=0", "center"},
        +[](double angle, point translate, double scale, point shear, filter kind, color fill,
            std::optional<point> center) {
          return affine{{angle, translate, scale, shear, center, kind, fill}};
        }),
  };
}

inline std::vector<step_row> color_rows() {
  using amount = std::optional<double>;
  return {
    // `strength` stands in for any of the next three that is left out.
    row("jitter:STRENGTH[:CONTRAST:SATURATION:HUE[:P]]",
        {"strength=0", "brightness", "contrast", "saturation", "hue=0"},
        +[](double all, amount brightness, amount contrast, amount saturation, double hue) {
          return color_jitter{
              {brightness.value_or(all), contrast.value_or(all), saturation.value_or(all), hue}};
        }),
    row("grayscale[:P]", {"p=1"}, +[](double p) { return random_grayscale{p}; }),
    row("to-grayscale[:NUM_OUTPUT_CHANNELS]", {"num_output_channels=1"},
        +[](std::size_t channels) { return grayscale{channels}; }),
    row("blur:SIGMA[:SIGMA[:P]]", {"sigma=0.1,2", "kernel_size"},
        +[](interval sigma, std::optional<image_size> kernel) {
          return gaussian_blur{{sigma, kernel.value_or(0)}};
        }),
    row("sharpness:SHARPNESS_FACTOR[:P]", {"sharpness_factor"},
        +[](double factor) { return sharpness{factor}; }),
    row("solarize[:THRESHOLD[:P]]", {"threshold=128"},
        +[](double threshold) { return solarize{threshold}; }),
    row("posterize:BITS[:P]", {"bits"},
        +[](std::size_t bits) { return posterize{static_cast<int>(bits)}; }),
    row("equalize[:P]", {}, +[] { return equalize{}; }),
    row("autocontrast[:P]", {}, +[] { return autocontrast{}; }),
    row("invert[:P]", {}, +[] { return invert{}; }),
    row("cutout:SIZE[:P]", {"size", "p=1", "fill=0"},
        +[](image_size size, double p, color fill) { return cutout{size, {p, fill}}; }),
    row("erase[:P]", {"p=0.5", "scale=0.02,0.33", "ratio=0.3,3.3", "value=0", "noise=false"},
        +[](double p, interval scale, interval ratio, per_channel value, bool noise) {
          return random_erasing{{p, scale, ratio, value, noise}};
        }),
    row("randaugment[:NUM_OPS:MAGNITUDE]",
        {"num_ops=2", "magnitude=9", "num_magnitude_bins=31", "interpolation=nearest", "fill=0"},
        +[](std::size_t count, std::size_t magnitude, std::size_t bins, filter kind, color fill) {
          return rand_augment{count, magnitude, {bins, kind, fill}};
        }),
    row("trivialaugment", {"num_magnitude_bins=31", "interpolation=nearest", "fill=0"},
        +[](std::size_t bins, filter kind, color fill) {
          return trivial_augment_wide{{bins, kind, fill}};
        }),
    row("autoaugment[:POLICY]", {"policy=imagenet", "interpolation=nearest", "fill=0"},
        +[](auto_augment_policy policy, filter kind, color fill) {
          return auto_augment{policy, {kind, fill}};
        }),
    row("augmix[:SEVERITY]",
        {"severity=3", "mixture_width=3", "chain_depth=0", "alpha=1", "all_ops=true",
         "interpolation=bilinear", "fill=0"},
        +[](std::size_t severity, std::size_t width, std::size_t depth, double alpha, bool all,
            filter kind, color fill) {
          return aug_mix{{severity, width, depth, alpha, all, kind, fill}};
        }),
  };
}

inline std::vector<step_row> detection_rows() {
  return {
    row("letterbox:SIZE[:FILL]",
        {"size", "interpolation=bilinear", "fill=114", "scaleup=true", "center=true", "stride=0"},
        +[](image_size size, filter kind, color fill, bool enlarge, bool center, std::size_t stride) {
          return letterbox{size, {kind, fill, enlarge, center, stride}};
        }),
    row("random-shortest-size:MIN_SIZE[:MAX_SIZE]", {"min_size", "max_size", "interpolation=bilinear"},
        +[](std::vector<std::size_t> sides, std::optional<std::size_t> most, filter kind) {
          if (most == 0U) fail(errc::invalid_argument, "max_size must be at least 1");
          return random_shortest_size{std::move(sides), {most.value_or(0), kind}};
        }),
    row("random-iou-crop[:MIN_SCALE:MAX_SCALE]",
        {"min_scale=0.3", "max_scale=1", "min_aspect_ratio=0.5", "max_aspect_ratio=2",
         "sampler_options=0,0.1,0.3,0.5,0.7,0.9,1", "trials=40"},
        +[](double min_scale, double max_scale, double min_ratio, double max_ratio,
            std::vector<double> ious, std::size_t trials) {
          return random_iou_crop{
              {{min_scale, max_scale}, {min_ratio, max_ratio}, std::move(ious), trials}};
        }),
    row("random-zoom-out[:SIDE_RANGE:SIDE_RANGE[:P]]", {"fill=0", "side_range=1,4", "p=0.5"},
        +[](color fill, interval sides, double p) { return random_zoom_out{{fill, sides, p}}; }),
    row("random-photometric-distort[:P]",
        {"brightness=0.875,1.125", "contrast=0.5,1.5", "saturation=0.5,1.5", "hue=-0.05,0.05",
         "p=0.5"},
        +[](interval brightness, interval contrast, interval saturation, interval hue, double p) {
          return random_photometric_distort{{brightness, contrast, saturation, hue, p}};
        }),
    row("sanitize-bounding-boxes[:MIN_SIZE[:MIN_AREA]]", {"min_size=1", "min_area=1"},
        +[](double size, double area) { return sanitize_bounding_boxes{size, area}; }),
  };
}

inline std::vector<step_row> float_and_batch_rows() {
  return {
    row("to-float", {"scale=true"}, +[](bool scale) { return to_float{scale}; }),
    row("normalize:MEAN:STD", {"mean", "std", "scale=true"},
        +[](std::vector<double> mean, std::vector<double> stddev, bool scale) {
          return normalize::bands({mean.begin(), mean.end()}, {stddev.begin(), stddev.end()}, scale);
        }),
    row("mosaic[:SIZE[:P]]", {"size", "p=1", "center=0.25,0.75", "fill=114"},
        +[](std::optional<image_size> size, double p, interval center, color fill) {
          return mosaic{size.value_or(0), {p, center, fill}};
        }),
    row("mixup[:ALPHA]", {"alpha=1"}, +[](double alpha) { return mixup{alpha}; }),
    row("cutmix[:ALPHA]", {"alpha=1"}, +[](double alpha) { return cutmix{alpha}; }),
    row("mixup-or-cutmix[:MIXUP_ALPHA:CUTMIX_ALPHA]",
        {"mixup_alpha=0.2", "cutmix_alpha=1", "cutmix_p=0.5"},
        +[](double mixup_alpha, double cutmix_alpha, double p) {
          return mixup_or_cutmix{mixup{mixup_alpha}, cutmix{cutmix_alpha}, p};
        }),
  };
}
// clang-format on

}  // namespace millrace::inline v1::detail::registry

#endif  // MILLRACE_LOAD_DETAIL_STEP_REGISTRY_ROWS_HPP
