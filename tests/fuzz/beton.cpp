// FFCV's .beton. The input's parts are the header, the rows, the first page of data, the allocation
// table, and each field's descriptor. The zeros between them are filled in.
#include "datasets.hpp"
#include "millrace/formats/detail/beton/layout.hpp"

namespace fuzz {
namespace {

constexpr std::uint32_t page = 1U << 21U;

std::string descriptor(char type, const std::string& name) { return type + resized(name, 16); }

std::string array_descriptor(char type, const std::string& name, const std::string& element) {
  const std::string text = R"([["", ")" + element + R"("]])";
  return descriptor(type, name) + resized(little(std::array<std::uint64_t, 2>{1, 2}), 256) +
         little(text.size()) + text;
}

/// Two samples. `row_of(store)` gives the cells of one, and `store(payload)` a pointer's cell.
template <class RowOf>
std::string beton_of(std::initializer_list<std::string_view> descriptors, const RowOf& row_of) {
  std::string rows;
  std::string data;
  std::string table;
  for (const std::uint64_t sample : {0U, 1U}) {
    rows += row_of([&](const std::string& payload) {
      std::string pointer = little(page + data.size());
      table += little(sample) + pointer + little(payload.size());
      data += payload;
      return pointer;
    });
  }
  const mr::detail::beton::header header{2, static_cast<std::uint16_t>(descriptors.size()), page, 2,
                                         2 * std::uint64_t{page}};
  return joined({little(header), rows, data, table, joined(descriptors)});
}

inputs beton_seeds() {
  const std::string two_by_one = little(std::array<std::uint16_t, 2>{2, 1});
  const std::string three = little<std::uint64_t>(3);
  return {beton_of({descriptor(2, "raw"), descriptor(2, "jpeg"), descriptor(1, "label")},
                   [&](const auto& store) {
                     const std::string raw = '\1' + two_by_one + store("rgbrgb");
                     return resized(raw + '\0' + two_by_one + store("\xFF\xD8\xFF"), 32) + three;
                   }),
          beton_of({descriptor(3, "bytes"), descriptor(5, "json"), descriptor(0, "real")},
                   [&](const auto& store) {
                     const std::string bytes = store("abc") + three;
                     return bytes + store(resized("[]", 3)) + three + little(0.5);
                   }),
          beton_of({array_descriptor(4, "array", "|u1"), array_descriptor(6, "tensor", "<f4")},
                   [](const auto& store) {
                     const std::string array = store("ab");
                     return array + store(little(std::array{1.0F, 2.0F}));
                   })};
}

void run_beton(std::string_view input) { check_dataset(write_beton(input)); }

const bool beton_added = add("beton", {beton_seeds, run_beton});

}  // namespace

fs::path write_beton(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  if (parts.size() < 4) return write("data.beton", input);
  std::string start{parts[0]};
  for (const std::string_view field : std::span{parts}.subspan(4)) {
    start += resized(std::string{field}, mr::detail::beton::descriptor_bytes);
  }
  fs::path path = write("data.beton", start.append(parts[1]));
  const mr::detail::file sparse{::open(path.c_str(), O_WRONLY), path};
  sparse.write(page, mr::detail::bytes_of_text(parts[2]));
  sparse.write(2 * std::uint64_t{page}, mr::detail::bytes_of_text(parts[3]));
  return path;
}

}  // namespace fuzz
