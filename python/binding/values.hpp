// Arrays, text and settings, between C++ and Python.
#ifndef MILLRACE_PYTHON_BINDING_VALUES_HPP
#define MILLRACE_PYTHON_BINDING_VALUES_HPP

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <millrace/dataset.hpp>
#include <millrace/turbo_decoder.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "interpreter.hpp"

namespace binding {

using extents = std::vector<std::size_t>;

template <class... Constraints>
using array_in = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu, Constraints...>;

using pixels_in = array_in<std::uint8_t, nb::ndim<3>>;

/// A NumPy array over `data` that keeps `owner` alive. With no owner, a copy.
template <class T>
nb::object array(const T* data, const extents& shape, nb::handle owner = {}) {
  static T nothing{};
  const nb::ndarray<nb::numpy> view{data != nullptr ? const_cast<T*>(data) : &nothing,
                                    shape.size(),
                                    shape.data(),
                                    owner,
                                    nullptr,
                                    nb::dtype<T>()};
  if (owner.is_valid()) return nb::cast(view, nb::rv_policy::reference);
  return nb::cast(view, nb::rv_policy::copy);
}

/// The same for an xtensor.
template <class Tensor>
nb::object array_of(const Tensor& tensor, nb::handle owner) {
  return array(tensor.data(), extents(tensor.shape().begin(), tensor.shape().end()), owner);
}

/// An owner of `value` for arrays over it.
template <class T>
nb::capsule owner_of(std::unique_ptr<T> value) {
  return {value.release(), [](void* held) noexcept { delete static_cast<T*>(held); }};
}

template <class T>
std::vector<T> vector_of(nb::handle values) {
  const auto view = nb::cast<array_in<T>>(values, false);
  return {view.data(), view.data() + view.size()};
}

/// File names need not be UTF-8, so other bytes are kept as `os.fsdecode` keeps them.
inline nb::object text(std::string_view bytes, const char* errors = "surrogateescape") {
  const std::span letters{bytes};
  return nb::steal(PyUnicode_DecodeUTF8(letters.data(), std::ssize(letters), errors));
}

/// A message of the library's, with its options as keyword arguments.
inline nb::object message(const std::string& words, const char* errors = "surrogateescape") {
  const auto as_keyword = [](const std::string& name, const std::string& value) {
    if (value == "false" || value == "true") return name + (value == "true" ? "=True" : "=False");
    return value.empty() ? value : name + "=\"" + value + '"';
  };
  return text(mr::respell_options(words, as_keyword), errors);
}

inline nb::list texts(const std::vector<std::string>& all) {
  nb::list made;
  for (const std::string& each : all) made.append(text(each));
  return made;
}

inline nb::list pairs_of(const std::vector<mr::bad_file>& files) {
  nb::list made;
  for (const auto& [file, reason] : files) made.append(nb::make_tuple(text(file), message(reason)));
  return made;
}

inline nb::object pixels_of(const mr::image_view& picture) {
  return array(picture.data(), {picture.height(), picture.width(), picture.channels()});
}

/// An `array` of a batch's or a raster's type. NumPy lacks bfloat16, whose bits come as int16.
inline nb::object array_as(mr::element_type element, const std::byte* data, const extents& shape,
                           nb::handle owner = {}) {
  const auto as = [&]<class T>(T /*type*/) {
    return array(reinterpret_cast<const T*>(data), shape, owner);
  };
  switch (element) {
    case mr::element_type::uint8: return as(std::uint8_t{});
    case mr::element_type::uint16: return as(std::uint16_t{});
    case mr::element_type::float16: return as(std::int16_t{}).attr("view")("float16");
    case mr::element_type::bfloat16: return as(std::int16_t{});
    default: return as(float{});
  }
}

inline nb::object decoded_mask(const mr::stored_image& stored) {
  mr::index_mask mask;
  released([&] { mr::decode_mask(stored, mask); });
  const nb::object wide = array(mask.values.data(), {mask.size.height, mask.size.width});
  return mask.bits == 16 ? wide : wide.attr("astype")("uint8");
}

/// Of height, width, and 1, 3 or 4 channels.
inline mr::image_view view_of(const pixels_in& pixels) {
  using enum mr::channel_order;
  const mr::channel_order order = pixels.shape(2) == 3 ? rgb : (pixels.shape(2) == 4 ? rgba : gray);
  return {pixels.data(), {pixels.shape(1), pixels.shape(0)}, order};
}

inline std::span<const std::byte> bytes_of(const nb::bytes& file) {
  return {static_cast<const std::byte*>(file.data()), file.size()};
}

/// A copy of an array's bytes, its type's name and its shape, since NumPy lacks some types.
inline nb::object array_parts(std::span<const std::byte> bytes, mr::element_type element,
                              const extents& shape) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  return nb::make_tuple(array(first, {bytes.size()}), text(to_string(element)), shape);
}

/// A copy. An encoded image stays bytes, and an array is its `array_parts`.
inline nb::object to_python(const mr::field_value& value) {
  const std::span<const std::byte> bytes = value.bytes();
  const extents shape(value.shape().begin(), value.shape().end());
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  switch (value.kind()) {
    case mr::field_kind::integer: return nb::int_(value.integer());
    case mr::field_kind::real: return nb::float_(value.real());
    case mr::field_kind::text: return text(value.text());
    case mr::field_kind::array: return array_parts(bytes, value.element(), shape);
    case mr::field_kind::image:
      if (value.image().encoding == mr::image_encoding::raw) return array(first, shape);
      break;
    case mr::field_kind::bytes: break;
  }
  return nb::bytes(bytes.data(), bytes.size());
}

/// Arguments by name, which the package has checked. A choice is its position in the C++ enum.
class settings {
 public:
  explicit settings(nb::dict given) : given_{std::move(given)} {}

  struct value {
    nb::object held;

    template <class T>
    [[nodiscard]] T as() const {
      if constexpr (std::is_enum_v<T>) {
        return static_cast<T>(nb::cast<int>(held));
      } else {
        return nb::cast<T>(held);
      }
    }
    template <class T>
    void into(T& target) const {
      if (!held.is_none()) target = as<T>();
    }
    [[nodiscard]] std::size_t count() const { return as<std::size_t>(); }
    [[nodiscard]] mr::image_size size() const {
      const auto [height, width] = as<std::array<std::size_t, 2>>();
      return {width, height};
    }
    explicit operator bool() const { return !held.is_none(); }
  };

  value operator[](const char* name) const { return {given_[name]}; }

 private:
  nb::dict given_;
};

/// From the package's `role_settings`. A raster is a field, its options as text, and any folder.
inline mr::role_options roles_in(const settings& given) {
  mr::role_options roles;
  given["mask_field"].into(roles.mask_field);
  given["still"].into(roles.still);
  given["flip_pairs"].into(roles.flip_pairs);
  given["class_ids"].into(roles.class_ids);
  const settings::value rasters = given["rasters"];
  for (const nb::handle row : rasters.held) {
    mr::raster_role& added =
        roles.rasters.emplace_back(mr::raster_role{nb::cast<std::string>(row[0])});
    added.set_options(nb::cast<std::string>(row[1]));
    settings::value{row[2]}.into(added.folder);
  }
  return roles;
}

/// uint8, (masks, height, width).
nb::object drawn_masks(std::span<const mr::instance_mask> masks, mr::image_size size);

/// Calls `work` with the decoder of that position in the package's list.
template <class Work>
auto with_decoder(std::size_t choice, const Work& work) {
  if (choice == 1) return work(mr::stb_decoder{});
  return choice == 2 ? work(mr::turbo_decoder{}) : work(mr::builtin_decoder{});
}

void bind_dataset(nb::module_& module);
void bind_prepare(nb::module_& module);
void bind_instances(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_network(nb::module_& module);
void bind_compress(nb::module_& module);

}  // namespace binding

#endif  // MILLRACE_PYTHON_BINDING_VALUES_HPP
