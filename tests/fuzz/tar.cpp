// WebDataset's tars. The input is a file, or its parts are in turn a member's type and name, and
// that member's contents. Either way the headers' checksums are put right.
#include <charconv>

#include "datasets.hpp"
#include "millrace/core/detail/npy_file.hpp"
#include "millrace/formats/detail/webdataset/tar.hpp"

namespace fuzz {
namespace {

using mr::detail::tar::block;

void put_octal(std::span<char> field, std::size_t number) {
  std::ranges::fill(field, '\0');
  std::to_chars(field.data(), field.data() + field.size(), number, 8);
}

std::string tar_of(std::span<const std::string_view> parts) {
  std::string bytes;
  for (; parts.size() >= 2 && !parts[0].empty(); parts = parts.subspan(2)) {
    std::string header = resized(std::string{parts[0].substr(1, 100)}, block);
    put_octal({&header[124], 12}, parts[1].size());
    header[156] = parts[0].front();
    header.replace(257, 5, "ustar");
    bytes += header + resized(std::string{parts[1]}, mr::detail::round_up(parts[1].size(), block));
  }
  return bytes + std::string(2 * block, '\0');
}

void repair_tar(std::string& bytes) {
  for (std::size_t at = 0; at + block <= bytes.size(); at += block) {
    if (bytes.compare(at + 257, 5, "ustar") != 0) continue;
    bytes.replace(at + 148, 8, 8, ' ');
    std::size_t sum = 0;
    for (const char byte : std::string_view{&bytes[at], block}) sum += std::uint8_t(byte);
    put_octal({&bytes[at + 148], 8}, sum);
  }
}

std::string npy_of(const std::string& type, const std::string& shape, std::size_t bytes) {
  const std::string text =
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + ")}\n";
  return std::string{mr::detail::npy_magic} + little(static_cast<std::uint16_t>(text.size())) +
         text + std::string(bytes, 'x');
}

inputs tar_seeds() {
  const std::string extended = joined({"xpax", "14 path=a.txt\n10 size=2\n", "0a", "hi", "Llong",
                                       "folder/b.json", "0b", "{}", "5folder/", ""});
  return {joined({"0a.jpg", "\xFF\xD8\xFF", "0a.cls", "3\n", "0a.npy", npy_of("<f4", "2,1", 8),
                  "0b.PNG", "png", "0b.npy", npy_of("<f4", "0,3", 0), "0b.txt.gz", gzipped("hi")}),
          joined({"0a.npy", npy_of("<i2", "", 2), "0a.x.npy", npy_of("|u1", "3,", 3), "0b.id", "7",
                  "0b.name", "n", "0__meta__/c.txt", ""}),
          extended, tar_of(parts_of(extended))};
}

void run_tar(std::string_view input) { check_dataset(write_tar(input)); }

const bool tar_added = add("tar", {tar_seeds, run_tar});

}  // namespace

fs::path write_tar(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  std::string bytes = parts.size() == 1 ? std::string{input} : tar_of(parts);
  repair_tar(bytes);
  return write("data.tar", bytes);
}

}  // namespace fuzz
