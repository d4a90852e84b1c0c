// YOLO's label files. The input's parts are the files of one or two images, perhaps the dataset's
// YAML, and perhaps `yolo_rows`: "b" for boxes, and anything else for polygons.
#include "millrace/dataset/yolo.hpp"

#include "annotated.hpp"

namespace fuzz {
namespace {

inputs yolo_seeds() {
  const std::string box = "1 0.5 0.5 0.5 0.2";
  return {
      box + " # note\r\n0 0,25 .5 1e-1 0.1\n", joined({box + " 0.9 7\n", box + " 0.8 12\n"}),
      joined({"0 .1 .1 .9 .1 .5 .8\n", "1 .1 .1 .9 .1 .9 .9 .1 .9\n", "names: [cat, 'a dog']\n"}),
      joined({box + " .4 .5 2 .6 .5 0\n", "",
              "path: ../yolo\ntrain: [images]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n"
              "names:\n  1: &one cat\n  5: *one\n"}),
      joined({"0 .25 .4 .75 .4 .75 .6 .25 .6\n", "", "names: [cat]\n", "p"})};
}

void run_yolo(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  for (const char* folder : {"yolo/images", "yolo/labels"}) {
    fs::create_directories(scratch() / folder);
  }
  for (const char* image : {"yolo/images/a.jpg", "yolo/images/b.jpg"}) write(image, "");
  write("yolo/labels/a.txt", parts[0]);
  write("yolo/labels/b.txt", parts.size() > 1 ? parts[1] : "");
  fs::remove(scratch() / "yolo/data.yaml");
  if (parts.size() > 2) write("yolo/data.yaml", parts[2]);
  mr::folder_options options;
  if (parts.size() > 3) {
    options.yolo_rows = parts[3] == "b" ? mr::yolo_rows::boxes : mr::yolo_rows::polygons;
  }
  check_annotated(mr::yolo_folder{scratch() / "yolo", options});
}

const bool yolo_added = add("yolo", {yolo_seeds, run_yolo});

}  // namespace
}  // namespace fuzz
