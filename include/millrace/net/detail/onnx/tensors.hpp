// The values of an ONNX tensor, from the model or from a file beside it.
#ifndef MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP
#define MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/net/detail/constant.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

enum element_code : std::int64_t { float32 = 1, uint8 = 2, int32 = 6, int64 = 7, boolean = 9 };

inline std::string type_name(std::int64_t type) {
  constexpr std::array names{"no tensor type", "float32", "uint8",  "int8",   "uint16",
                             "int16",          "int32",   "int64",  "string", "bool",
                             "float16",        "float64", "uint32", "uint64", "complex64",
                             "complex128",     "bfloat16"};
  const auto index = static_cast<std::size_t>(type);
  return index < names.size() ? names[index] : concat("type ", type);
}

/// The bytes of an element, or 0 for a type that cannot be read. Integers are for shapes and masks.
inline std::size_t element_bytes(std::int64_t type) noexcept {
  if (type == uint8 || type == boolean) return 1;
  if (type == float32 || type == int32) return 4;
  return type == int64 ? 8 : 0;
}

/// Where a model's tensors come from.
struct tensor_origin {
  std::optional<std::filesystem::path> folder;  ///< For external files.
  const file* model_file = nullptr;             ///< If the model is mapped, from `model_start`.
  const char* model_start = nullptr;
};

class tensor_reader {
 public:
  tensor_reader(const tensor_message& tensor, const tensor_origin& origin)
      : tensor_{tensor}, origin_{origin} {
    for (const std::int64_t extent : tensor.shape) {
      if (extent < 0) damaged("has shape ", shape_text(tensor.shape));
      shape_.push_back(static_cast<std::size_t>(extent));
    }
    const std::string what = concat("tensor \"", tensor.name, "\"");
    count_ = element_count(shape_, what);
    bytes_ = checked_product({count_, element_bytes(tensor.type)}, what);
  }

  [[nodiscard]] constant read() const {
    if (tensor_.is_external != 0) return read_external();
    if (!tensor_.raw) {
      const bool integer = tensor_.type != float32;
      require_amount(integer ? tensor_.integers.size() : tensor_.floats.size(), count_, "values");
      return integer ? constant{shape_, tensor_.integers} : constant{shape_, tensor_.floats};
    }
    require_amount(tensor_.raw->size(), bytes_, "bytes");
    if (origin_.model_file !=
        nullptr) {  // Reading the mapping would make the weights resident twice.
      return read_from(*origin_.model_file,
                       static_cast<std::size_t>(tensor_.raw->data() - origin_.model_start));
    }
    return decode([&](std::span<std::byte> to) {
      std::ranges::copy(bytes_of_text(*tensor_.raw), to.begin());
    });
  }

 private:
  template <class... Parts>
  [[noreturn]] void damaged(const Parts&... parts) const {
    fail(errc::corrupt, "tensor \"", tensor_.name, "\" ", parts...);
  }

  void require_amount(std::size_t found, std::size_t needed, std::string_view unit) const {
    if (found != needed)
      damaged("has ", found, " ", unit, ", but its shape ", shape_text(shape_), " needs ", needed);
  }

  template <class Fill>
  [[nodiscard]] constant decode(const Fill& fill) const {
    constant values{shape_, tensor_.type != float32};
    if (tensor_.type == float32 || tensor_.type == int64) {
      fill(std::span{static_cast<std::byte*>(values.data()), bytes_});
      return values;
    }
    std::vector<std::byte> narrow(bytes_);
    fill(std::span{narrow});
    for (std::size_t i = 0; i < count_; ++i) {
      values.integers[i] = tensor_.type == int32 ? load_unaligned<std::int32_t>(&narrow[4 * i])
                                                 : std::to_integer<std::int32_t>(narrow[i]);
    }
    return values;
  }

  [[nodiscard]] constant read_from(const file& source, std::uint64_t offset) const {
    if (offset > source.size() || bytes_ > source.size() - offset) {
      damaged("lies past the end of ", source.path().native());
    }
    return decode([&](std::span<std::byte> to) { source.read(offset, to); });
  }

  [[nodiscard]] std::optional<std::string_view> external_entry(std::string_view key) const {
    const auto found = std::ranges::find(tensor_.external, key, &text_pair::key);
    return found == tensor_.external.end() ? std::nullopt : std::optional{found->value};
  }

  [[nodiscard]] std::size_t external_number(std::string_view key, std::size_t otherwise) const {
    const auto text = external_entry(key);
    if (!text) return otherwise;
    const auto value = parse_number<std::size_t>(*text);
    if (!value) damaged("has \"", *text, "\" as its ", key);
    return *value;
  }

  [[nodiscard]] constant read_external() const {
    const std::filesystem::path location = external_entry("location").value_or("");
    if (!origin_.folder) {
      fail(errc::not_found, "tensor \"", tensor_.name, "\" is in the file ", location.native(),
           "; give the folder that holds it");
    }
    // Links are followed first, so that a model cannot read a file outside its folder through one.
    std::error_code failure;
    const auto folder = std::filesystem::canonical(*origin_.folder, failure);
    const auto path =
        failure ? folder : std::filesystem::weakly_canonical(folder / location, failure);
    if (failure) fail_on_file("find", *origin_.folder / location, failure.value());
    if (location.empty() || location.native().find('\0') != std::string::npos ||
        std::ranges::mismatch(folder, path).in1 != folder.end()) {
      damaged("names the file \"", location.native(), "\", which is not inside the model's folder");
    }
    require_amount(external_number("length", bytes_), bytes_, "bytes");
    return read_from(file{path}, external_number("offset", 0));
  }

  const tensor_message& tensor_;
  const tensor_origin& origin_;
  dims shape_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP
