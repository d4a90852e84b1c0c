// A Python module that lends batches through the buffer protocol, so that nothing is copied.
// It needs neither PyTorch's headers nor NumPy's. train.py uses it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <millrace/dataset.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;
namespace py = pybind11;

namespace {

using steps = mr::pipeline<mr::random_resized_crop, mr::random_flip, mr::normalize>;
using loader = mr::loader<mr::prepared_dataset, steps>;

/// One tensor of a batch. The loader gets the batch back once Python has dropped all of them.
struct lent_tensor {
  std::shared_ptr<mr::batch<float>> owner;
  void* data;
  py::ssize_t item_size;
  std::string format;
  std::vector<py::ssize_t> shape;

  template <class T, std::size_t Rank>
  lent_tensor(std::shared_ptr<mr::batch<float>> batch, mr::tensor_view<T, Rank>& view)
      : owner{std::move(batch)},
        data{view.data()},
        item_size{sizeof(T)},
        format{py::format_descriptor<T>::format()},
        shape(view.shape().begin(), view.shape().end()) {}

  [[nodiscard]] py::buffer_info buffer() const {
    std::vector<py::ssize_t> strides(shape.size(), item_size);
    for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
      strides[axis - 1] = strides[axis] * shape[axis];
    }
    return {data, item_size, format, std::ssize(shape), shape, strides};
  }
};

loader load_folder(const std::string& folder, std::size_t size, std::size_t batch_size) {
  return loader{mr::prepare(mr::image_folder{folder}),
                {mr::random_resized_crop{size}, mr::random_flip{}, mr::normalize::imagenet()},
                {.batch_size = batch_size}};
}

std::pair<lent_tensor, lent_tensor> next_batch(mr::epoch_range<float>& epoch) {
  std::optional<mr::batch<float>> next = epoch.next();
  if (!next) throw py::stop_iteration{};
  const auto batch = std::make_shared<mr::batch<float>>(std::move(*next));
  return {{batch, batch->images}, {batch, batch->labels}};
}

}  // namespace

PYBIND11_MODULE(millrace_batches, module) {
  using without_gil = py::call_guard<py::gil_scoped_release>;  // Python runs on while we wait.

  py::class_<lent_tensor>(module, "Buffer", py::buffer_protocol())
      .def_buffer([](const lent_tensor& tensor) { return tensor.buffer(); })
      .def_readonly("shape", &lent_tensor::shape)
      .def_property_readonly("address", [](const lent_tensor& tensor) {
        return reinterpret_cast<std::uintptr_t>(tensor.data);
      });

  py::class_<mr::epoch_range<float>>(module, "Epoch")
      .def("__iter__", [](py::object self) { return self; })
      .def("__next__", &next_batch, without_gil{});

  py::class_<loader>(module, "Loader")
      .def(py::init(&load_folder), py::arg("folder"), py::arg("size"), py::arg("batch_size"))
      .def("epoch", [](const loader& self, std::uint64_t number) { return self.epoch(number); });
}
