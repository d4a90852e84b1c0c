// A network's inputs, from NumPy's arrays.
#ifndef MILLRACE_PYTHON_BINDING_CALL_INPUTS_HPP
#define MILLRACE_PYTHON_BINDING_CALL_INPUTS_HPP

#include <cstdint>
#include <millrace/net.hpp>
#include <vector>

#include "values.hpp"

namespace binding {

using any_array = array_in<>;

/// The arrays of one call, as the library takes them.
class call_inputs {
 public:
  explicit call_inputs(const nb::list& given) {
    for (const nb::handle each : given) {
      const any_array& values = arrays_.emplace_back(nb::cast<any_array>(each, false));
      if (!(add<float>(values) || add<std::int64_t>(values) || add<std::uint8_t>(values) ||
            add<std::int8_t>(values))) {
        throw nb::type_error("a network takes float32, int64, uint8 or int8");
      }
    }
  }

  [[nodiscard]] mr::network_inputs get() const noexcept { return inputs_; }

 private:
  template <class T>
  bool add(const any_array& values) {
    if (values.dtype() != nb::dtype<T>()) return false;
    const extents shape(values.shape_ptr(), values.shape_ptr() + values.ndim());
    inputs_.emplace_back(
        xt::adapt(static_cast<const T*>(values.data()), values.size(), xt::no_ownership(), shape));
    return true;
  }

  std::vector<any_array> arrays_;
  std::vector<mr::network_input> inputs_;
};

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_CALL_INPUTS_HPP
