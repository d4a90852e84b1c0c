// Runs steps with fixed parameters on one frame and its targets, for steps_agreement.py.
#include <iostream>
#include <millrace/load.hpp>
#include <sstream>

namespace mr = millrace;

namespace {

mr::any_transform step_of(const std::string& name, const std::vector<double>& numbers) {
  const auto whole = [&](std::size_t at) { return static_cast<std::size_t>(numbers.at(at)); };
  const auto fixed = [&](std::size_t at) { return mr::interval{numbers.at(at), numbers.at(at)}; };
  const auto kind = [&] { return whole(0) == 0 ? mr::filter::nearest : mr::filter::bilinear; };
  const mr::color fill{200, 30, 90};
  if (name == "affine") {
    return mr::affine{{numbers[1],
                       {numbers[2], numbers[3]},
                       numbers[4],
                       {numbers[5], numbers[6]},
                       {},
                       kind(),
                       fill}};
  }
  if (name == "rotate") return mr::random_rotation{fixed(1), {whole(2) != 0, {}, kind(), fill}};
  if (name == "scale_jitter") return mr::scale_jitter{whole(0), {fixed(1)}};
  if (name == "resized_crop") {
    return [block = mr::rectangle{whole(0), whole(1), whole(2), whole(3)},
            side = whole(4)](mr::canvas& picture) {
      picture.crop(block);
      picture.resize(side);
    };
  }
  if (name == "pad") return [added = whole(0)](mr::canvas& picture) { picture.pad(added); };
  if (name == "flip") return mr::random_flip{1};
  if (name == "blur") return mr::gaussian_blur{{fixed(0), whole(1)}};
  if (name == "sharpness") return mr::sharpness{numbers[0]};
  if (name == "solarize") return mr::solarize{numbers[0]};
  if (name == "posterize") return mr::posterize{static_cast<int>(numbers[0])};
  if (name == "equalize") return mr::equalize{};
  if (name == "autocontrast") return mr::autocontrast{};
  if (name == "invert") return mr::invert{};
  if (name == "erase") return mr::random_erasing{{1, fixed(0), fixed(1)}};
  if (name == "rand_augment") return mr::rand_augment{1, whole(0)};
  if (name == "trivial_augment_wide") return mr::trivial_augment_wide{{.bins = whole(0)}};
  throw std::invalid_argument{"there is no step called " + name};
}

}  // namespace

// FOLDER holds image.png, mask.png and boxes.npy. Each line of the input is a step's name and
// numbers, and line N gives N-image.npy, N-mask.npy and N-boxes.npy, whose rows end with a label.
int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_steps_values FOLDER < STEPS\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const mr::image frame = mr::read_image(folder / "image.png");
  mr::annotations given{.mask = mr::read_mask(folder / "mask.png")};
  const auto boxes = mr::read_npy<double, 2>(folder / "boxes.npy");
  for (std::size_t row = 0; row < boxes.shape(0); ++row) {
    given.boxes.push_back({boxes(row, 0), boxes(row, 1), boxes(row, 2), boxes(row, 3),
                           static_cast<std::int64_t>(row)});
  }
  mr::canvas picture;
  mr::annotations moved;
  std::size_t number = 0;
  for (std::string line; std::getline(std::cin, line); ++number) {
    std::istringstream words{line};
    std::string name;
    words >> name;
    picture.open(frame);
    picture.follow(given);
    mr::random_stream random{number, 0};
    step_of(name, {std::istream_iterator<double>{words}, {}})(picture, random);
    picture.read_targets(moved);
    std::vector<double> rows;
    for (const mr::object_box& box : moved.boxes) {
      rows.insert(rows.end(),
                  {box.left, box.top, box.right, box.bottom, static_cast<double>(box.label)});
    }
    const auto [width, height] = picture.size();
    const std::string start = folder / std::to_string(number);
    mr::write_npy(start + "-image.npy", mr::as_tensor(picture.pixels().data(),
                                                      std::array{height, width, std::size_t{3}}));
    mr::write_npy(start + "-mask.npy",
                  mr::as_tensor(moved.mask.values.data(), std::array{height, width}));
    mr::write_npy(start + "-boxes.npy",
                  mr::as_tensor(rows.data(), std::array{rows.size() / 5, std::size_t{5}}));
  }
}
