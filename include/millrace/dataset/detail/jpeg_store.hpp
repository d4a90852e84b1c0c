// What `store_as::jpeg` means, for `prepare` and `augment` alike.
#ifndef MILLRACE_DATASET_DETAIL_JPEG_STORE_HPP
#define MILLRACE_DATASET_DETAIL_JPEG_STORE_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millrace/cache/key.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/image/builtin_decoder.hpp"
#include "millrace/image/detail/encoding.hpp"

namespace millrace::inline v1::detail {

struct indexed_jpeg {
  std::vector<std::byte> file;
  std::vector<std::byte> seek_index;
};

/// Refers to the encoder. Safe from many threads.
class jpeg_store {
 public:
  /// Nothing for any other kind of store.
  static std::optional<jpeg_store> of(store_as store, std::optional<int> quality,
                                      const encoder_ref& compressor) {
    constexpr int default_quality = 90;
    if (store == store_as::jpeg) return jpeg_store{compressor, quality.value_or(default_quality)};
    if (quality) fail(errc::invalid_argument, "`quality` is only for `store=jpeg`");
    return std::nullopt;
  }

  static void check_is_no_mask(const schema& described, std::size_t image_field) {
    const std::string& name = described.fields[image_field].name;
    if (name != mask_field_name(described)) return;
    fail(errc::invalid_argument, "the field \"", name, "\" is a mask, whose indices `store=jpeg` ",
         "would alter; store it with `store=raw`");
  }

  void add_to(cache_key& key) const {
    key.add("encoder", compressor_.describe()).add("quality", quality_);
  }

  [[nodiscard]] indexed_jpeg encode(const image_view& pixels) const {
    indexed_jpeg made{compressor_.encode(pixels, quality_), {}};
    made.seek_index = make_seek_index(made.file);
    return made;
  }

 private:
  jpeg_store(const encoder_ref& compressor, int quality)
      : compressor_{compressor}, quality_{quality} {
    check_quality(quality);
  }

  encoder_ref compressor_;
  int quality_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_JPEG_STORE_HPP
