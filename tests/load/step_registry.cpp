#include "millrace/step_registry.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/images.hpp"

namespace {

/// Each row at its defaults, and with every argument set to a value of its own.
std::vector<std::pair<const char*, mr::any_step>> spelled_steps() {
  using enum mr::filter;
  constexpr mr::color fill{1, 2, 3};
  return {
      {"resize:8", mr::resize{8}},
      {"resize:8x8", mr::resize{8, 8}},
      {"resize:8:9:interpolation=bicubic", mr::resize{8, {.filter = bicubic, .max_size = 9}}},
      {"resize:max_size=9", mr::resize::longer_side(9)},
      {"crop-to-fit:8x9", mr::resize::crop_to_fit({8, 9})},
      {"pad-to-fit:8x9:114", mr::resize::pad_to_fit({8, 9}, {.fill = 114})},
      {"center-crop:8x9", mr::center_crop{8, 9}},
      {"pad:4", mr::pad{4}},
      {"pad:padding=4,5:fill=1,2,3", mr::pad{{4, 5, 4, 5}, fill}},
      {"random-crop:8:2", mr::random_crop{8, {.padding = 2, .pad_if_needed = true}}},
      {"random-crop:8:pad-if-needed=false:fill=7", mr::random_crop{8, {.fill = 7}}},
      {"random-resized-crop:8", mr::random_resized_crop{8}},
      {"random-resized-crop:8:.1:.2:ratio=3,4", mr::random_resized_crop{8, {.1, .2, 3, 4}}},
      {"scale-jitter:8x9", mr::scale_jitter{{8, 9}}},
      {"scale-jitter:8:1:3:interpolation=nearest", mr::scale_jitter{8, {{1, 3}, nearest}}},
      {"flip", mr::random_flip{}},
      {"vertical-flip", mr::random_vertical_flip{}},
      {"Vertical_Flip:1", mr::random_vertical_flip{1}},
      {"rotate:30", mr::random_rotation{30}},
      {"rotate:3:4:expand=true", mr::random_rotation{mr::interval{3, 4}, {.expand = true}}},
      {"affine:1:.2:3:4:5", mr::random_affine{{{-1, 1}, {.2, .2}, {3, 4}, {-5, 5}}}},
      {"affine:1:shear=2,3,4,5:center=6,7",
       mr::random_affine{{{-1, 1}, {}, {1, 1}, {2, 3}, {4, 5}, mr::point{6, 7}}}},
      {"fixed-affine:1:2:3:4:shear=5,6", mr::affine{{1, {2, 3}, 4, {5, 6}}}},
      {"jitter:.1", mr::color_jitter{{.1, .1, .1}}},
      {"jitter:.1:.2:.3:.4:.5", mr::random_apply{.5, mr::color_jitter{{.1, .2, .3, .4}}}},
      {"grayscale", mr::random_grayscale{1}},
      {"to-grayscale", mr::grayscale{}},
      {"blur:2", mr::gaussian_blur{{{2, 2}}}},
      {"blur:kernel_size=3x5", mr::gaussian_blur{{.kernel = {3, 5}}}},
      {"sharpness:2", mr::sharpness{2}},
      {"solarize", mr::solarize{}},
      {"posterize:3:1", mr::random_apply{1, mr::posterize{3}}},
      {"equalize", mr::equalize{}},
      {"autocontrast|invert", mr::one_of{mr::autocontrast{}, mr::invert{}}},
      {"invert", mr::invert{}},
      {"autocontrast", mr::autocontrast{}},
      {"cutout:8", mr::cutout{8}},
      {"cutout:8:.5:fill=1,2,3", mr::cutout{8, {.5, fill}}},
      {"erase", mr::random_erasing{}},
      {"erase:1:scale=.1,.2:ratio=3,4:value=5", mr::random_erasing{{1, {.1, .2}, {3, 4}, 5}}},
      {"randaugment", mr::rand_augment{}},
      {"randaugment:3:4:num_magnitude_bins=5", mr::rand_augment{3, 4, {5}}},
      {"trivialaugment", mr::trivial_augment_wide{}},
      {"pad:4:padding_mode=reflect", mr::pad{4, mr::padding_mode::reflect}},
      {"random-crop:8:padding_mode=edge", mr::random_crop{8, {0, 0, true, mr::padding_mode::edge}}},
      {"autoaugment", mr::auto_augment{}},
      {"autoaugment:svhn:interpolation=bilinear:fill=1,2,3",
       mr::auto_augment{mr::auto_augment_policy::svhn, {bilinear, fill}}},
      {"augmix", mr::aug_mix{}},
      {"augmix:5:mixture_width=4:chain_depth=2:alpha=.5:all_ops=false",
       mr::aug_mix{{5, 4, 2, .5, false}}},
      {"letterbox:8x9", mr::letterbox{{8, 9}}},
      {"letterbox:8:7:scaleup=false:stride=4", mr::letterbox{8, {bilinear, 7, false, true, 4}}},
      {"random-shortest-size:8", mr::random_shortest_size{{8}}},
      {"random-shortest-size:min_size=7,8:max_size=9", mr::random_shortest_size{{7, 8}, {9}}},
      {"random-iou-crop", mr::random_iou_crop{}},
      {"random-iou-crop:.1:.2:min_aspect_ratio=1:sampler_options=.3,.4:trials=5",
       mr::random_iou_crop{{{.1, .2}, {1, 2}, {.3, .4}, 5}}},
      {"random-zoom-out", mr::random_zoom_out{}},
      {"random-zoom-out:2:3:.1:fill=1,2,3", mr::random_zoom_out{{fill, {2, 3}, .1}}},
      {"random-photometric-distort", mr::random_photometric_distort{}},
      {"RandomPhotometricDistort:1:brightness=1,2:contrast=3,4:saturation=5,6:hue=.1,.2",
       mr::random_photometric_distort{{{1, 2}, {3, 4}, {5, 6}, {.1, .2}, 1}}},
      {"sanitize-bounding-boxes", mr::sanitize_bounding_boxes{}},
      {"sanitize-bounding-boxes:2:3", mr::sanitize_bounding_boxes{2, 3}},
      {"to-float", mr::to_float{}},
      {"normalize:mean=.1,.2,.3:std=2", mr::normalize{{.1F, .2F, .3F}, 2}},
      {"mosaic", mr::mosaic{}},
      {"mosaic:8:.5:center=.1,.2:fill=1,2,3", mr::mosaic{8, {.5, {.1, .2}, fill}}},
      {"mixup", mr::mixup{}},
      {"cutmix:2", mr::cutmix{2}},
      {"mixup-or-cutmix", mr::mixup_or_cutmix{}},
      {"mixup-or-cutmix:2:3:cutmix_p=.1", mr::mixup_or_cutmix{mr::mixup{2}, mr::cutmix{3}, .1}},
  };
}

}  // namespace

TEST_CASE("a step by name is the one that its constructor makes") {
  std::set<std::string_view> tried;
  for (const auto& [text, expected] : spelled_steps()) {
    INFO(std::string{text});
    CHECK(mr::parse_step(text).describe() == expected.describe());
    CHECK(mr::parse_step(text).stage() == expected.stage());
    tried.insert(text);
  }
  for (const mr::step_row& row : mr::step_registry()) {
    INFO(row.form);
    const std::string name{row.name()};
    CHECK(std::ranges::none_of(row.parameters, [](const auto& one) { return one.name.empty(); }));
    CHECK((std::ranges::any_of(tried,
                               [&](auto text) { return text.substr(0, text.find(':')) == name; })));
  }
}

TEST_CASE("a mistake in a step's text is named") {
  for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
           {"", "no such step"},
           {"blur", "blur:SIGMA"},
           {"affine:1:0:1", "its form is"},
           {"flip:1:1", "its form is"},
           {"blur:1,5", "not a number"},
           {"flip:nan", "not a number"},
           {"flip:q=1", "no parameter \"q\""},
           {"flip:1:p=1", "not yet given"},
           {"pad:fill=1", "padding must be given"},
           {"pad:padding=1,2,3", "1, 2 or 4"},
           {"pad:1:256", "0 to 255"},
           {"pad:1:padding_mode=wrap", "constant, edge, reflect or symmetric"},
           {"autoaugment:coco", "imagenet, cifar10 or svhn"},
           {"augmix:11", "severity"},
           {"random-zoom-out:.5:2", "side_range"},
           {"random-shortest-size:min_size=8,0", "at least 1x1"},
           {"resize:9:8", "max_size"},
           {"mixup:p=1", "left to chance"},
           {"invert|mosaic", "choice"},
       }) {
    INFO(std::string{text});
    test::check_error(mr::errc::invalid_argument, {cause},
                      [text = text] { return mr::parse_step(text); });
  }
}

TEST_CASE("max_size caps the longer side, and pad adds its margins") {
  const mr::image wide = test::noise_image({32, 24});
  CHECK(mr::resize{15, {.max_size = 17}}(wide).size() == mr::image_size{17, 12});
  CHECK(mr::resize{15, {.max_size = 20}}(wide).size() == mr::image_size{20, 15});
  std::vector<std::uint8_t> out(3 * 36 * 30);
  CHECK(mr::pipeline{mr::pad{{1, 2, 3, 4}, 9}}(wide, out).output == mr::image_size{36, 30});
  CHECK(out.front() == 9);
}
