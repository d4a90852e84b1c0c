// The values of an ONNX tensor, from the model or from a file beside it.
#ifndef MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP
#define MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/float16.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/net/detail/constant.hpp"
#include "millrace/net/detail/element_codes.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// Where a model's tensors come from.
struct tensor_origin {
  std::optional<std::filesystem::path> folder;  ///< For external files.
  const file* model_file = nullptr;             ///< If the model is mapped, from `model_start`.
  const char* model_start = nullptr;
  std::set<std::filesystem::path> external_files = {};  ///< Those read so far.
};

class tensor_reader {
 public:
  tensor_reader(const tensor_message& tensor, tensor_origin& origin)
      : tensor_{tensor}, origin_{origin}, type_{element_code_of(tensor.type)} {
    for (const std::int64_t extent : tensor.shape) {
      if (extent < 0) damaged("has shape ", shape_text(tensor.shape));
      shape_.push_back(static_cast<std::size_t>(extent));
    }
    const std::string what = concat("tensor \"", tensor.name, "\"");
    count_ = element_count(shape_, what);
    bytes_ = checked_product({count_, type_.bytes}, what);
  }

  [[nodiscard]] constant read() const {
    if (tensor_.is_external != 0) return read_external();
    if (!tensor_.raw) return read_listed();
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

  /// Sets a value from the bits that the type stores.
  void set(constant& values, std::size_t index, std::uint64_t bits) const noexcept {
    const std::string_view type = type_.name;
    if (is_byte(type_.kind)) {
      values.bytes[index] = static_cast<std::uint8_t>(bits);
    } else if (type_.kind == element_kind::integer) {
      const std::size_t spare = 64 - 8 * type_.bytes;
      values.integers[index] = static_cast<std::int64_t>(bits << spare) >> spare;
    } else if (type_.bytes == 2) {
      const auto half = static_cast<std::uint32_t>(bits);
      values.floats[index] = type[0] == 'b' ? std::bit_cast<float>(half << 16U) : from_half(half);
    } else {
      values.floats[index] = type_.bytes == 8 ? static_cast<float>(std::bit_cast<double>(bits))
                             : bits != 0      ? 1.0F
                                              : 0.0F;
    }
  }

  /// Reads a typed repeated field. All types but float32 and float64 are stored as integers.
  [[nodiscard]] constant read_listed() const {
    const bool is_double = type_.name == "float64";
    if (type_.name == "float32") {
      require_amount(tensor_.floats.size(), count_, "values");
      return {shape_, tensor_.floats};
    }
    require_amount(is_double ? tensor_.doubles.size() : tensor_.integers.size(), count_, "values");
    constant values{shape_, type_.kind};
    for (std::size_t i = 0; i < count_; ++i) {
      set(values, i,
          is_double ? std::bit_cast<std::uint64_t>(tensor_.doubles[i])
                    : static_cast<std::uint64_t>(tensor_.integers[i]));
    }
    return values;
  }

  template <class Fill>
  [[nodiscard]] constant decode(const Fill& fill) const {
    constant values{shape_, type_.kind};
    if (type_.bytes == element_bytes(type_.kind)) {
      fill(std::span{static_cast<std::byte*>(values.data()), bytes_});
      return values;
    }
    std::vector<std::byte> stored(bytes_ + sizeof(std::uint64_t));
    fill(std::span{stored}.first(bytes_));
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * type_.bytes);
    for (std::size_t i = 0; i < count_; ++i)
      set(values, i, load_unaligned<std::uint64_t>(&stored[i * type_.bytes]) & mask);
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

  static bool is_inside(const std::filesystem::path& folder, const std::filesystem::path& path) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
  }

  /// As in Hugging Face's cache, where the model and its weights are links into one other folder.
  [[nodiscard]] bool is_beside_linked_model(const std::filesystem::path& location,
                                            const std::filesystem::path& target) const {
    if (origin_.model_file == nullptr || location.is_absolute() ||
        is_inside("..", location.lexically_normal()))
      return false;
    std::error_code failure;
    const std::filesystem::path model =
        std::filesystem::canonical(origin_.model_file->path(), failure);
    return !failure && is_inside(model.parent_path(), target);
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
        !(is_inside(folder, path) || is_beside_linked_model(location, path))) {
      damaged("names the file \"", location.native(), "\", which is not inside the model's folder");
    }
    require_amount(external_number("length", bytes_), bytes_, "bytes");
    origin_.external_files.insert(path);
    return read_from(file{path}, external_number("offset", 0));
  }

  const tensor_message& tensor_;
  tensor_origin& origin_;
  element_code type_;
  dims shape_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_TENSORS_HPP
