// One request for a range of bytes, through libcurl. Redirects and retries are the caller's.
#ifndef MILLRACE_REMOTE_DETAIL_CONNECTION_HPP
#define MILLRACE_REMOTE_DETAIL_CONNECTION_HPP

#if !__has_include(<curl/curl.h>)
#error "MILLRACE_WITH_CURL needs libcurl 7.88 or later (Debian: libcurl4-openssl-dev)"
#endif
#include <curl/curl.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <span>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>

#include "millrace/core/os/certificates.hpp"
#include "millrace/core/os/fork_guard.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/remote/detail/address.hpp"
#include "millrace/remote/detail/io_threads.hpp"
#include "millrace/remote/options.hpp"

static_assert(LIBCURL_VERSION_NUM >= 0x075800, "MILLRACE_WITH_CURL needs libcurl 7.88 or later");

namespace millrace::inline v1::detail {

struct http_reply {
  CURLcode outcome = CURLE_OK;
  int system_error = 0;
  long status = 0;
  std::size_t received = 0;     ///< The bytes of content that were kept.
  bool overflowed = false;      ///< There was more content than was asked for.
  std::string error_page = {};  ///< The start of the body, if that is no content.
  std::string content_range = {};
  std::string validator = {};  ///< Its ETag, or else its Last-Modified.
  std::string location = {};   ///< Absolute.
  std::string bucket_region = {};
  std::chrono::seconds retry_after{0};

  [[nodiscard]] bool has_content() const noexcept { return status == 200 || status == 206; }
};

/// Keeps its socket open from one request to the next. For one thread.
class connection {
 public:
  connection() {
    const fork_guard inside;
    [[maybe_unused]] static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_.reset(curl_multi_init());
    easy_.reset(curl_easy_init());
    if (!multi_ || !easy_) throw std::bad_alloc{};
  }
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() {
    const fork_guard inside;
    easy_.reset();
    multi_.reset();
  }

  /// Asks for the bytes that fill `into`, which is not empty, from `offset` on.
  http_reply get(const address& target, std::uint64_t offset, std::span<std::byte> into,
                 const remote_options& options, const std::stop_token& stop) {
    reply_ = {};
    into_ = into;
    curl_easy_reset(easy_.get());
    set(CURLOPT_URL, target.url.c_str());
    set(CURLOPT_RANGE, concat(offset, "-", offset + into.size() - 1).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    // Each thread has a socket of its own, so HTTP/2 would only add work.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_PATH_AS_IS, 1L);  // An S3 key may hold "/../".
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "millrace");
    set(CURLOPT_BUFFERSIZE, 256L * 1024);
    set(CURLOPT_WRITEFUNCTION, &connection::receive);
    set(CURLOPT_WRITEDATA, this);
    choose_certificates(options.ca_file);
    if (target.keys) sign_with(*target.keys);
    transfer(options.timeout, stop);
    throw_if_stopped(stop, "fetching");
    read_headers();
    return std::move(reply_);
  }

 private:
  template <auto Free>
  struct freed_by {
    template <class Handle>
    void operator()(Handle* handle) const noexcept {
      Free(handle);
    }
  };

  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
      fail(errc::unsupported, "libcurl refuses its option ", int{option}, ": ",
           curl_easy_strerror(code));
    }
  }

  template <class Value>
  [[nodiscard]] Value info(CURLINFO which) const noexcept {
    Value value{};
    curl_easy_getinfo(easy_.get(), which, &value);
    return value;
  }

  [[nodiscard]] std::string header(const char* name) const {
    curl_header* found = nullptr;
    const CURLHcode code = curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  void choose_certificates(std::filesystem::path bundle) {
    // A libcurl that came with a wheel looks where the system that built it keeps them.
    if (const char* own = info<char*>(CURLINFO_CAINFO); bundle.empty() && own && !stamp_of(own)) {
      bundle = system_certificates();
    }
    if (bundle.empty()) return;
    set(CURLOPT_CAINFO, bundle.c_str());
    curl_easy_setopt(easy_.get(), CURLOPT_CAPATH, nullptr);  // Not every TLS library has it.
  }

  void sign_with(const aws_keys& keys) {
    set(CURLOPT_AWS_SIGV4, concat("aws:amz:", keys.region, ":s3").c_str());
    set(CURLOPT_USERNAME, keys.id.c_str());
    set(CURLOPT_PASSWORD, keys.secret.c_str());
    // S3 demands the SHA-256 of the empty body, which libcurl 7.88 does not add.
    headers_.reset(curl_slist_append(
        nullptr,
        "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"));
    const std::string token = "x-amz-security-token: " + keys.session_token;
    if (!headers_ ||
        (!keys.session_token.empty() && !curl_slist_append(headers_.get(), token.c_str()))) {
      throw std::bad_alloc{};
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  // Not curl_easy_perform, which can go a second without a look at `stop`.
  void transfer(std::chrono::milliseconds timeout, const std::stop_token& stop) noexcept {
    using clock = std::chrono::steady_clock;
    curl_multi_add_handle(multi_.get(), easy_.get());
    clock::time_point last_byte = clock::now();
    for (std::size_t before = 0; !stop.stop_requested() && !advance(); before = reply_.received) {
      if (reply_.received != before) last_byte = clock::now();
      if (clock::now() - last_byte >= timeout) {
        reply_.outcome = CURLE_OPERATION_TIMEDOUT;
        break;
      }
      curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(poll_interval.count()), nullptr);
    }
    curl_multi_remove_handle(multi_.get(), easy_.get());
  }

  /// Does what takes no waiting, and returns whether the transfer has ended.
  bool advance() noexcept {
    const fork_guard inside;
    int count = 0;
    if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) {
      reply_.outcome = CURLE_FAILED_INIT;
      return true;
    }
    const CURLMsg* const ended = curl_multi_info_read(multi_.get(), &count);
    if (ended != nullptr) reply_.outcome = ended->data.result;
    return ended != nullptr;
  }

  /// libcurl's write callback. Taking fewer than `count` bytes ends the transfer.
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count,
                             void* context) noexcept {
    constexpr std::size_t longest_error_page = 16384;
    connection& self = *static_cast<connection*>(context);
    http_reply& reply = self.reply_;
    reply.status = self.info<long>(CURLINFO_RESPONSE_CODE);
    if (!reply.has_content()) {
      if (reply.error_page.size() + count > longest_error_page) return 0;
      reply.error_page.append(bytes, count);
      return count;
    }
    reply.overflowed = count > self.into_.size() - reply.received;
    if (reply.overflowed) return 0;
    std::memcpy(self.into_.data() + reply.received, bytes, count);
    reply.received += count;
    return count;
  }

  void read_headers() {
    reply_.status = info<long>(CURLINFO_RESPONSE_CODE);
    reply_.system_error = static_cast<int>(info<long>(CURLINFO_OS_ERRNO));
    reply_.retry_after = std::chrono::seconds{info<curl_off_t>(CURLINFO_RETRY_AFTER)};
    if (const char* target = info<char*>(CURLINFO_REDIRECT_URL)) reply_.location = target;
    reply_.content_range = header("Content-Range");
    reply_.bucket_region = header("x-amz-bucket-region");
    reply_.validator = header("ETag");
    if (reply_.validator.empty()) reply_.validator = header("Last-Modified");
  }

  std::unique_ptr<curl_slist, freed_by<curl_slist_free_all>> headers_;
  std::unique_ptr<CURLM, freed_by<curl_multi_cleanup>> multi_;
  std::unique_ptr<CURL, freed_by<curl_easy_cleanup>> easy_;
  std::span<std::byte> into_;
  http_reply reply_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_CONNECTION_HPP
