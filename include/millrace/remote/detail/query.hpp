// Telling the secrets in a URL's query from the parameters that choose its file.
#ifndef MILLRACE_REMOTE_DETAIL_QUERY_HPP
#define MILLRACE_REMOTE_DETAIL_QUERY_HPP

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1::detail {

/// Refers to the URL.
class url_query {
 public:
  explicit url_query(std::string_view url) {
    url = url.substr(0, url.find('#'));
    if (url.find('?') != std::string_view::npos) text_ = url.substr(url.find('?') + 1);
  }

  /// The parameters that are no credential, as in "id=7&". A signed query has none, since its dates
  /// and scopes change with each signing.
  [[nodiscard]] std::string selector() const {
    std::string kept;
    for (const std::string_view parameter : split_at(text_, '&')) {
      if (is_signature(parameter)) return {};
      if (!parameter.empty() && !is_credential(parameter)) kept.append(parameter) += '&';
    }
    return kept;
  }

  /// Whether `other_url` holds the whole query, or the value of any of its credentials.
  [[nodiscard]] bool is_disclosed_by(std::string_view other_url) const {
    constexpr std::size_t shortest_secret = 8;  // A shorter value may be there by chance.
    const auto holds = [&](std::string_view part) {
      return !part.empty() && other_url.find(part) != std::string_view::npos;
    };
    const std::vector<std::string_view> parameters = split_at(text_, '&');
    return holds(text_) || std::any_of(parameters.begin(), parameters.end(), [&](auto parameter) {
             const std::string_view value = parameter.substr(parameter.find('=') + 1);
             return is_credential(parameter) && value.size() >= shortest_secret && holds(value);
           });
  }

 private:
  static bool name_ends_in(std::string_view parameter,
                           std::initializer_list<std::string_view> endings) {
    const std::string name = ascii_lower_case(parameter.substr(0, parameter.find('=')));
    return std::any_of(endings.begin(), endings.end(),
                       [&](std::string_view ending) { return name.ends_with(ending); });
  }

  /// Azure's is "sig". Those of S3, CloudFront and Google Cloud Storage end in "Signature".
  static bool is_signature(std::string_view parameter) {
    return name_ends_in(parameter, {"sig", "signature"});
  }

  static bool is_credential(std::string_view parameter) {
    return is_signature(parameter) ||
           name_ends_in(parameter, {"token", "key", "secret", "password", "auth", "jwt"});
  }

  std::string_view text_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_QUERY_HPP
