// An encoder whose type is chosen at run time.
#ifndef MILLRACE_IMAGE_DETAIL_ENCODER_REF_HPP
#define MILLRACE_IMAGE_DETAIL_ENCODER_REF_HPP

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "millrace/image/encoder.hpp"

namespace millrace::inline v1::detail {

/// Any encoder, by reference, so that the code under it is compiled once and not per encoder.
class encoder_ref {
 public:
  template <class Encoder>
    requires(!std::same_as<Encoder, encoder_ref> && encoder<Encoder>)
  encoder_ref(const Encoder& codec) noexcept
      : codec_{std::addressof(codec)},
        encode_{[](const void* erased, const image_view& pixels, int quality) {
          return static_cast<const Encoder*>(erased)->encode(pixels, quality);
        }},
        describe_{[](const void* erased) -> std::string {
          return static_cast<const Encoder*>(erased)->describe();
        }} {}

  [[nodiscard]] std::vector<std::byte> encode(const image_view& pixels, int quality) const {
    return encode_(codec_, pixels, quality);
  }

  [[nodiscard]] std::string describe() const { return describe_(codec_); }

 private:
  const void* codec_;
  std::vector<std::byte> (*encode_)(const void*, const image_view&, int);
  std::string (*describe_)(const void*);
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_ENCODER_REF_HPP
