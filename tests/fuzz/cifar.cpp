// CIFAR's binary files. The input's parts are a list of classes, or nothing, and then the start of
// each record, whose pixels are filled in. The first record's length tells CIFAR-10 from CIFAR-100.
#include "datasets.hpp"
#include "millrace/formats/detail/cifar/reader.hpp"

namespace fuzz {
namespace {

namespace cifar = mr::detail::cifar;

inputs cifar_seeds() {
  return {joined({"a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n\n", "\x01", "\x09rgb"}),
          joined({"", "\x13\x63", "\x01\x20rgb"})};
}

void run_cifar(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  if (parts.size() == 1) return check_dataset(write("batch.bin", input));
  const cifar::variant& kind = parts[1].size() == 1 ? cifar::ten : cifar::hundred;
  std::string bytes;
  for (const std::string_view start : std::span{parts}.subspan(1)) {
    bytes += resized(std::string{start}, std::max(start.size(), kind.record_bytes()));
  }
  for (const cifar::variant& each : {cifar::ten, cifar::hundred}) {
    fs::remove(scratch() / each.class_file);
  }
  if (!parts[0].empty()) write(kind.class_file, parts[0]);
  check_dataset(write("batch.bin", bytes));
}

const bool cifar_added = add("cifar", {cifar_seeds, run_cifar});

}  // namespace
}  // namespace fuzz
