// An open file whose Storage is chosen at run time.
#ifndef MILLRACE_RECORD_DETAIL_ANY_FILE_HPP
#define MILLRACE_RECORD_DETAIL_ANY_FILE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "millrace/record/storage.hpp"

namespace millrace::inline v1::detail {

/// Owns any open file. Copies share it.
class any_file {
 public:
  template <class File>
    requires(!std::same_as<File, any_file> && stored_file<File>)
  explicit any_file(File opened) : held_{std::make_shared<holder<File>>(std::move(opened))} {}

  [[nodiscard]] std::uint64_t size() const { return held_->size(); }

  std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                  read_buffer& buffer) const {
    return held_->read(offset, length, buffer);
  }

  void prefetch(std::uint64_t offset, std::size_t length) const { held_->prefetch(offset, length); }

 private:
  struct interface {
    virtual ~interface() = default;
    virtual std::uint64_t size() const = 0;
    virtual std::span<const std::byte> read(std::uint64_t, std::size_t, read_buffer&) const = 0;
    virtual void prefetch(std::uint64_t, std::size_t) const = 0;
  };

  template <class File>
  struct holder final : interface {
    explicit holder(File given) : opened{std::move(given)} {}

    std::uint64_t size() const override { return opened.size(); }
    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    read_buffer& buffer) const override {
      return opened.read(offset, length, buffer);
    }
    void prefetch(std::uint64_t offset, std::size_t length) const override {
      opened.prefetch(offset, length);
    }

    File opened;
  };

  std::shared_ptr<const interface> held_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_ANY_FILE_HPP
