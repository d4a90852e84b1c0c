// The tensors that --input names.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_INPUTS_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_INPUTS_HPP

#include <deque>
#include <filesystem>
#include <millrace/net.hpp>
#include <string>
#include <vector>
#include "../command.hpp"

namespace cli {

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

/// Owns what `views` refer to.
struct input_tensors {
  input_tensors(const std::vector<std::filesystem::path>& files,
                const std::vector<mr::port>& ports) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (ports[i].kind == mr::element_kind::integer) {
        views.emplace_back(integers.emplace_back(mr::read_npy<std::int64_t>(files[i])));
      } else if (ports[i].kind == mr::element_kind::uint8) {
        views.emplace_back(pixels.emplace_back(mr::read_npy<std::uint8_t>(files[i])));
      } else if (ports[i].kind == mr::element_kind::int8) {
        views.emplace_back(levels.emplace_back(mr::read_npy<std::int8_t>(files[i])));
      } else if (ports[i].kind == mr::element_kind::boolean) {
        views.emplace_back(reals.emplace_back(xt::cast<float>(mr::read_npy<bool>(files[i]))));
      } else {
        views.emplace_back(reals.emplace_back(mr::read_npy<float>(files[i])));
      }
    }
  }

  std::deque<mr::dynamic_tensor<float>> reals;
  std::deque<mr::dynamic_tensor<std::int64_t>> integers;
  std::deque<mr::dynamic_tensor<std::uint8_t>> pixels;
  std::deque<mr::dynamic_tensor<std::int8_t>> levels;
  std::vector<mr::network_input> views;
};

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
