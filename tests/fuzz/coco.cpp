// COCO's JSON. The input's parts are the file and perhaps a list of classes. Only a.jpg exists.
#include "millrace/dataset/coco.hpp"

#include "annotated.hpp"
#include "millrace/dataset/manifest.hpp"

namespace fuzz {
namespace {

inputs coco_seeds() {
  const auto file = [](const std::string& category, const std::string& annotation) {
    return R"({"images":[{"id":7,"file_name":"a.jpg","width":8,"height":6}],)"
           R"("categories":[{"id":3,"name":"cat")" +
           category + R"(}],"annotations":[{"id":1,"image_id":7,"category_id":3,)" + annotation +
           "}]}";
  };
  const std::string box = R"("bbox":[1,2,4.5,3],)";
  return {file("", box + R"("iscrowd":0,"segmentation":[[1,2,5.5,2,3,5],[0,0,1,0,1,1]])"),
          file("", box + R"("iscrowd":1,"segmentation":{"size":[6,8],"counts":[8,3,3,3,31]})"),
          file("", box + R"("segmentation":{"size":[6,8],"counts":"8330l0"})"),
          file(R"(,"keypoints":["left_eye","right_eye"])", box + R"("keypoints":[2,3,2,0,0,0])"),
          file("", R"("file_name":"a.png","segments_info":[{"id":9,"category_id":3,)" + box +
                       R"("iscrowd":0}])"),
          joined({"\xEF\xBB\xBF" + file("", box + R"("area":NaN,"attributes":{"rotation":30})"),
                  "dog\ncat\n"})};
}

void run_coco(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  fs::create_directories(scratch() / "coco");
  write("coco/a.jpg", "");
  mr::coco_options options;
  if (parts.size() > 1) options.classes = mr::read_class_list(write("classes.txt", parts[1]));
  check_annotated(mr::coco{write("coco/list.json", parts[0]), options});
}

const bool coco_added = add("coco", {coco_seeds, run_coco});

}  // namespace
}  // namespace fuzz
