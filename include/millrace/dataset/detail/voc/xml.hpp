// The objects in one of Pascal VOC's XML files, read through pugixml.
#ifndef MILLRACE_DATASET_DETAIL_VOC_XML_HPP
#define MILLRACE_DATASET_DETAIL_VOC_XML_HPP

#ifdef MILLRACE_WITH_XML
#if !__has_include(<pugixml.hpp>)
#error "MILLRACE_WITH_XML needs pugixml (Debian: libpugixml-dev)"
#endif
#include <pugixml.hpp>
#endif

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/os/encoding.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/dataset/detail/yolo/label_files.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail::voc {

struct document {
  annotation objects = {};               ///< With no labels yet.
  std::vector<std::string> names = {};   ///< The class of each box.
  std::vector<std::string> faults = {};  ///< What is wrong with the file, or with other objects.
};

#ifdef MILLRACE_WITH_XML

class xml_tree {
 public:
  explicit xml_tree(const std::vector<std::byte>& bytes) {
    const pugi::xml_parse_result parsed =
        tree_.load_buffer(bytes.data(), bytes.size(),
                          pugi::parse_default | pugi::parse_declaration | pugi::parse_trim_pcdata);
    if (!parsed) {
      fail(errc::corrupt, "it is not XML: ", parsed.description(), ", at byte ", parsed.offset);
    }
    // pugixml converts UTF-16, UTF-32 and Latin-1, and leaves any other encoding as it is.
    const std::string declared = tree_.child("xml").attribute("encoding").as_string("UTF-8");
    if (parsed.encoding == pugi::encoding_utf8 && !ascii_lower_case(declared).starts_with("utf")) {
      encoding_ = declared;
    }
  }

  [[nodiscard]] document read() const {
    const pugi::xml_node root = tree_.document_element();
    const auto is_box = [](pugi::xml_node node) {
      return std::string_view{node.name()} == "bndbox";
    };
    if (root.child("object").empty() && !root.find_node(is_box).empty()) {
      fail(errc::corrupt, "its boxes are not in <object> elements under <", root.name(), ">");
    }
    document found;
    const pugi::xml_node size = root.child("size");
    found.objects.size = {side_in(size, "width"), side_in(size, "height")};
    if (found.objects.size.empty()) found.objects.size = {};
    std::size_t number = 0;
    for (const pugi::xml_node object : root.children("object")) {
      ++number;
      if (const auto cause = failure_of([&] { add_object(object, found); })) {
        found.faults.push_back(concat("object ", number, " ", *cause));
      }
    }
    return found;
  }

 private:
  /// 0 if it is not known.
  static std::size_t side_in(pugi::xml_node size, const char* name) {
    const double side = parse_number<double>(size.child_value(name)).value_or(0);
    return side >= 1 && side <= INT32_MAX ? static_cast<std::size_t>(side) : 0;
  }

  static float edge_in(pugi::xml_node box, const char* name) {
    const auto edge = parse_number<double>(box.child_value(name));
    if (!edge || !(std::abs(*edge) <= INT32_MAX)) {
      fail(errc::corrupt, "has no number of pixels as its <", name, ">");
    }
    return static_cast<float>(*edge);
  }

  static bool is_difficult(pugi::xml_node object) {
    const std::string flag = ascii_lower_case(object.child_value("difficult"));
    if (flag == "1" || flag == "true") return true;
    if (flag.empty() || flag == "0" || flag == "false" || flag == "unspecified") return false;
    fail(errc::corrupt, "has a <difficult> that is neither 0 nor 1");
  }

  /// CVAT writes a rotated box as an upright one with an attribute.
  static void check_is_upright(pugi::xml_node object) {
    for (const pugi::xml_node attribute : object.child("attributes").children()) {
      if (std::string_view{attribute.child_value("name")} != "rotation") continue;
      if (parse_number<double>(attribute.child_value("value")).value_or(0) == 0) continue;
      fail(errc::unsupported, "is rotated; export such boxes from CVAT as COCO's JSON");
    }
  }

  [[nodiscard]] std::string name_of(pugi::xml_node object) const {
    const std::string name = object.child_value("name");
    if (name.empty()) fail(errc::corrupt, "has no <name>");
    const decoded_text decoded = decode_text(name, encoding_);
    if (!decoded.is_whole) fail(errc::corrupt, "has a <name> that is not text in ", encoding_);
    return decoded.utf8;
  }

  void add_object(pugi::xml_node object, document& found) const {
    const pugi::xml_node box = object.child("bndbox");
    if (box.empty()) fail(errc::corrupt, "has no <bndbox>");
    if (!box.next_sibling("bndbox").empty()) fail(errc::corrupt, "has more than one <bndbox>");
    check_is_upright(object);
    const auto edges = {edge_in(box, "xmin"), edge_in(box, "ymin"), edge_in(box, "xmax"),
                        edge_in(box, "ymax")};
    const std::uint8_t crowd = is_difficult(object) ? 1 : 0;
    found.names.push_back(name_of(object));
    found.objects.boxes.insert(found.objects.boxes.end(), edges);
    found.objects.crowd.push_back(crowd);
  }

  pugi::xml_document tree_;
  std::string encoding_ = "UTF-8";  // Of the text in the tree.
};

/// Whatever is wrong with the file is among the result's `faults`.
inline document read_xml(const std::filesystem::path& path) {
  document found;
  const auto cause = failure_of([&] {
    if (file{path}.size() > yolo::most_label_bytes) {
      fail(errc::limit_exceeded, "it is over the limit of ", yolo::most_label_bytes, " bytes");
    }
    found = xml_tree{read_file(path)}.read();
  });
  if (cause) found.faults.push_back(*cause);
  return found;
}

#else

inline document read_xml(const std::filesystem::path& path) {
  fail(errc::unsupported, "cannot read ", path.native(), " in a build without XML; define ",
       "MILLRACE_WITH_XML and link pugixml, or leave the boxes out with `yolo=false`");
}

#endif

}  // namespace millrace::inline v1::detail::voc

#endif  // MILLRACE_DATASET_DETAIL_VOC_XML_HPP
