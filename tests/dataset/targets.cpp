#include "dataset/photos.hpp"
#include "millrace/coco.hpp"

namespace {

using coordinates = std::vector<float>;

struct target_fixture : photo_fixture {
  /// Each photo's mask has the index 300 in the box (2, 0) to (6, 3), around which its box lies.
  target_fixture() : images{mr::image_folder{root}} {
    for (std::size_t y = 0; y < 3; ++y) std::fill_n(&mask.values[8 * y + 2], 4, 300);
    for (std::size_t i = 0; i < images.size(); ++i) {
      images.masks.push_back(folder / mr::detail::concat(i, ".png"));
      save(i);
    }
    images.annotations.assign(4, {{2, 0, 6, 3, 0, 4, 1, 6}, {1, 0}, {0, 1}, {2, 3}});
  }

  void save(std::size_t index) const {
    test::write(images.masks[index], mr::detail::characters_of(mr::encode_mask(mask)));
  }

  [[nodiscard]] mr::prepared_dataset build() const { return mr::prepare(images, options, cache); }

  mr::record_targets targets_in(const mr::any_source& data, std::size_t index) {
    return mr::target_fields::of(data.schema(), 0).read(data.read(index, buffer));
  }

  mr::index_mask mask_in(const mr::any_source& data, std::size_t index) {
    mr::index_mask found;
    mr::decode_mask(targets_in(data, index).mask.value_or(mr::stored_image{}), found);
    return found;
  }

  mr::image_list images;
  mr::index_mask mask{{8, 6}, std::vector<std::uint16_t>(48), 16};
  mr::read_buffer buffer;
};

}  // namespace

TEST_CASE("a field has a role only with the role's name and type") {
  const mr::schema described{{mr::field::image("image"), mr::field::text("mask"),
                              mr::field::array<double>("boxes", {mr::varying, 4}),
                              mr::field_for(mr::role::box_labels),
                              mr::field_for(mr::role::points)}};
  const auto found = mr::target_fields::of(described, 0);
  CHECK_FALSE((found.mask || found.boxes || found.box_labels));
  CHECK(found.points == 4);
  CHECK_FALSE(mr::target_fields::of({{mr::field_for(mr::role::mask)}}, 0).any());
}

TEST_CASE_FIXTURE(target_fixture, "a step's crop and flip move every target, and drop a lost box") {
  options = {.steps = {{mr::cache_key{"reframe"}, [](mr::canvas& picture) {
                          picture.crop({3, 0, 4, 4});
                          picture.flip_horizontally();
                        }}}};
  const auto data = build();
  const auto found = targets_in(data, 3);
  CHECK(std::ranges::equal(found.boxes, coordinates{1, 0, 4, 3}));
  CHECK(std::ranges::equal(found.box_labels, numbers{1}));
  CHECK(found.box_crowd.size() == 1);
  CHECK(std::ranges::equal(found.points, coordinates{5, 3}));
  CHECK(mask_in(data, 3) ==
        mr::index_mask{4, {0, 300, 300, 300, 0, 300, 300, 300, 0, 300, 300, 300, 0, 0, 0, 0}, 16});
}

TEST_CASE_FIXTURE(target_fixture, "what a step crops away does not come back with its padding") {
  options = {.steps = {{mr::cache_key{"window"}, [](mr::canvas& picture) {
                          picture.crop({3, 1, 2, 2});
                          picture.pad({3, 1, 3, 3});
                        }}}};
  const auto data = build();
  CHECK(std::ranges::equal(targets_in(data, 0).boxes, coordinates{3, 1, 5, 3}));
  mr::index_mask expected{{8, 6}, std::vector<std::uint16_t>(48, 65535), 16};
  for (const std::size_t at : {11U, 12U, 19U, 20U}) expected.values[at] = 300;
  CHECK(mask_in(data, 0) == expected);
}

TEST_CASE_FIXTURE(target_fixture, "a step's warp moves a mask as the canvas itself would") {
  const auto shear = [](mr::canvas& picture) {
    picture.warp({0.9, 0.37, 0.1, -0.21, 1.1, 2.03}, 9);
  };
  options = {.steps = {{mr::cache_key{"shear"}, shear}}};
  const mr::image cat = mr::read_image(root / "cat/0.ppm");
  mr::annotations followed{mask};
  mr::canvas picture;
  picture.open(cat);
  picture.follow(followed);
  shear(picture);
  picture.read_targets(followed);
  CHECK(mask_in(build(), 0) == followed.mask);

  options.steps = {{mr::cache_key{"swap"}, [&](mr::canvas& other) { other.open(cat); }}};
  test::check_error(mr::errc::corrupt, {"opened another image"}, [&] { return build(); });
}

TEST_CASE_FIXTURE(target_fixture, "an edited mask or annotation is noticed, and costs no decode") {
  settle();
  CHECK(build().report().decoded == 4);
  CHECK(build().report().source_bytes_read == 0);
  mask.values.assign(48, 9);
  save(2);
  const auto masked = build();
  CHECK(masked.report().decoded == 0);
  CHECK(masked.report().changes == texts{"mask contents changed"});
  CHECK(masked.report().source_bytes_read <= 2 * fs::file_size(images.masks[2]));
  CHECK(mask_in(masked, 2).values[0] == 9);
  CHECK(mask_in(masked, 1).values[0] == 0);

  images.annotations[1].boxes[0] = 4;
  const auto boxed = build();
  CHECK(boxed.report().decoded == 0);
  CHECK(targets_in(boxed, 1).boxes[0] == 2);
}

TEST_CASE_FIXTURE(target_fixture, "converting carries targets as preparing does, and again") {
  const auto resized = build();
  const auto originals = mr::prepare(images, {}, cache);
  CHECK(mask_in(originals, 0) == mask);
  CHECK(mr::prepare(originals, options, cache).identity() == resized.identity());

  const auto padded = mr::prepare(resized, {.resize = mr::resize::pad_to_fit(8)}, cache);
  const mr::image_placement placed = targets_in(padded, 0).placed.value_or(mr::image_placement{});
  CHECK(placed.original == mr::image_size{8, 6});
  CHECK(placed.map({6, 3}).x == 6);
  CHECK(placed.map({6, 3}).y == 4);
  CHECK(std::ranges::equal(targets_in(padded, 0).boxes.first(4), coordinates{2, 2, 6, 4}));
  CHECK(mask_in(padded, 0).values[0] == 65535);
}

TEST_CASE_FIXTURE(target_fixture, "a resized dataset and another still make one") {
  const std::vector<mr::any_source> parts{mr::prepare(mr::image_folder{root}, {}, cache), run()};
  const mr::any_source both = mr::concatenated{parts};
  CHECK_FALSE(targets_in(both, 3).placed);
  CHECK(targets_in(both, 4).placed.value_or(mr::image_placement{}).original ==
        mr::image_size{8, 6});
  CHECK(ids_in(both) == numbers{0, 1, 2, 3, 0, 1, 2, 3});
}

TEST_CASE_FIXTURE(target_fixture, "every faulty target of a list is named at once") {
  fs::remove(images.masks[0]);
  images.annotations[0].labels[0] = 2;
  images.annotations[1].boxes = {6, 0, 2, 3, 9, 0, 11, 1};
  images.annotations[2].labels.pop_back();
  images.annotations[3].size = 7;
  test::check_error(
      mr::errc::corrupt,
      {"0.png", "label 2 is outside", "box 0 (6, 0, 2, 3)", "lies outside the image",
       "2 boxes but 1 box labels", "of 7x7, but the image is 8x6", "No image is left"},
      [&] { return build(); });
}

TEST_CASE_FIXTURE(target_fixture, "a part of a list keeps its targets and all their fields") {
  images.annotations[3] = {};
  const auto part = mr::prepare(mr::select(images, std::array<std::size_t, 1>{3}), options, cache);
  CHECK(part.schema() == build().schema());
  CHECK(targets_in(part, 0).boxes.empty());
  const mr::any_source renamed = mr::with_classes{build(), {"ant", "dog", "cat"}};
  CHECK(std::ranges::equal(targets_in(renamed, 0).box_labels, numbers{1, 2}));
}

TEST_CASE_FIXTURE(target_fixture, "COCO's lists may come in any order, among anything else") {
  test::write(root / "a.json", R"({"annotations": [{"history": {"counts": [[1], {"id": 3}]},
    "bbox": [1, 2.5, 3, 1], "image_id": 7.0, "category_id": 10, "attributes": {"bbox": [0]}}],
    "info": {"images": [{"id": 1}]}, "categories": [{"id": 10, "name": "b"}, {"id": 9, "name": "a"}],
    "images": [{"id": "7", "file_name": "cat\\0.ppm", "width": 8, "height": 6}]})");
  const mr::coco listed{root / "a.json"};
  CHECK(listed.names == texts{"cat/0.ppm"});
  CHECK(listed.classes == texts{"a", "b"});
  CHECK(listed.annotations.at(0) == mr::annotation{{1, 2.5, 4, 3.5}, {1}, {0}, {}, {8, 6}});
}
