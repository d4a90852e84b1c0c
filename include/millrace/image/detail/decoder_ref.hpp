// A decoder whose type is chosen at run time.
#ifndef MILLRACE_IMAGE_DETAIL_DECODER_REF_HPP
#define MILLRACE_IMAGE_DETAIL_DECODER_REF_HPP

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/decoder.hpp"

namespace millrace::inline v1::detail {

/// Any decoder, by reference, so that the code under it is compiled once and not per decoder.
class decoder_ref {
 public:
  template <class Decoder>
    requires(!std::same_as<Decoder, decoder_ref> && decoder<Decoder>)
  decoder_ref(const Decoder& codec) noexcept
      : codec_{std::addressof(codec)},
        probe_{[](const void* erased, byte_span bytes) {
          return static_cast<const Decoder*>(erased)->probe(bytes);
        }},
        decode_{
            [](const void* erased, byte_span bytes, const decode_request& request, image& scratch) {
              return static_cast<const Decoder*>(erased)->decode(bytes, request, scratch);
            }},
        describe_{[](const void* erased) -> std::string {
          return static_cast<const Decoder*>(erased)->describe();
        }},
        is_builtin_{std::same_as<Decoder, builtin_decoder>} {}

  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const {
    return probe_(codec_, bytes);
  }

  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const {
    return decode_(codec_, bytes, request, scratch);
  }

  [[nodiscard]] std::string describe() const { return describe_(codec_); }

  /// Whether it uses a seek index, and reads every file that one can be made for.
  [[nodiscard]] bool is_builtin() const noexcept { return is_builtin_; }

 private:
  using byte_span = std::span<const std::byte>;

  const void* codec_;
  image_info (*probe_)(const void*, byte_span);
  decoded_region (*decode_)(const void*, byte_span, const decode_request&, image&);
  std::string (*describe_)(const void*);
  bool is_builtin_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_DECODER_REF_HPP
