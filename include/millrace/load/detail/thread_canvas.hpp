// Working memory for a pipeline that is called on single frames.
#ifndef MILLRACE_LOAD_DETAIL_THREAD_CANVAS_HPP
#define MILLRACE_LOAD_DETAIL_THREAD_CANVAS_HPP

#include <memory>
#include <utility>

#include "millrace/image/canvas.hpp"

namespace millrace::inline v1::detail {

/// Borrows the calling thread's canvas for a scope. A re-entrant borrower gets a new one.
class thread_canvas {
 public:
  thread_canvas() : held_{kept() ? std::move(kept()) : std::make_unique<canvas>()} {}
  thread_canvas(const thread_canvas&) = delete;
  thread_canvas& operator=(const thread_canvas&) = delete;
  ~thread_canvas() { kept() = std::move(held_); }

  canvas& operator*() const noexcept { return *held_; }

 private:
  static std::unique_ptr<canvas>& kept() noexcept {
    thread_local std::unique_ptr<canvas> picture;
    return picture;
  }

  std::unique_ptr<canvas> held_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_THREAD_CANVAS_HPP
