// Leaving and entering the interpreter, in ways that are safe while it shuts down.
#ifndef MILLRACE_PYTHON_BINDING_INTERPRETER_HPP
#define MILLRACE_PYTHON_BINDING_INTERPRETER_HPP

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <millrace/core.hpp>
#include <millrace/record/detail/read_interrupt.hpp>
#include <thread>
#include <utility>

namespace binding {

namespace mr = millrace;
namespace nb = nanobind;

/// How long work goes on between looks for Ctrl-C.
inline constexpr std::chrono::milliseconds signal_interval{50};

/// Before 3.14, an exiting interpreter ends any other thread that wants the GIL by unwinding its
/// stack, which aborts at the first `noexcept`. This parks the thread instead, as 3.14 does.
/// `call` must throw nothing itself.
template <class Call>
auto park_if_ended(const Call& call) noexcept {
  try {
    return call();
  } catch (...) {
    while (true) ::pause();
  }
}

/// Releases the GIL for its lifetime.
class without_gil {
 public:
  without_gil() noexcept : state_{PyEval_SaveThread()} {}
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;
  ~without_gil() {
    park_if_ended([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

/// Throws what a signal's handler raises, such as KeyboardInterrupt. Call it without the GIL.
inline void take_gil_and_check_signals();

/// Runs `work` without the GIL. Ctrl-C ends any wait of this thread for a server.
template <class Work>
auto released(const Work& work) {
  const without_gil scope;
  const mr::detail::read_interrupt at_signal{take_gil_and_check_signals};
  return work();
}

/// Holds the GIL for its lifetime, on any thread, unless the interpreter is exiting.
class with_gil {
 public:
  with_gil() noexcept {
    ++inside;
    ++inside_here;
    entered_ = !exiting;
    if (entered_) state_ = park_if_ended(PyGILState_Ensure);
  }
  with_gil(const with_gil&) = delete;
  with_gil& operator=(const with_gil&) = delete;
  ~with_gil() {
    if (entered_) PyGILState_Release(state_);
    --inside_here;
    --inside;
  }

  explicit operator bool() const noexcept { return entered_; }

  /// Lets no more threads in, and gives those inside a second to leave.
  static void close() {
    const without_gil scope;
    exiting = true;
    for (int waits = 0; inside != 0 && waits < 1000; ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }

  static void forget_other_threads() noexcept { inside = inside_here; }

  /// Whether waiting for the workers might never end: this is one of them, or one will not return.
  static bool cannot_join() noexcept { return inside_here != 0 || (exiting && inside != 0); }

 private:
  static inline std::atomic<bool> exiting{false};
  static inline std::atomic<int> inside{0};
  static inline thread_local int inside_here = 0;
  bool entered_;
  PyGILState_STATE state_{};
};

/// A reference to a Python object that any thread may copy and drop.
using shared_object = std::shared_ptr<PyObject>;

inline shared_object share(nb::object value) {
  return {value.release().ptr(), [](PyObject* object) {
            if (const with_gil gil; gil) park_if_ended([&] { Py_DecRef(object); });
          }};
}

/// A Python exception on its way through the library.
struct raised : std::runtime_error {
  shared_object exception;

  /// Takes the exception that is pending on this thread.
  raised() : std::runtime_error{"a Python function raised an exception"} {
    exception = share(nb::borrow(nb::python_error{}.value()));
  }
};

/// Calls a Python function of the user's, with the GIL held.
inline nb::object call(const shared_object& function, const nb::tuple& arguments) {
  PyObject* const result =
      park_if_ended([&] { return PyObject_CallObject(function.get(), arguments.ptr()); });
  if (result == nullptr) throw raised{};
  return nb::steal(result);
}

inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error{};
}

inline void take_gil_and_check_signals() {
  if (const with_gil gil; gil) check_signals();
}

/// Owns something whose destructor waits for workers, which may themselves wait for the GIL.
template <class T>
class joining {
 public:
  explicit joining(T&& value) : held_{std::make_unique<T>(std::move(value))} {}
  joining(joining&&) noexcept = default;
  joining& operator=(joining&&) = delete;
  ~joining() {
    if (!held_) return;
    if (with_gil::cannot_join()) {
      std::thread{[doomed = std::move(held_)] {}}.detach();
    } else {
      released([this] { held_.reset(); });
    }
  }

  T& operator*() const noexcept { return *held_; }
  T* operator->() const noexcept { return held_.get(); }

 private:
  std::unique_ptr<T> held_;
};

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_INTERPRETER_HPP
