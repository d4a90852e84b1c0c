// The library's steps by name, and a Python function as one.
#include "steps.hpp"

#include <nanobind/stl/map.h>

#include <algorithm>
#include <cmath>
#include <millrace/step_registry.hpp>

namespace binding {
namespace {

std::vector<mr::any_transform> transforms_of(const std::vector<step>& steps) {
  return {steps.begin(), steps.end()};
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

/// From a uint16 mask or None, float64 rows of boxes and of points, packed instance masks or None,
/// and float32 keypoints. A box's label is its row.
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
  if (given["box_masks"]) {
    mr::decode_instance_masks(bytes_of(given["box_masks"].as<nb::bytes>()), made.box_masks);
  }
  const std::vector<float> joints = vector_of<float>(given["box_keypoints"].held);
  for (std::size_t at = 0; at < joints.size(); at += 3) {
    made.box_keypoints.push_back({joints[at], joints[at + 1], joints[at + 2]});
  }
  return made;
}

/// The inverse of `annotations_of`, with the row that each box came from. A point out of view is
/// not a number.
nb::dict arrays_of(const mr::annotations& moved, mr::image_size size) {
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
  made["box_masks"] = drawn_masks(moved.box_masks, size);
  made["box_keypoints"] = array(reinterpret_cast<const float*>(moved.box_keypoints.data()),
                                {moved.box_keypoints.size(), 3});
  made["rows"] = array(rows.data(), {rows.size()});
  made["points"] = array(places.data(), {moved.points.size(), 2});
  return made;
}

/// The image, as height, width and channels, and its targets. `source` is pixels or a file's bytes.
template <class T>
nb::tuple transformed(const std::vector<step>& steps, const nb::object& source, nb::dict options) {
  const settings given{std::move(options)};
  const auto seed = given["seed"].as<std::uint64_t>();
  mr::target_options how{.mask_fill = given["mask_fill"].as<std::uint16_t>(),
                         .points_are_indices = given["points_are_indices"].as<bool>()};
  given["flip_pairs"].into(how.flip_pairs);
  mr::annotations targets = annotations_of(given);
  const auto pipeline = pipeline_of<T>(steps);
  const bool is_file = nb::isinstance<nb::bytes>(source);
  const auto file =
      is_file ? bytes_of(nb::borrow<nb::bytes>(source)) : std::span<const std::byte>{};
  const pixels_in pixels = is_file ? pixels_in{} : nb::cast<pixels_in>(source);
  const mr::builtin_decoder codec;
  mr::decode_options decoding;
  given["max_value"].into(decoding.max_value);
  auto result = std::make_unique<std::vector<T>>();
  mr::canvas picture;
  mr::crop_geometry opened;
  released([&] {
    if (is_file) {
      picture.open(file, codec, decoding);
    } else {
      picture.open(view_of(pixels), pixels.shape(2) == 1 ? 1 : 3);
    }
    picture.follow(targets, how);
    opened = picture.geometry();
    pipeline.apply(picture, mr::random_stream{seed, 0});
    result->resize(picture.size().area() * picture.channels());
    pipeline.write(picture, result->data(), mr::layout::hwc, mr::random_stream{seed, 1});
    picture.read_targets(targets);
  });
  const T* const values = result->data();
  const extents shape{picture.size().height, picture.size().width, picture.channels()};
  const nb::dict moved = arrays_of(targets, picture.size());
  moved["moved"] = picture.geometry() != opened;
  moved["source_size"] = nb::make_tuple(opened.source.height, opened.source.width);
  return nb::make_tuple(array(values, shape, owner_of(std::move(result))), moved);
}

}  // namespace

void bind_steps(nb::module_& module) {
  const nb::class_<step> opaque{module, "Step"};
  module.def("step", [](const std::string& name, const mr::step_arguments& arguments) {
    return mr::make_step(name, arguments);
  });
  module.def("function", [](nb::object call, bool seeded) -> step {
    return python_step{share(std::move(call)), seeded};
  });
  module.def("random_apply", [](double probability, const std::vector<step>& steps) -> step {
    return mr::random_apply{probability, transforms_of(steps)};
  });
  module.def("one_of", [](const std::vector<step>& steps, std::vector<double> weights) -> step {
    return mr::one_of{transforms_of(steps), std::move(weights)};
  });
  module.def("to_levels", transformed<std::uint8_t>);
  module.def("to_floats", transformed<float>);
  module.def("decode", [](const nb::bytes& file) {
    return pixels_of(released([bytes = bytes_of(file)] { return mr::decode_image(bytes); }));
  });
  module.def("decode_mask",
             [](const nb::bytes& file) { return decoded_mask(mr::stored_image{bytes_of(file)}); });
}

}  // namespace binding
