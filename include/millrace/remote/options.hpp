// How a server is talked to.
#ifndef MILLRACE_REMOTE_OPTIONS_HPP
#define MILLRACE_REMOTE_OPTIONS_HPP

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace millrace::inline v1 {

struct remote_options {
  /// How long a request may go without receiving a byte, connecting included.
  std::chrono::milliseconds timeout = std::chrono::seconds{20};
  /// How often a request is repeated after a time-out, a reset, a short body, 429 or 5xx.
  std::size_t retries = 7;
  /// The most requests in flight. Each has a thread, which mostly sleeps.
  std::size_t connections = 64;
  /// What fetched blocks may take in RAM until they are read. The default holds two of the largest
  /// windows that `windowed` chooses.
  std::uint64_t memory = std::uint64_t{512} << 20U;
  /// The certificates to trust, in PEM. By default those that `AWS_CA_BUNDLE`, `CURL_CA_BUNDLE` or
  /// `SSL_CERT_FILE` names, or else the system's.
  std::filesystem::path ca_file = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_REMOTE_OPTIONS_HPP
