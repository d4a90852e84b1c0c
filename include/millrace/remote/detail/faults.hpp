// What went wrong with a request, in words, and whether another try may go better.
#ifndef MILLRACE_REMOTE_DETAIL_FAULTS_HPP
#define MILLRACE_REMOTE_DETAIL_FAULTS_HPP

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

#include "millrace/core/error.hpp"
#include "millrace/remote/detail/connection.hpp"

namespace millrace::inline v1::detail {

/// Its text holds nothing of the URL, and of what the server sent only plain words, since an error
/// page may quote a key or a signature.
struct http_fault {
  errc code = errc::io;
  std::string text;
  bool is_transient = false;
  bool is_denial = false;  ///< The server does not give the file to this URL or these keys.
};

/// `text` if it is a name like NoSuchKey or eu-west-1, and otherwise empty.
inline std::string_view if_plain_word(std::string_view text) {
  constexpr std::string_view allowed =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-";
  return text.size() <= 40 && text.find_first_not_of(allowed) == std::string_view::npos ? text : "";
}

/// The code in an S3 error page.
inline std::string_view s3_error_code(std::string_view page) {
  constexpr std::string_view tag = "<Code>";
  if (page.find(tag) == std::string_view::npos) return {};
  page.remove_prefix(page.find(tag) + tag.size());
  return if_plain_word(page.substr(0, page.find('<')));
}

/// For a reply whose status is neither content nor a redirect.
inline http_fault status_fault(const http_reply& reply, const address& target, bool is_s3) {
  const long status = reply.status;
  const std::string_view code = s3_error_code(reply.error_page);
  http_fault fault{
      .code = status == 404 || status == 410 ? errc::not_found : errc::io,
      .text = concat("the server answers HTTP ", status, code.empty() ? "" : " ", code),
      // S3 reports an idle socket with 400.
      .is_transient = status == 408 || status == 429 || status >= 500 || code == "RequestTimeout",
      .is_denial = status == 401 || status == 403 || status == 404 || status == 410};
  const std::string_view region = if_plain_word(reply.bucket_region);
  if (is_s3 && !region.empty() && (status == 301 || status == 400)) {
    fault.text += concat("; its bucket is in another region, so set AWS_REGION=", region);
  } else if (fault.code == errc::not_found) {
    fault.text += "; there is no such file";
  } else if (fault.is_denial && !is_s3) {
    fault.text += "; access is denied, or a signed URL has expired";
  } else if (fault.is_denial) {
    fault.text += target.keys ? "; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
                                "AWS_SESSION_TOKEN and the file's name"
                              : "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  }
  return fault;
}

/// For a transfer that did not end well.
inline http_fault transfer_fault(const http_reply& reply, const remote_options& options) {
  const auto transient = [](const auto&... words) {
    return http_fault{.text = concat(words...), .is_transient = true};
  };
  switch (reply.outcome) {
    case CURLE_OPERATION_TIMEDOUT:
      return transient("it timed out, with nothing received for ",
                       std::chrono::duration<double>{options.timeout}.count(), " s (`timeout`)");
    case CURLE_PARTIAL_FILE: return transient("the server's answer was cut short");
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR: return transient("the connection was reset or closed");
    case CURLE_COULDNT_CONNECT:
      return transient("cannot connect: ", std::generic_category().message(reply.system_error));
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_SSL_CONNECT_ERROR: return transient(curl_easy_strerror(reply.outcome));
    case CURLE_PEER_FAILED_VERIFICATION:
      return {.text = concat(
                  "the server's certificate is not trusted, has expired or is for another host; ",
                  options.ca_file.empty()
                      ? "to trust your own authority, name its file in SSL_CERT_FILE"
                      : "the trusted authorities are those in " + options.ca_file.native())};
    case CURLE_SSL_CACERT_BADFILE:
      return {.text =
                  concat("there are no certificates to trust in ",
                         options.ca_file.empty() ? "the usual places" : options.ca_file.native(),
                         "; name a PEM file of them in SSL_CERT_FILE")};
    case CURLE_URL_MALFORMAT:
      return {errc::invalid_argument,
              "the URL is malformed; write a space as %20, and escape a password likewise"};
    default: return {.text = curl_easy_strerror(reply.outcome)};
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_FAULTS_HPP
