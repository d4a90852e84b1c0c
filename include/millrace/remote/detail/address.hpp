// Where the requests for a URL go, and with which keys.
#ifndef MILLRACE_REMOTE_DETAIL_ADDRESS_HPP
#define MILLRACE_REMOTE_DETAIL_ADDRESS_HPP

#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/core/url.hpp"

namespace millrace::inline v1::detail {

/// The value of the first of these environment variables that has one.
inline std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

struct aws_keys {
  std::string id;
  std::string secret;
  std::string session_token;
  std::string region;
};

struct address {
  std::string url;                    ///< HTTP or HTTPS. It may hold secrets.
  std::optional<aws_keys> keys = {};  ///< To sign with.
};

/// The scheme, host and port of a URL, as it spells them.
inline std::string origin_of(const std::string& url) {
  const std::string plain = ascii_lower_case(without_secrets(url));
  return plain.substr(0, plain.find('/', authority_start(plain)));
}

/// `url` with another last part of its path.
inline std::string sibling_url(std::string url, const std::string& file_name) {
  const std::size_t end = scheme_of(url) == "s3" ? std::string::npos : url.find_first_of("?#");
  const std::size_t start = url.rfind('/', end) + 1;
  return url.replace(start, end - start, file_name);
}

/// Signature Version 4 signs a key with all but these characters escaped. libcurl 7.88 signs the
/// path as it is given, so that form is the one to send.
inline std::string escaped_s3_key(std::string_view key) {
  constexpr std::string_view kept =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string escaped;
  for (const char letter : key) {
    const auto code = static_cast<unsigned char>(letter);
    if (kept.find(letter) != std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += {'%', digits[code / 16U], digits[code % 16U]};
    }
  }
  return escaped;
}

/// Nothing if no key is set, which is how a public bucket is read.
inline std::optional<aws_keys> keys_from_environment(const std::string& region) {
  aws_keys keys{first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
                first_variable({"AWS_SESSION_TOKEN"}), region};
  if (keys.id.empty() != keys.secret.empty()) {
    fail(errc::invalid_argument,
         "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither for a public bucket");
  }
  if ((keys.id + keys.secret + keys.session_token).find_first_of(" \r\n") != std::string::npos) {
    fail(errc::invalid_argument, "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or AWS_SESSION_TOKEN ",
         "holds a space or a line break");
  }
  return keys.id.empty() ? std::nullopt : std::optional{keys};
}

inline address s3_address(const std::string& url) {
  constexpr std::string_view lower_case = "abcdefghijklmnopqrstuvwxyz0123456789-";
  if (!userinfo_of(url).empty()) {
    fail(errc::invalid_argument, without_secrets(url), " was given with keys in it; put them in ",
         "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  const std::string path = url.substr(authority_start(url));
  const std::string bucket = path.substr(0, path.find('/'));
  if (bucket.empty() || bucket != escaped_s3_key(bucket) || path.size() <= bucket.size() + 1) {
    fail(errc::invalid_argument, without_secrets(url), " is not like s3://BUCKET/KEY");
  }
  std::string region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = "us-east-1";
  if (region.find_first_not_of(lower_case) != std::string::npos) {
    fail(errc::invalid_argument, "AWS_REGION is \"", region, "\", and not a name like us-east-1");
  }

  const std::string key = escaped_s3_key(path.substr(bucket.size()));
  std::string endpoint = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!endpoint.empty()) {
    if (!scheme_of(endpoint).starts_with("http")) {
      fail(errc::invalid_argument, "AWS_ENDPOINT_URL must start with http:// or https://");
    }
    endpoint.erase(endpoint.find_last_not_of('/') + 1);
    return {concat(endpoint, "/", bucket, key), keys_from_environment(region)};
  }
  const std::string host =
      concat("s3.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificates cover one more label, so a name with dots goes in the path.
  const bool is_label = bucket.find_first_not_of(lower_case) == std::string::npos;
  return {concat("https://", is_label ? bucket + "." + host : host + "/" + bucket, key),
          keys_from_environment(region)};
}

inline address address_of(const std::string& url) {
  return scheme_of(url) == "s3" ? s3_address(url) : address{url};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_ADDRESS_HPP
