// millrace info: what a dataset holds, and how much of it is in RAM.
#include <algorithm>
#include <concepts>
#include <map>
#include <millrace/load.hpp>
#include <sstream>

#include "classes.hpp"
#include "data.hpp"
#include "residency.hpp"

namespace cli {
namespace {

struct info_command {
  static constexpr const char* name = "info";
  static constexpr const char* summary = "Describe a dataset, and say how much of it is in RAM";
  static constexpr const char* example = "millrace info train.mill";

  data_flags data;
  bool sizes = false;
  bool labels = false;

  void declare_flags(CLI::App& app) {
    data.declare(app);
    app.add_flag("--sizes", sizes, "Also list each upright image's width and height, undecoded");
    app.add_flag("--labels", labels, "Also list each sample's label");
  }

  [[nodiscard]] report run(const context& given) const {
    // First, since opening reads a little, and a digest that the file does not store reads it all.
    std::map<std::filesystem::path, mr::residency> before;
    for (const std::filesystem::path& path : data.files()) {
      if (!mr::is_url(path)) before[path] = mr::residency_of(path);
    }
    const mr::dataset opened = data.open(given);
    report result = report_residency(files_read(opened), [&]<class File>(const File& file) {
      if constexpr (std::same_as<File, std::filesystem::path>) {
        if (before.contains(file)) return before[file];
      }
      return mr::residency_of(file);
    });
    const mr::schema& schema = opened.schema();
    const std::string format = formats_of(opened);
    const std::string digest = opened.identity().hex();

    result.data["format"] = format;
    result.data["samples"] = opened.size();
    result.data["fields"] = json::array();
    for (const mr::field& field : schema.fields) {
      result.data["fields"].push_back({{"name", field.name}, {"type", field.type_name()}});
    }
    result.data["classes"] = schema.classes;
    if (const auto ids = mr::class_ids_of(schema)) result.data["class_ids"] = *ids;
    result.data["metadata"] = schema.metadata;
    result.data["digest"] = digest;
    result.data["served_from"] = served_from(opened);

    std::ostringstream text;
    text << "format    " << format << "\nsamples   " << opened.size() << "\nfields    "
         << mr::printable(schema.summary()) << '\n';
    if (!schema.classes.empty())
      text << "classes   " << schema.classes.size() << ": " << first_classes(schema.classes)
           << '\n';
    for (const auto& [key, value] : schema.metadata) {
      text << "metadata  " << one_line(key) << ": " << one_line(value) << '\n';
    }
    text << "digest    " << digest << '\n';
    result.text = text.str() + result.text + served_from_text(opened);
    if (sizes || labels) list_samples(opened, given, result);
    return result;
  }

  void list_samples(const mr::dataset& opened, const context& given, report& result) const {
    const mr::survey_options how{.progress = given.progress, .stop = given.stop};
    std::vector<std::string> lines(opened.size());
    if (sizes) {
      json& all = result.data["sizes"] = json::array();
      for (const mr::image_size size : mr::image_sizes_of(opened, how, given.threads)) {
        lines[all.size()] += ' ' + std::to_string(size.width) + 'x' + std::to_string(size.height);
        all.push_back(json::array({size.width, size.height}));
      }
    }
    if (labels) {
      const json& all = result.data["labels"] = as_json(mr::labels_of(opened, how, given.threads));
      for (std::size_t index = 0; index < all.size(); ++index)
        lines[index] += ' ' + all[index].dump();
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
      result.text += std::to_string(index) + lines[index] + '\n';
    }
  }

  /// A number for each sample, or a flat list of numbers. Null if there are no labels.
  static json as_json(const mr::label_array& found) {
    if (found.shape.empty()) return {};
    std::vector<json> numbers =
        numbers_of<std::int64_t, std::int32_t, std::int16_t, std::int8_t, std::uint64_t,
                   std::uint32_t, std::uint16_t, std::uint8_t, float, double>(found);
    if (found.shape.size() == 1) return numbers;
    std::vector<json> rows(found.shape.front(), json::array());
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      rows[at / (numbers.size() / rows.size())].push_back(numbers[at]);
    }
    return rows;
  }

  template <class Type, class... Others>
  static std::vector<json> numbers_of(const mr::label_array& found) {
    if constexpr (sizeof...(Others) != 0) {
      if (found.element != mr::element_type_of<Type>) return numbers_of<Others...>(found);
    }
    const std::vector<Type> values = found.values<Type>();
    return std::vector<json>(values.begin(), values.end());
  }

  static std::string formats_of(const mr::dataset& opened) {
    const mr::data_format first = opened.files().front().format;
    const bool alike = std::ranges::all_of(
        opened.files(), [&](const mr::data_file& file) { return file.format == first; });
    return std::string{alike ? to_string(first) : "mixed"};
  }

  /// `text` itself if it is fit for a terminal, and otherwise its length.
  static std::string one_line(const std::string& text) {
    const bool plain =
        std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; });
    return plain && text.size() <= 200 ? text : std::to_string(text.size()) + " bytes";
  }
};

const bool info_added = add_command<info_command>();

}  // namespace
}  // namespace cli
