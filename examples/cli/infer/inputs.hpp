// The tensors that --input names.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_INPUTS_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_INPUTS_HPP

#include <filesystem>
#include <millrace/onnx.hpp>
#include <string>
#include <variant>
#include <vector>
#include "../command.hpp"

namespace cli {

inline void add_until_flag(CLI::App& app, mr::onnx_options& reading) {
  app.add_option("--until", reading.outputs,
                 "End the graph at this tensor, and ignore what follows; repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
}

/// A file for each of the network's inputs, from words that are FILE or NAME=FILE.
inline std::vector<std::filesystem::path> input_files(const std::vector<std::string>& words,
                                                      const std::vector<mr::port>& ports,
                                                      const char* flag = "--input") {
  std::vector<std::filesystem::path> files(ports.size());
  std::string names;
  for (const mr::port& port : ports)
    names += (names.empty() ? "" : ", ") + mr::printable(port.name);
  const auto refuse = [&](const std::string& cause) {
    throw mr::error{mr::errc::mismatch,
                    cause + "; give " + flag + " NAME=X.npy for each of: " + names};
  };
  for (const std::string& word : words) {
    const auto named = std::ranges::find_if(
        ports, [&](const mr::port& port) { return word.starts_with(port.name + "="); });
    if (named == ports.end() && ports.size() != 1)
      refuse(mr::printable(word) + " names no input of the model");
    std::filesystem::path& file =
        files[named == ports.end() ? 0 : static_cast<std::size_t>(named - ports.begin())];
    if (!file.empty()) refuse("an input is given twice");
    file = named == ports.end() ? word : word.substr(named->name.size() + 1);
  }
  if (std::ranges::count(files, "") != 0) refuse("an input is missing");
  return files;
}

using input_tensor =
    std::variant<mr::dynamic_tensor<float>, mr::dynamic_tensor<std::int64_t>,
                 mr::dynamic_tensor<std::uint8_t>, mr::dynamic_tensor<std::int8_t>>;

inline input_tensor read_input(const std::filesystem::path& file, mr::element_kind kind) {
  switch (kind) {
    case mr::element_kind::integer: return mr::read_npy<std::int64_t>(file);
    case mr::element_kind::uint8: return mr::read_npy<std::uint8_t>(file);
    case mr::element_kind::int8: return mr::read_npy<std::int8_t>(file);
    case mr::element_kind::boolean:
      return mr::dynamic_tensor<float>(xt::cast<float>(mr::read_npy<bool>(file)));
    case mr::element_kind::real: break;
  }
  return mr::read_npy<float>(file);
}

inline std::vector<input_tensor> read_inputs(const std::vector<std::filesystem::path>& files,
                                             const std::vector<mr::port>& ports) {
  std::vector<input_tensor> tensors(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) tensors[i] = read_input(files[i], ports[i].kind);
  return tensors;
}

inline std::vector<mr::network_input> views_of(const std::vector<input_tensor>& tensors) {
  std::vector<mr::network_input> views;
  for (const input_tensor& each : tensors)
    std::visit([&](const auto& values) { views.emplace_back(values); }, each);
  return views;
}

/// In the type that the model gives that output.
template <class Tensor>
void write_output(const std::filesystem::path& path, const Tensor& values, mr::element_kind kind) {
  if (kind == mr::element_kind::integer) return mr::write_npy(path, xt::cast<std::int64_t>(values));
  if (kind == mr::element_kind::boolean) return mr::write_npy(path, xt::cast<bool>(values));
  if (kind == mr::element_kind::uint8) return mr::write_npy(path, xt::cast<std::uint8_t>(values));
  if (kind == mr::element_kind::int8) return mr::write_npy(path, xt::cast<std::int8_t>(values));
  mr::write_npy(path, values);
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_INPUTS_HPP
