// The one kind of `remote_object`.
#ifndef MILLRACE_REMOTE_DETAIL_OPEN_OBJECT_HPP
#define MILLRACE_REMOTE_DETAIL_OPEN_OBJECT_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "millrace/record/storage.hpp"
#include "millrace/remote/detail/session.hpp"
#include "millrace/remote/detail/source.hpp"
#include "millrace/remote/storage.hpp"

namespace millrace::inline v1::detail {

class open_object final : public remote_object {
 public:
  open_object(std::shared_ptr<remote_session> session, std::string url)
      : session_{std::move(session)},
        url_{std::move(url)},
        file_{std::make_shared<http_file>(url_, session_->options())} {
    session_->fetching().identify(file_);
  }

  [[nodiscard]] const std::filesystem::path& name() const noexcept override {
    return file_->name();
  }
  [[nodiscard]] std::uint64_t size() const noexcept override { return file_->size(); }
  [[nodiscard]] digest version() const noexcept override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> into) const override {
    check_range(offset, into.size(), size(), name());
    if (refetching::active) session_->fetching().forget(*file_, offset, into.size());
    session_->fetching().read(file_, offset, into);
  }

  void prefetch(std::uint64_t offset, std::uint64_t length) const override {
    if (lies_within(offset, length, size())) session_->fetching().announce(file_, offset, length);
  }

  [[nodiscard]] std::uint64_t cached_bytes() const override {
    return session_->fetching().cached_bytes(*file_);
  }

  void forget() const override { session_->fetching().forget(*file_, 0, size()); }

  // S3 answers 403 for an absent file too, to one who may not list the bucket.
  [[nodiscard]] std::shared_ptr<const remote_object> sibling(
      const std::string& file_name) const override {
    try {
      return std::make_shared<open_object>(session_, sibling_url(url_, file_name));
    } catch (const denied_by_server&) {
      return nullptr;
    }
  }

  [[nodiscard]] any_source as_source(const any_source& records) const override {
    return remote_source{records, file_, session_};
  }

 private:
  std::shared_ptr<remote_session> session_;
  std::string url_;
  std::shared_ptr<http_file> file_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_OPEN_OBJECT_HPP
