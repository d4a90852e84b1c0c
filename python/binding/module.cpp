// millrace._core: the library's calls, for the package to put a face on. _core.pyi describes it.
#include <pthread.h>

#include "values.hpp"

namespace binding {
namespace {

void raise(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void raise(const mr::error& failure, const nb::object& files) {
  raise(nb::module_::import_("millrace._errors")
            .attr("error_for")(static_cast<int>(failure.code()),
                               message(failure.what(), "backslashreplace"), files));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const raised& failure) {
    raise(failure.exception.get());
  } catch (const mr::bad_images& failure) {
    raise(failure, pairs_of(failure.files()));
  } catch (const mr::error& failure) {
    raise(failure, nb::none());
  }
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  namespace nb = nanobind;
  using binding::with_gil;
  nb::set_leak_warnings(false);  // A daemon thread's objects are never freed.
  nb::register_exception_translator(binding::translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(with_gil::close));
  ::pthread_atfork(nullptr, nullptr, with_gil::forget_other_threads);

  module.attr("version") = MILLRACE_PROGRAM_VERSION;
  binding::bind_dataset(module);
  binding::bind_prepare(module);
  binding::bind_instances(module);
  binding::bind_steps(module);
  binding::bind_loader(module);
  binding::bind_network(module);
  binding::bind_compress(module);
}
