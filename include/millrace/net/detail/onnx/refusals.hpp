// Collects what a model uses that is unsupported, one line for each operator or other cause.
#ifndef MILLRACE_NET_DETAIL_ONNX_REFUSALS_HPP
#define MILLRACE_NET_DETAIL_ONNX_REFUSALS_HPP

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail::onnx {

class refusal_list {
 public:
  /// For example: `subject` "Einsum", `things` "node", and the `name` of one such node.
  void add(const std::string& subject, std::string_view things, std::string_view name,
           const std::string& reason) {
    entry& found = entries_[subject];
    if (found.count == 0) found = {std::string{things}, std::string{name}};
    if (found.count == 0 || found.last != name) ++found.count;
    found.last = name;
    if (found.reasons.size() < most_reasons) found.reasons.insert(reason);
  }

  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }

  [[noreturn]] void raise(const std::string& advice) const {
    std::string list;
    for (const auto& [subject, found] : entries_) {
      std::string line = subject;
      if (!found.things.empty()) {
        line += concat(" (", found.count, " ", found.things,
                       found.count == 1 ? ", \"" : "s, such as \"", found.first, "\")");
      }
      for (const std::string& reason : found.reasons)
        line += (&reason == &*found.reasons.begin() ? ": " : "; ") + reason;
      list += "\n  " + printable(line);
    }
    if (!advice.empty()) list += "\n" + printable(advice);
    fail(errc::unsupported, "it uses what Millrace does not support:", list.c_str());
  }

 private:
  static constexpr std::size_t most_reasons = 4;

  struct entry {
    std::string things = {};
    std::string first = {};
    std::string last = {};
    std::size_t count = 0;
    std::set<std::string> reasons = {};
  };

  std::map<std::string, entry> entries_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_REFUSALS_HPP
