// Manifests. The input's parts are a manifest and perhaps a list of classes.
#include <set>

#include "millrace/dataset/manifest.hpp"

#include "target.hpp"

namespace fuzz {
namespace {

inputs manifest_seeds() {
  using namespace std::string_literals;
  return {"path,label,weight\r\na.jpg,cat,0.5\r\n\"b, \"\"c\"\".png\",dog,N/A\r\nTotal,,1\r\n",
          "\xEF\xBB\xBF# note\nFile Name;Class;Size\n.\\a.jpg;1;1.250,5\n./b.jpg;2,0;1 000\n",
          "a b.jpg 0\n\"c.jpg\" +1\n# comment\n",
          "\tid\ttarget\tcode\n0\ta.jpg\t\xEF\xBC\x91\t007\n1\tb.jpg\t\xE2\x88\x92"
          "2\t1e3\n",
          "image|label\ncaf\xE9.jpg|\x80\n\x1A",
          "\xFF\xFE"
          "a\0.\0p\0n\0g\0,\0\x3D\xD8\x08\xDC\n\0"s,
          joined({"file,class\na.jpg,Cat.\nb.jpg,e\xCC\x81t\n", "cat\n\xC3\xA9t\n"})};
}

void run_manifest(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  mr::manifest_options options;
  if (parts.size() > 1) options.classes = mr::read_class_list(write("classes.txt", parts[1]));
  const mr::manifest images{write("list.csv", parts[0]), options};

  require(images.size() != 0, "a manifest lists an image");
  for (const std::string& name : images.names) require(!name.empty(), "an image has a path");
  require(images.labels.empty() || images.labels.size() == images.size(), "each image has a label");
  for (const std::int64_t label : images.labels) {
    require(images.classes.empty() || (label >= 0 && label < std::ssize(images.classes)),
            "a label is one of the classes");
  }
  std::set<std::string> fields{"", "image", "label", "name"};
  for (const mr::list_column& column : images.columns) {
    require(fields.insert(column.name).second, "a column has a name of its own");
    require(std::visit([](const auto& all) { return all.size(); }, column.values) == images.size(),
            "a column has a value for each image");
  }
}

const bool added = add("manifest", {manifest_seeds, run_manifest});

}  // namespace
}  // namespace fuzz
