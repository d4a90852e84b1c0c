// Datasets whose every value follows from its record's number.
#ifndef MILLRACE_TESTS_RECORD_SAMPLES_HPP
#define MILLRACE_TESTS_RECORD_SAMPLES_HPP

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "millrace/record.hpp"
#include "support/test.hpp"

namespace test {

/// Record `number` of a dataset with every kind of field. data/version_1.mill holds the first
/// three, so none of this may change.
class varied_record {
 public:
  static mr::schema schema() {
    return {.fields = {mr::field::image("image"), mr::field::integer("label"),
                       mr::field::real("weight"), mr::field::text("name"), mr::field::bytes("blob"),
                       mr::field::array<float>("boxes", {mr::varying, 2}),
                       mr::field::array<std::int16_t>("pair", {2})},
            .classes = {"cat", "Bär"},
            .metadata = {{"origin", "a test"}, {"binary", std::string{"\0\xff", 2}}}};
  }

  explicit varied_record(std::size_t number)
      : pixels_(6 * (number % 3 + 1), static_cast<std::byte>(number + 1)),
        name_{"sample " + std::to_string(number)},
        blob_(number % 3 * 8, std::byte{0xB0}),
        boxes_(number % 4 * 2, static_cast<float>(number) + 0.5F),
        pair_{static_cast<std::int16_t>(number), -2} {
    const mr::stored_image raw{pixels_, mr::image_encoding::raw, 2, number % 3 + 1, 3};
    values = {
        number % 2 == 0 ? raw : mr::stored_image{pixels_},
        static_cast<std::int64_t>(number) - 1,
        static_cast<double>(number) / 4,
        name_,
        blob_,
        mr::field_value::array(mr::element_type::float32, std::array<std::size_t, 2>{number % 4, 2},
                               std::as_bytes(std::span{boxes_})),
        mr::field_value::array(pair_)};
  }
  varied_record(const varied_record&) = delete;

  std::vector<mr::field_value> values;

 private:
  std::vector<std::byte> pixels_;
  std::string name_;
  std::vector<std::byte> blob_;
  std::vector<float> boxes_;
  std::array<std::int16_t, 2> pair_;
};

inline fs::path write_varied(const fs::path& path, std::size_t count, std::size_t first = 0) {
  mr::record_writer writer{path, varied_record::schema()};
  for (std::size_t i = 0; i < count; ++i) writer.add(varied_record{first + i}.values);
  writer.finish();
  return path;
}

inline bool is_varied(const mr::record_view& record, std::size_t number) {
  return std::ranges::equal(record.values(), varied_record{number}.values);
}

/// Writes records of one field, each `bytes` long and filled with the low byte of its number.
inline fs::path write_blobs(const fs::path& path, std::size_t count, std::size_t bytes) {
  mr::record_writer writer{path, {.fields = {mr::field::bytes("blob")}}};
  for (std::size_t i = 0; i < count; ++i)
    writer.add({std::vector(bytes, static_cast<std::byte>(i))});
  writer.finish();
  return path;
}

inline bool is_blob(const mr::record_view& record, std::size_t number) {
  const auto bytes = record[0].bytes();
  return std::ranges::count(bytes, static_cast<std::byte>(number)) == std::ssize(bytes);
}

inline std::vector<std::size_t> run_of(std::size_t first, std::size_t count) {
  std::vector<std::size_t> result(count);
  std::iota(result.begin(), result.end(), first);
  return result;
}

inline void flip_byte(const fs::path& path, std::size_t offset, int bits = 0xFF) {
  std::fstream file{path, std::ios::in | std::ios::out | std::ios::binary};
  const int before = file.seekg(static_cast<std::streamoff>(offset)).get();
  file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(before ^ bits));
}

template <class Body>
void with_each_storage(const Body& body) {
  body(mr::any_storage{mr::mapped{}});
  body(mr::any_storage{mr::streamed{1U << 20U}});
}

}  // namespace test

#endif  // MILLRACE_TESTS_RECORD_SAMPLES_HPP
