// Pascal VOC's XML. The input's parts are the files of one or two images, and perhaps a list of
// classes.
#include "millrace/dataset/voc.hpp"

#include "annotated.hpp"
#include "millrace/dataset/manifest.hpp"

namespace fuzz {
namespace {

inputs voc_seeds() {
  const std::string box =
      "<bndbox><xmin>1</xmin><ymin> 2.5 </ymin><xmax>30</xmax><ymax>4e1</ymax></bndbox>";
  const auto file = [&](const std::string& name, const std::string& more) {
    return "<annotation><size><width>64</width><height>48</height></size><object><name>" + name +
           "</name>" + more + box + "</object></annotation>";
  };
  const std::string upright = "<attribute><name>rotation</name><value>0.0</value></attribute>";
  return {file("cat", "<difficult>1</difficult><part><name>head</name>" + box + "</part>"),
          "<?xml version=\"1.0\" encoding=\"GBK\"?>" + file("\xB9\xB7 &amp; &#233;", "<!-- c -->"),
          joined({file("<![CDATA[dog]]>", "<attributes>" + upright + "</attributes>"),
                  "<annotation/>", "cat\ndog\n"})};
}

void run_voc(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  fs::create_directories(scratch() / "voc");
  write("voc/a.xml", parts[0]);
  write("voc/b.xml", parts[parts.size() > 1 ? 1 : 0]);
  mr::image_list images{.root = scratch() / "voc", .names = {"a.jpg", "b.jpg"}};
  if (parts.size() > 2) images.classes = mr::read_class_list(write("classes.txt", parts[2]));
  check_annotated(mr::with_voc_boxes(images));
}

const bool voc_added = add("voc", {voc_seeds, run_voc});

}  // namespace
}  // namespace fuzz
