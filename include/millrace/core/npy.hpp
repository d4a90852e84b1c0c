// NumPy's .npy files. xtensor's own reader accepts a cut file, its writer is not atomic, and its
// header costs every includer seconds of <regex>.
#ifndef MILLRACE_CORE_NPY_HPP
#define MILLRACE_CORE_NPY_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/core/detail/contiguous.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/numpy_code.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {

namespace detail {

/// Checks the file's type and any `rank`, and reads its elements into what `allocate` returns for
/// its shape. Returns whether they are in column-major order.
bool read_npy_into(const std::filesystem::path& path, const std::string& type,
                   std::size_t element_bytes, std::optional<std::size_t> rank,
                   function_ref<void*(const std::vector<std::size_t>&)> allocate);

void write_npy_from(const std::filesystem::path& path, const std::string& type,
                    std::span<const std::size_t> shape, std::span<const std::byte> elements);

template <class Tensor>
Tensor read_npy_as(const std::filesystem::path& path, std::optional<std::size_t> rank) {
  using value_type = typename Tensor::value_type;
  Tensor values;
  const auto allocate = [&](const std::vector<std::size_t>& shape) {
    values = Tensor::from_shape(shape);
    return values.data();
  };
  if (read_npy_into(path, numpy_code<value_type>(), sizeof(value_type), rank, allocate)) {
    const auto stored = values.storage();
    std::copy(stored.begin(), stored.end(), values.template begin<xt::layout_type::column_major>());
  }
  return values;
}

}  // namespace detail

/// Reads an array of `T` with `Rank` dimensions. Another type or rank, or a cut file, is an error,
/// but float16 is widened to `float`.
template <class T, std::size_t Rank>
tensor<T, Rank> read_npy(const std::filesystem::path& path) {
  return detail::read_npy_as<tensor<T, Rank>>(path, Rank);
}

/// The same for an array of any rank.
template <class T>
dynamic_tensor<T> read_npy(const std::filesystem::path& path) {
  return detail::read_npy_as<dynamic_tensor<T>>(path, std::nullopt);
}

/// Writes any xtensor expression, atomically.
template <class Expression>
void write_npy(const std::filesystem::path& path, const xt::xexpression<Expression>& values) {
  using value_type = std::remove_cv_t<typename Expression::value_type>;
  const Expression& array = values.derived_cast();
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  const detail::contiguous<value_type> elements{array};
  detail::write_npy_from(path, detail::numpy_code<value_type>(), shape,
                         std::as_bytes(std::span{elements.data(), array.size()}));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_NPY_HPP
