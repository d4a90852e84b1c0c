#include "millrace/dataset/split.hpp"

#include <numeric>

#include "dataset/fixture.hpp"

namespace {

/// Image `i` is called "i", and has `i` in its one column.
mr::image_list list_with_class_sizes(const std::vector<int>& sizes) {
  mr::image_list images;
  for (std::size_t label = 0; label < sizes.size(); ++label) {
    for (int i = 0; i < sizes[label]; ++i) {
      images.names.push_back(std::to_string(images.size()));
      images.labels.push_back(static_cast<std::int64_t>(label));
    }
    images.classes.push_back("class " + std::to_string(label));
  }
  numbers positions(images.size());
  std::iota(positions.begin(), positions.end(), 0);
  images.columns.push_back({"position", positions});
  return images;
}

}  // namespace

TEST_CASE("a split takes each class's share, and each image goes to one side with its values") {
  const mr::image_list all = list_with_class_sizes({100, 10, 50});
  const auto [train, validation] = mr::split(all, {.validation_share = 0.2, .seed = 3});
  CHECK(std::ranges::count(validation.labels, 0) == 20);
  CHECK(std::ranges::count(validation.labels, 1) == 2);
  CHECK(std::ranges::count(validation.labels, 2) == 10);
  std::vector<int> times_seen(all.size());
  for (const mr::image_list* side : {&train, &validation}) {
    const auto& positions = std::get<numbers>(side->columns.at(0).values);
    CHECK(std::ranges::is_sorted(positions));
    CHECK(side->classes == all.classes);
    for (std::size_t i = 0; i < side->size(); ++i) {
      const auto position = static_cast<std::size_t>(positions[i]);
      CHECK(side->names[i] == all.names[position]);
      CHECK(side->labels[i] == all.labels[position]);
      ++times_seen[position];
    }
  }
  CHECK(times_seen == std::vector<int>(all.size(), 1));
  CHECK(mr::split(list_with_class_sizes(std::vector<int>(100, 2))).validation.size() == 40);
}

TEST_CASE("a split goes by the seed and the names, not by their order") {
  const mr::image_list all = list_with_class_sizes({40, 40});
  const texts held_out = mr::split(all, {.seed = 1}).validation.names;
  CHECK(mr::split(all, {.seed = 2}).validation.names != held_out);
  std::vector<std::size_t> backwards(all.size());
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  CHECK(std::ranges::is_permutation(
      mr::split(mr::select(all, backwards), {.seed = 1}).validation.names, held_out));
  CHECK(mr::split({.names = {"twice", "twice"}}, {.validation_share = 0.5}).train.size() == 0);
}

TEST_CASE("a wrong share, index or count of labels is refused") {
  const mr::image_list all = list_with_class_sizes({3});
  test::check_error(mr::errc::invalid_argument, {"share", "20"},
                    [&] { mr::split(all, {.validation_share = 20}); });
  test::check_error(mr::errc::invalid_argument, {"image 3"},
                    [&] { mr::select(all, std::vector<std::size_t>{3}); });
  test::check_error(mr::errc::invalid_argument, {"2 images", "1 labels"}, [&] {
    mr::split({.names = {"a", "b"}, .labels = {0}});
  });
}
