// Image files of every kind with their right pixels, and the decoders to try on them.
#ifndef MILLRACE_TESTS_IMAGE_SAMPLES_HPP
#define MILLRACE_TESTS_IMAGE_SAMPLES_HPP

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "millrace/image.hpp"
#include "support/images.hpp"
#ifdef TEST_TURBO
#include "millrace/turbo_decoder.hpp"
#endif

namespace test {

inline fs::path cat_photo() { return source_dir() / "examples/data/everyday/cat.jpg"; }

/// Reports a skip if the tools that make the samples are not installed.
inline bool samples_missing() { return pillow::missing() || missing("/usr/bin/cjpeg"); }

/// The folder that make_samples.py has filled.
inline const pillow& samples() {
  static const auto made = [] {
    auto folder = std::make_unique<pillow>();
    folder->run("PHOTO = '" + cat_photo().string() + "'\n" +
                read(source_dir() / "tests/image/make_samples.py"));
    return folder;
  }();
  return *made;
}

/// The names of the samples that end in `extension`.
inline std::vector<std::string> sample_names(const fs::path& extension) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator{samples().path()}) {
    if (entry.path().extension() == extension) names.push_back(entry.path().filename());
  }
  REQUIRE_FALSE(names.empty());
  std::sort(names.begin(), names.end());
  return names;
}

inline std::string sample(const std::string& name) { return read(samples() / name); }

inline std::span<const std::byte> as_bytes(std::string_view file) {
  return std::as_bytes(std::span{file});
}

/// Any decoder as one type, so that each test is compiled once.
struct some_decoder {
  enum { builtin, stb, turbo } kind = builtin;

  template <class Call>
  [[nodiscard]] auto with_model(const Call& call) const {
#ifdef TEST_TURBO
    if (kind == turbo) return call(mr::turbo_decoder{});
#endif
    return kind == stb ? call(mr::stb_decoder{}) : call(mr::builtin_decoder{});
  }

  [[nodiscard]] mr::image_info probe(std::span<const std::byte> bytes) const {
    return with_model([&](const auto& model) { return model.probe(bytes); });
  }
  mr::decoded_region decode(std::span<const std::byte> bytes, const mr::decode_request& request,
                            mr::image& scratch) const {
    return with_model([&](const auto& model) { return model.decode(bytes, request, scratch); });
  }
  [[nodiscard]] std::string describe() const {
    return with_model([](const auto& model) { return model.describe(); });
  }

  mr::image operator()(std::string_view file, const mr::decode_options& options = {}) const {
    return mr::decode_image(as_bytes(file), options, *this);
  }
};

inline std::vector<some_decoder> decoders() {
#ifdef TEST_TURBO
  return {{some_decoder::builtin}, {some_decoder::stb}, {some_decoder::turbo}};
#else
  return {{some_decoder::builtin}, {some_decoder::stb}};
#endif
}

inline mr::rectangle random_block(mr::image_size outer, mr::random_stream& random) {
  const std::size_t width = 1 + random.below(outer.width);
  const std::size_t height = 1 + random.below(outer.height);
  return {random.below(outer.width - width + 1), random.below(outer.height - height + 1), width,
          height};
}

}  // namespace test

#endif  // MILLRACE_TESTS_IMAGE_SAMPLES_HPP
