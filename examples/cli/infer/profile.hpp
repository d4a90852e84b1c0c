// A network's steps, as JSON and as a table.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_PROFILE_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_PROFILE_HPP

#include <iomanip>
#include <millrace/net.hpp>
#include <sstream>
#include <string>
#include <vector>
#include "../command.hpp"

namespace cli {

inline json layers_json(const std::vector<mr::layer_profile>& layers, bool timed) {
  double total = 0;
  for (const mr::layer_profile& layer : layers) total += layer.seconds;
  json list = json::array();
  for (const mr::layer_profile& layer : layers) {
    json entry{
        {"name", layer.name}, {"operation", layer.operation}, {"output_shape", layer.output_shape}};
    entry["kernel"] = layer.plan ? json(mr::to_string(layer.plan->kernel)) : json();
    entry["precision"] = mr::to_string(layer.precision);
    entry["sparsity"] = layer.plan ? json(layer.plan->sparsity) : json();
    entry["input_sparsity"] =
        layer.plan && layer.plan->input_sparsity ? json(*layer.plan->input_sparsity) : json();
    entry["layout"] = layer.plan ? json(layer.plan->channels_last ? "NHWC" : "NCHW") : json();
    if (timed) entry.update({{"seconds", layer.seconds}, {"share", layer.seconds / total}});
    list.push_back(entry);
  }
  return list;
}

inline std::string layers_table(const json& layers) {
  std::ostringstream table;
  table << "                 zeros in\n"
        << "      ms  share weights inputs  kernel        layout  precision  operation             "
           "  node\n"
        << std::fixed;
  for (const json& layer : layers) {
    const auto percent = [&](const json& share) {
      if (share.is_null()) return void(table << std::setw(7) << "");
      table << std::setw(6) << std::setprecision(1) << 100 * share.get<double>() << '%';
    };
    table << std::right << std::setw(8) << std::setprecision(3)
          << layer["seconds"].get<double>() * 1e3;
    percent(layer["share"]);
    table << ' ';
    percent(layer["sparsity"]);
    percent(layer["input_sparsity"]);
    const auto word = [&](const char* key) {
      return layer[key].is_null() ? "" : layer[key].get<std::string>();
    };
    table << "  " << std::left << std::setw(14) << word("kernel") << std::setw(8) << word("layout")
          << std::setw(11) << layer["precision"].get<std::string>() << std::setw(23)
          << layer["operation"].get<std::string>() << ' '
          << mr::printable(layer["name"].get<std::string>()) << '\n';
  }
  return table.str();
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_PROFILE_HPP
