// One version of a file on a server: ranges of it, with redirects, retries and every check.
#ifndef MILLRACE_REMOTE_DETAIL_HTTP_FILE_HPP
#define MILLRACE_REMOTE_DETAIL_HTTP_FILE_HPP

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>

#include "millrace/core/hash.hpp"
#include "millrace/core/os/unique_number.hpp"
#include "millrace/remote/detail/address.hpp"
#include "millrace/remote/detail/connection.hpp"
#include "millrace/remote/detail/faults.hpp"
#include "millrace/remote/detail/fetch_count.hpp"
#include "millrace/remote/detail/query.hpp"

namespace millrace::inline v1::detail {

/// The server has no such file, or will not say whether it has.
struct denied_by_server : error {
  explicit denied_by_server(const error& cause) : error{cause} {}
};

/// After `identify`, it is safe from many threads. Each keeps a connection until it ends.
class http_file {
 public:
  http_file(const std::string& url, remote_options options)
      : options_{std::move(options)},
        name_{without_secrets(url)},
        is_s3_{scheme_of(url) == "s3"},
        named_{address_of(url)} {}

  /// Learns the size and the version from the first bytes. A signed URL would not allow HEAD.
  void identify(const std::stop_token& stop) {
    std::array<std::byte, 4096> start{};
    const answer got = get("open", 0, start, stop);
    if (got.size != 0 && got.reply.validator.empty()) {
      refuse("open", {errc::unsupported,
                      "the server sends neither ETag nor Last-Modified, so a change to the file "
                      "would go unseen; download it, or serve it with one of them"});
    }
    size_ = got.size;
    validator_ = got.reply.validator;
    const std::string description =
        concat(without_secrets(named_.url), '\n', url_query{named_.url}.selector(), '\n',
               name_.native(), '\n', size_, '\n', validator_);
    // The first bytes count too, since some servers' ETags are only a date.
    version_ = hasher{}.update(bytes_of_text(description)).update(start).result();
    if (got.source.url != named_.url) redirected_ = got.source;
  }

  [[nodiscard]] const std::filesystem::path& name() const noexcept { return name_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] digest version() const noexcept { return version_; }

  /// Fills `into` with bytes of the version that was identified, or throws.
  void fetch(std::uint64_t offset, std::span<std::byte> into, const std::stop_token& stop) const {
    check_unchanged();
    const answer got = get("read", offset, into, stop);
    if (got.size != size_ || got.reply.validator != validator_) has_changed_ = true;
    check_unchanged();
  }

  /// `errc::mismatch` if any request has met another version.
  void check_unchanged() const {
    if (!has_changed_) return;
    fail(errc::mismatch, name_.native(), " changed on the server while it was being read; ",
         "give a new version a new name, or open it again");
  }

 private:
  static constexpr int most_redirects = 10;

  struct answer {
    address source;  // After any redirects.
    http_reply reply = {};
    std::uint64_t size = 0;  // Of the whole file.
    std::optional<http_fault> fault = {};
  };

  [[nodiscard]] bool is_identified() const noexcept { return version_ != digest{}; }

  /// Fills `into`, as far as the file goes.
  answer get(const char* action, std::uint64_t offset, std::span<std::byte> into,
             const std::stop_token& stop) const {
    for (std::size_t retries = 0;; ++retries) {
      // Where the first request led is asked directly, until its own signature expires.
      const bool is_shortcut = redirected_ && !shortcut_expired_;
      answer got = follow(is_shortcut ? *redirected_ : named_, offset, into, stop);
      if (is_shortcut && got.fault && !got.fault->is_transient) {
        shortcut_expired_ = true;
        got = follow(named_, offset, into, stop);
      }
      if (!got.fault) {
        has_given_up_ = false;
        return got;
      }
      if (!got.fault->is_transient) refuse(action, *got.fault);
      // Once one request has given up, the others get no retries, which would put off the error.
      if (has_given_up_ || retries == options_.retries) {
        has_given_up_ = true;
        got.fault->text += concat("; gave up after ", options_.retries, " `retries`");
        refuse(action, *got.fault);
      }
      back_off(retries, got.reply.retry_after, stop);
    }
  }

  /// One try. libcurl could follow the redirects, but would send S3's session token along.
  answer follow(const address& first, std::uint64_t offset, std::span<std::byte> into,
                const std::stop_token& stop) const {
    thread_local connection link;
    answer got{first};
    for (int redirects = 0; !got.fault; ++redirects) {
      got.reply = link.get(got.source, offset, into, options_, stop);
      if (is_identified()) fetch_count += got.reply.received;
      if (got.reply.location.empty()) {
        got.fault = check_content(got, offset, into.size());
        break;
      }
      got.fault =
          redirects < most_redirects
              ? redirect(got.source, got.reply.location)
              : http_fault{.text = concat("it is redirected over ", most_redirects, " times")};
    }
    if (got.fault && origin_of(got.source.url) != origin_of(named_.url)) {
      got.fault->text = concat("it is redirected to ", origin_of(got.source.url),
                               ", which is given no keys, and there ", got.fault->text);
    }
    return got;
  }

  /// Turns `source` to `location`, with its keys, user and password only on the same host.
  [[nodiscard]] std::optional<http_fault> redirect(address& source,
                                                   const std::string& location) const {
    const std::string scheme = scheme_of(location);
    if (scheme != "https" && (scheme != "http" || scheme_of(source.url) == "https")) {
      return http_fault{.text = "it is redirected to a URL that is not HTTPS"};
    }
    const std::string from = origin_of(source.url);
    const std::string to = origin_of(location);
    if (to != from) source.keys.reset();
    const bool is_upgrade = to == "https" + from.substr(4);
    if (to != from && !is_upgrade && url_query{named_.url}.is_disclosed_by(location)) {
      return http_fault{.text = concat("it is redirected to ", to, " with its query, which may be ",
                                       "a secret; if that host may have it, give its URL instead")};
    }
    const bool keeps_user = to == from && userinfo_of(location).empty();
    const std::string_view user = keeps_user ? userinfo_of(source.url) : "";
    source.url = std::string{location}.insert(authority_start(location), user);
    return std::nullopt;
  }

  /// Whether the reply is the range that was asked for. Sets the file's size.
  [[nodiscard]] std::optional<http_fault> check_content(answer& got, std::uint64_t offset,
                                                        std::size_t length) const {
    const http_reply& reply = got.reply;
    if (reply.status == 416) return std::nullopt;  // It is empty, or has shrunk.
    if (reply.status != 0 && !reply.has_content()) return status_fault(reply, named_, is_s3_);
    // A server may send a short file whole.
    if (reply.status == 200 && (offset != 0 || reply.overflowed)) {
      return http_fault{errc::unsupported,
                        "the server ignores requests for ranges of bytes; download the file, or "
                        "serve it from one that supports them"};
    }
    if (reply.outcome != CURLE_OK && !reply.overflowed) return transfer_fault(reply, options_);
    if (reply.status == 200) {
      got.size = reply.received;
      return std::nullopt;
    }
    const std::string_view range = reply.content_range;
    got.size = parse_number<std::uint64_t>(range.substr(range.rfind('/') + 1)).value_or(0);
    const std::uint64_t end = std::min(offset + length, got.size);
    if (reply.overflowed || end <= offset ||
        range != concat("bytes ", offset, "-", end - 1, "/", got.size)) {
      return http_fault{.text = "the server sends another range of bytes than was asked for"};
    }
    if (reply.received == end - offset) return std::nullopt;
    return transfer_fault({.outcome = CURLE_PARTIAL_FILE}, options_);
  }

  /// Waits twice as long for each retry, less a random part, so that ranks do not retry in step.
  static void back_off(std::size_t retries, std::chrono::seconds asked,
                       const std::stop_token& stop) {
    using namespace std::chrono_literals;
    const auto full = 100ms * (1U << std::min<std::size_t>(retries, 8));
    const auto sixteenths = static_cast<int>(hash(concat(unique_number())).low % 8);
    const auto pause = std::max<std::chrono::milliseconds>(
        full - full * sixteenths / 16, std::min<std::chrono::seconds>(asked, 60s));
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, pause, [] { return false; });
    throw_if_stopped(stop, "fetching");
  }

  [[noreturn]] void refuse(const char* action, const http_fault& fault) const {
    // Later on any fault is the storage's, and must not pass for a bad record.
    const error failure{
        is_identified() ? errc::io : fault.code,
        concat("cannot ", action, " ", printable(name_.native()), ": ", printable(fault.text))};
    if (fault.is_denial) throw denied_by_server{failure};
    throw error{failure};
  }

  remote_options options_;
  std::filesystem::path name_;
  bool is_s3_;
  address named_;
  std::optional<address> redirected_;
  std::uint64_t size_ = 0;
  std::string validator_;
  digest version_;
  mutable std::atomic<bool> shortcut_expired_{false};
  mutable std::atomic<bool> has_given_up_{false};
  mutable std::atomic<bool> has_changed_{false};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_HTTP_FILE_HPP
