// A source written outside the library, whose every value follows from its index, and ways to
// look at a whole epoch.
#ifndef MILLRACE_TESTS_LOAD_LOADER_FIXTURES_HPP
#define MILLRACE_TESTS_LOAD_LOADER_FIXTURES_HPP

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "millrace/load/loader.hpp"
#include "millrace/load/mixup.hpp"
#include "millrace/load/transforms.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/record/writer.hpp"
#include "support/test.hpp"

namespace test {

using numbers = std::vector<std::int64_t>;

inline std::uint8_t pattern(std::size_t index, std::size_t y, std::size_t x, std::size_t channel) {
  return static_cast<std::uint8_t>(mr::random_stream{index, y, x, channel}.next());
}

/// Raw RGB images of `pattern`, labelled `index % 10`.
struct pattern_source {
  std::size_t samples = 0;
  std::size_t width = 8;
  std::size_t height = 6;
  std::function<void(std::size_t)> on_read = {};  ///< May throw, sleep or count.
  static inline const mr::schema described{
      {mr::field::image("image"), mr::field::integer("label")}};

  [[nodiscard]] std::size_t size() const { return samples; }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {samples, width * 1000 + height}; }

  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    if (on_read) on_read(index);
    const auto values = buffer.start(2);
    const auto pixels = buffer.allocate(width * height * 3);
    for (std::size_t at = 0; at < pixels.size(); ++at) {
      pixels[at] = std::byte{pattern(index, at / 3 / width, at / 3 % width, at % 3)};
    }
    values[0] = mr::stored_image{pixels, mr::image_encoding::raw, width, height, 3};
    values[1] = index % 10;
    return {described, values};
  }
};

inline fs::path write_records(const fs::path& path, const mr::any_source& data) {
  mr::record_writer writer{path, data.schema()};
  mr::read_buffer buffer;
  for (std::size_t index = 0; index < data.size(); ++index) writer.add(data.read(index, buffer));
  writer.finish();
  return path;
}

/// What an epoch gave, without its padding.
struct seen {
  numbers indices;
  numbers labels;
  std::vector<float> pixels;

  template <class T>
  void add(const mr::batch<T>& batch) {
    const auto append = [&](auto& all, const auto& more) {
      const std::size_t count = more.size() / batch.size() * (batch.size() - batch.padding);
      all.insert(all.end(), more.data(), more.data() + count);
    };
    append(indices, batch.indices);
    append(labels, batch.labels);
    append(pixels, batch.images);
  }

  friend bool operator==(const seen&, const seen&) = default;
};

template <class T>
seen drain(mr::epoch_range<T> epoch) {
  seen all;
  for (const auto& batch : epoch) all.add(batch);
  return all;
}

inline numbers up_to(std::size_t count) {
  numbers all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

inline numbers sorted(numbers values) {
  std::sort(values.begin(), values.end());
  return values;
}

/// A number from a file of /proc/self, such as "Threads:" of "status".
inline std::size_t process_figure(const std::string& file, const std::string& name) {
  const std::string text = read(fs::path{"/proc/self"} / file);
  const std::size_t at = text.find(name);
  return at == std::string::npos ? 0 : std::stoul(text.substr(at + name.size()));
}

}  // namespace test

#endif  // MILLRACE_TESTS_LOAD_LOADER_FIXTURES_HPP
