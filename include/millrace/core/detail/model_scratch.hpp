// The working memory of layers and networks. Each thread keeps its own between calls, and any
// thread can free it while it is idle, so that it does not outlive the models that needed it.
#ifndef MILLRACE_CORE_DETAIL_MODEL_SCRATCH_HPP
#define MILLRACE_CORE_DETAIL_MODEL_SCRATCH_HPP

#include <atomic>
#include <cstddef>
#include <utility>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// One thread's buffer. Slots are never freed and nobody waits for one, so neither a thread's end
/// nor a fork() can leave the list unusable.
class alignas(cache_line) scratch_slot {
 public:
  /// A slot that no other thread has, until `give_up`.
  static scratch_slot& claim() {
    for (scratch_slot* slot = first().load(); slot != nullptr; slot = slot->next_) {
      if (!slot->is_claimed_.exchange(true)) return *slot;
    }
    auto* const added = new scratch_slot;
    while (!first().compare_exchange_weak(added->next_, added)) continue;
    return *added;
  }

  void give_up() noexcept {
    free_if_idle(0);
    is_claimed_ = false;
  }

  /// Frees the large buffers of all threads, except those in use.
  static void free_large_buffers() noexcept {
    constexpr std::size_t large = std::size_t{1} << 20U;  // Less is not worth a second allocation.
    for (scratch_slot* slot = first().load(); slot != nullptr; slot = slot->next_)
      slot->free_if_idle(large);
  }

  [[nodiscard]] bool try_lock() noexcept {
    return !is_busy_.exchange(true, std::memory_order_acquire);
  }

  /// These two are for the holder of the lock. `give_back` unlocks.
  [[nodiscard]] scratch_buffer take() noexcept { return std::move(buffer_); }
  void give_back(scratch_buffer buffer) noexcept {
    capacity_.store(buffer.capacity(), std::memory_order_relaxed);
    buffer_ = std::move(buffer);
    is_busy_.store(false, std::memory_order_release);
  }

 private:
  static std::atomic<scratch_slot*>& first() noexcept {
    static constinit std::atomic<scratch_slot*> head{nullptr};
    return head;
  }

  void free_if_idle(std::size_t least_bytes) noexcept {
    if (capacity_.load(std::memory_order_relaxed) < least_bytes || !try_lock()) return;
    const scratch_buffer freed = take();
    give_back({});
  }

  scratch_buffer buffer_;
  std::atomic<std::size_t> capacity_{0};
  std::atomic<bool> is_busy_{false};
  std::atomic<bool> is_claimed_{true};
  scratch_slot* next_ = nullptr;
};

/// As `thread_scratch`, but in a `scratch_slot`.
template <class Purpose>
class model_scratch : public scratch_buffer {
 public:
  model_scratch() : slot_{&own_slot()} {
    if (slot_->try_lock()) {
      scratch_buffer::operator=(slot_->take());
    } else {
      slot_ = nullptr;
    }
  }
  model_scratch(const model_scratch&) = delete;
  model_scratch& operator=(const model_scratch&) = delete;
  ~model_scratch() {
    if (slot_ != nullptr) slot_->give_back(std::move(*this));
  }

 private:
  struct claim {
    scratch_slot& slot = scratch_slot::claim();
    ~claim() { slot.give_up(); }
  };

  static scratch_slot& own_slot() {
    thread_local const claim own;
    return own.slot;
  }

  scratch_slot* slot_;
};

/// A member of each model, which frees the idle scratch when the model goes or its inputs shrink.
class scratch_user {
 public:
  scratch_user() = default;
  scratch_user(const scratch_user&) = delete;
  scratch_user& operator=(const scratch_user&) = delete;
  ~scratch_user() { scratch_slot::free_large_buffers(); }

  /// Before each call. It is not safe from several threads at once.
  void expect(std::size_t bytes) noexcept {
    // Inputs whose sizes merely vary should not pay for fresh pages again and again.
    constexpr std::size_t least_excess = std::size_t{64} << 20U;
    constexpr std::size_t patience = 16;
    small_calls_ = bytes < peak_ / 4 && peak_ - bytes >= least_excess ? small_calls_ + 1 : 0;
    if (small_calls_ == patience) scratch_slot::free_large_buffers();
    if (small_calls_ == patience || bytes > peak_) peak_ = bytes;
  }

 private:
  std::size_t peak_ = 0;
  std::size_t small_calls_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_MODEL_SCRATCH_HPP
