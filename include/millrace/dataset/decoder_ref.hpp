// A decoder whose type is forgotten.
#ifndef MILLRACE_DATASET_DECODER_REF_HPP
#define MILLRACE_DATASET_DECODER_REF_HPP

#include <string>

#include "millrace/dataset/open_stored.hpp"

namespace millrace::inline v1::detail {

/// Any decoder, by reference, so that the code under it is compiled once and not per decoder.
class decoder_ref {
 public:
  template <decoder Decoder>
  explicit decoder_ref(const Decoder& codec)
      : codec_{&codec},
        description_{codec.describe()},
        open_{[](const void* erased, canvas& picture, const stored_image& stored,
                 read_buffer& buffer, const decode_options& options) {
          open_stored(picture, stored, buffer, *static_cast<const Decoder*>(erased), options);
        }} {}

  [[nodiscard]] const std::string& describe() const noexcept { return description_; }

  /// See `open_stored`.
  void open(canvas& picture, const stored_image& stored, read_buffer& buffer,
            const decode_options& options) const {
    open_(codec_, picture, stored, buffer, options);
  }

 private:
  const void* codec_;
  std::string description_;
  void (*open_)(const void*, canvas&, const stored_image&, read_buffer&, const decode_options&);
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DECODER_REF_HPP
