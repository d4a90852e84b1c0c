// The library's steps by name, and a Python function as one.
#include "steps.hpp"

#include <algorithm>
#include <cmath>

namespace binding {
namespace {

mr::interval interval_of(const settings::value& given) {
  const auto [low, high] = given.as<std::array<double, 2>>();
  return {low, high};
}

std::optional<mr::point> point_of(const settings::value& given) {
  if (!given) return std::nullopt;
  const auto [x, y] = given.as<std::array<double, 2>>();
  return mr::point{x, y};
}

mr::margins margins_of(const settings::value& given) {
  const auto [left, top, right, bottom] = given.as<std::array<std::size_t, 4>>();
  return {left, top, right, bottom};
}

mr::per_channel levels_of(const settings::value& given) { return given.as<std::array<float, 3>>(); }

mr::filter filter_of(const settings& given) { return given["filter"].as<mr::filter>(); }

mr::auto_augment_options auto_options(const settings& given) {
  return {.bins = given["bins"].count(), .filter = filter_of(given), .fill = given["fill"].color()};
}

std::vector<mr::any_transform> inner_steps(const settings& given) {
  std::vector<mr::any_transform> all;
  for (const step& each : given["steps"].as<std::vector<step>>()) {
    const auto* const erasing = std::get_if<mr::random_erasing>(&each.held);
    all.push_back(erasing != nullptr ? *erasing : std::get<mr::any_transform>(each.held));
  }
  return all;
}

/// The function gets a copy of the pixels, since it might keep them, and a seed if it wants one.
struct python_step {
  shared_object function;
  bool seeded;

  void operator()(mr::canvas& picture, mr::random_stream& random) const {
    const mr::image_view before = picture.pixels();
    mr::image result;
    {
      const with_gil gil;
      if (!gil) throw mr::error{mr::errc::cancelled, "Python is exiting"};
      const nb::object returned =
          call(function, nb::make_tuple(pixels_of(before), seeded ? random.next() : 0));
      result = mr::image{view_of(nb::cast<pixels_in>(returned, false))};
    }
    if (result.channels() != picture.channels()) picture.set_channels(result.channels());
    if (result.size() != picture.size()) picture.resize(result.size(), mr::filter::nearest);
    std::copy(result.values().begin(), result.values().end(), picture.pixels().data());
  }
};

template <class Transform>
step erased(Transform made) {
  return {mr::any_transform(std::move(made))};
}

step resize_step(const settings& given) {
  const mr::resize_options how{.filter = filter_of(given)};
  if (given["size"]) return erased(mr::resize::exact(given["size"].size(), how));
  if (!given["shorter"]) return erased(mr::resize::longer_side(given["longer"].count(), how));
  const std::size_t side = given["shorter"].count();
  if (!given["longer"]) return erased(mr::resize::shorter_side(side, how));
  return erased([side, most = given["longer"].count(), how](mr::canvas& picture) {
    const auto [width, height] = picture.size();
    const std::size_t wanted = side * std::max(width, height) / std::min(width, height);
    const std::size_t longer = std::min(wanted, most);
    const std::size_t shorter = std::max<std::size_t>(side * longer / wanted, 1);
    picture.resize(
        width > height ? mr::image_size{longer, shorter} : mr::image_size{shorter, longer},
        how.filter);
  });
}

std::optional<step> geometric_step(const std::string& kind, const settings& s) {
  if (kind == "resize") return resize_step(s);
  if (kind == "center_crop") return erased(mr::center_crop{s["size"].size()});
  if (kind == "flip") return erased(mr::random_flip{s["p"].real()});
  if (kind == "vertical_flip") return erased(mr::random_vertical_flip{s["p"].real()});
  if (kind == "pad") {
    const mr::margins added = margins_of(s["padding"]);
    mr::detail::checked_output_size({added.left + 1 + added.right, added.top + 1 + added.bottom},
                                    "pad");
    return erased(
        [added, fill = s["fill"].color()](mr::canvas& picture) { picture.pad(added, fill); });
  }
  if (kind == "random_crop") {
    return erased(
        mr::random_crop{s["size"].size(),
                        {margins_of(s["padding"]), s["fill"].color(), s["as_needed"].as<bool>()}});
  }
  if (kind == "random_resized_crop") {
    const mr::interval scale = interval_of(s["scale"]);
    const mr::interval ratio = interval_of(s["ratio"]);
    return erased(mr::random_resized_crop{
        s["size"].size(), {scale.low, scale.high, ratio.low, ratio.high, filter_of(s)}});
  }
  if (kind == "scale_jitter") {
    return erased(mr::scale_jitter{s["size"].size(), {interval_of(s["scale"]), filter_of(s)}});
  }
  if (kind == "rotation") {
    return erased(mr::random_rotation{
        interval_of(s["degrees"]),
        {s["expand"].as<bool>(), point_of(s["center"]), filter_of(s), s["fill"].color()}});
  }
  if (kind != "affine") return std::nullopt;
  return erased(mr::random_affine{{.degrees = interval_of(s["degrees"]),
                                   .translate = point_of(s["translate"]).value_or(mr::point{}),
                                   .scale = interval_of(s["scale"]),
                                   .shear_x = interval_of(s["shear_x"]),
                                   .shear_y = interval_of(s["shear_y"]),
                                   .center = point_of(s["center"]),
                                   .filter = filter_of(s),
                                   .fill = s["fill"].color()}});
}

std::optional<step> color_step(const std::string& kind, const settings& s) {
  if (kind == "grayscale") return erased(mr::grayscale{s["channels"].count()});
  if (kind == "random_grayscale") return erased(mr::random_grayscale{s["p"].real()});
  if (kind == "invert") return erased(mr::invert{});
  if (kind == "autocontrast") return erased(mr::autocontrast{});
  if (kind == "equalize") return erased(mr::equalize{});
  if (kind == "solarize") return erased(mr::solarize{s["threshold"].real()});
  if (kind == "posterize") return erased(mr::posterize{s["bits"].as<int>()});
  if (kind == "sharpness") return erased(mr::sharpness{s["factor"].real()});
  if (kind == "trivial_augment") return erased(mr::trivial_augment_wide{auto_options(s)});
  if (kind == "rand_augment") {
    return erased(mr::rand_augment{s["count"].count(), s["magnitude"].count(), auto_options(s)});
  }
  if (kind == "blur")
    return erased(mr::gaussian_blur{{interval_of(s["sigma"]), s["kernel"].size()}});
  if (kind == "cutout")
    return erased(mr::cutout{s["size"].size(), {s["p"].real(), s["fill"].color()}});
  if (kind != "color_jitter") return std::nullopt;
  return erased(mr::color_jitter{
      {s["brightness"].real(), s["contrast"].real(), s["saturation"].real(), s["hue"].real()}});
}

step make_step(const std::string& kind, nb::dict options) {
  const settings s{std::move(options)};
  if (const auto made = geometric_step(kind, s)) return *made;
  if (const auto made = color_step(kind, s)) return *made;
  if (kind == "apply") return erased(mr::random_apply{s["p"].real(), inner_steps(s)});
  if (kind == "one_of") return erased(mr::one_of{inner_steps(s), s["p"].as<std::vector<double>>()});
  if (kind == "python") return erased(python_step{share(s["call"].held), s["seeded"].as<bool>()});
  if (kind == "normalize") return {mr::normalize{levels_of(s["mean"]), levels_of(s["std"])}};
  if (kind == "mixup") return {mr::mixup{s["alpha"].real()}};
  if (kind == "cutmix") return {mr::cutmix{s["alpha"].real()}};
  if (kind == "mixup_or_cutmix") {
    return {mr::mixup_or_cutmix{mr::mixup{s["mixup"].real()}, mr::cutmix{s["cutmix"].real()},
                                s["p"].real()}};
  }
  if (kind == "mosaic") {
    return {
        mr::mosaic{s["size"].size(), {s["p"].real(), interval_of(s["center"]), s["fill"].color()}}};
  }
  if (kind != "erasing") throw nb::value_error("there is no such step");
  const mr::random_erasing erasing{{s["p"].real(), interval_of(s["scale"]), interval_of(s["ratio"]),
                                    levels_of(s["value"]), s["noise"].as<bool>()}};
  return {erasing, levels_of(s["mean"]) != 0 || levels_of(s["std"]) != 1};
}

/// From a uint16 mask or None, and float64 rows of boxes and of points. A box's label is its row.
mr::annotations annotations_of(const settings& given) {
  mr::annotations made;
  if (given["mask"]) {
    const auto mask = given["mask"].as<array_in<std::uint16_t, nb::ndim<2>>>();
    made.mask = {{mask.shape(1), mask.shape(0)}, {mask.data(), mask.data() + mask.size()}, 16};
  }
  const std::vector<double> corners = vector_of<double>(given["boxes"].held);
  for (std::size_t at = 0; at < corners.size(); at += 4) {
    made.boxes.push_back(
        {corners[at], corners[at + 1], corners[at + 2], corners[at + 3], std::ssize(made.boxes)});
  }
  const std::vector<double> places = vector_of<double>(given["points"].held);
  for (std::size_t at = 0; at < places.size(); at += 2) {
    made.points.push_back({places[at], places[at + 1]});
  }
  return made;
}

/// The same three, and the rows that the boxes came from. A point out of view is not a number.
nb::dict arrays_of(const mr::annotations& moved) {
  std::vector<double> corners;
  std::vector<std::int64_t> rows;
  for (const mr::object_box& box : moved.boxes) {
    corners.insert(corners.end(), {box.left, box.top, box.right, box.bottom});
    rows.push_back(box.label);
  }
  std::vector<double> places;
  for (const auto& [x, y, visible] : moved.points) {
    for (const double place : {x, y}) places.push_back(visible ? place : std::nan(""));
  }
  nb::dict made;
  made["mask"] = array(moved.mask.values.data(), {moved.mask.size.height, moved.mask.size.width});
  made["boxes"] = array(corners.data(), {rows.size(), 4});
  made["rows"] = array(rows.data(), {rows.size()});
  made["points"] = array(places.data(), {moved.points.size(), 2});
  return made;
}

/// The image, as height, width and channels, and its targets.
template <class T>
nb::tuple transformed(const std::vector<step>& steps, const pixels_in& pixels, nb::dict options) {
  const settings given{std::move(options)};
  const auto seed = given["seed"].as<std::uint64_t>();
  const mr::target_options how{.mask_fill = given["mask_fill"].as<std::uint16_t>(),
                               .points_are_indices = given["points_are_indices"].as<bool>()};
  mr::annotations targets = annotations_of(given);
  const auto pipeline = pipeline_of<T>(steps);
  const mr::image_view frame = view_of(pixels);
  auto result = std::make_unique<std::vector<T>>();
  mr::canvas picture;
  released([&] {
    picture.open(frame, frame.channels() == 1 ? 1 : 3);
    picture.follow(targets, how);
    pipeline.apply(picture, mr::random_stream{seed, 0});
    result->resize(picture.size().area() * picture.channels());
    pipeline.write(picture, result->data(), mr::layout::hwc, mr::random_stream{seed, 1});
    picture.read_targets(targets);
  });
  const T* const values = result->data();
  const extents shape{picture.size().height, picture.size().width, picture.channels()};
  return nb::make_tuple(array(values, shape, owner_of(std::move(result))), arrays_of(targets));
}

}  // namespace

void bind_steps(nb::module_& module) {
  const nb::class_<step> opaque{module, "Step"};
  module.def("step", make_step);
  module.def("to_levels", transformed<std::uint8_t>);
  module.def("to_floats", transformed<float>);
  module.def("decode", [](const nb::bytes& file) {
    return pixels_of(released([bytes = bytes_of(file)] { return mr::decode_image(bytes); }));
  });
  module.def("decode_mask",
             [](const nb::bytes& file) { return decoded_mask(mr::stored_image{bytes_of(file)}); });
}

}  // namespace binding
