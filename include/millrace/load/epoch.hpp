// One pass over the data: a range of batches that are made ahead of the caller.
#ifndef MILLRACE_LOAD_EPOCH_HPP
#define MILLRACE_LOAD_EPOCH_HPP

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "millrace/load/batch.hpp"
#include "millrace/load/detail/loader_core.hpp"

namespace millrace::inline v1 {

/// Work begins when it is made, and ends, with its thread, when it is destroyed. It keeps what it
/// needs of its loader alive. For one thread at a time.
template <class T>
class epoch_range {
 public:
  /// Holds the current batch, and releases it on advancing. Move from `*it` to keep the batch.
  class iterator {
   public:
    using value_type = batch<T>;
    using difference_type = std::ptrdiff_t;

    explicit iterator(epoch_range& range) : range_{&range}, current_{range.next()} {}

    batch<T>& operator*() const noexcept { return *current_; }
    batch<T>* operator->() const noexcept { return &*current_; }
    iterator& operator++() {
      current_.reset();
      current_ = range_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !current_; }

   private:
    epoch_range* range_;
    mutable std::optional<batch<T>> current_;
  };

  /// Made by the loader.
  epoch_range(std::shared_ptr<detail::loader_core> core, std::uint64_t epoch, std::size_t consumed)
      : core_{std::move(core)}, started_{core_->start(epoch, consumed)} {}

  epoch_range(epoch_range&&) noexcept = default;
  epoch_range& operator=(epoch_range&& other) noexcept {
    started_ = std::move(other.started_);  // First, since the old run uses the old core.
    core_ = std::move(other.core_);
    return *this;
  }
  ~epoch_range() = default;

  /// This rank's batches, and its samples with padding, counted from where the range started.
  [[nodiscard]] std::size_t batches() const noexcept { return started_.batches; }
  [[nodiscard]] std::size_t samples() const noexcept { return started_.samples; }

  /// The next batch; nothing after the last. A batch that failed is thrown in its turn, and a
  /// further call goes on to the one after it.
  std::optional<batch<T>> next() {
    detail::lease<detail::batch_storage> filled = core_->next(*started_.run);
    if (!filled) return std::nullopt;
    return std::optional<batch<T>>{std::in_place, std::move(filled)};
  }

  /// Waits up to `limit` for the next batch, and says whether `next()` would now return at once.
  bool wait_for(std::chrono::duration<double> limit) {
    return detail::loader_core::wait_for(*started_.run, limit.count());
  }

  iterator begin() { return iterator{*this}; }
  static std::default_sentinel_t end() noexcept { return {}; }

 private:
  std::shared_ptr<detail::loader_core> core_;
  detail::started_epoch started_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_EPOCH_HPP
