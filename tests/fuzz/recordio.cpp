// MXNet's RecordIO. The input's parts are a .rec file and perhaps its .idx.
#include "datasets.hpp"
#include "millrace/formats/detail/recordio/scan.hpp"

namespace fuzz {
namespace {

/// `flag` is 0 for a whole record, and 1, 2 or 3 for a first, middle or last part.
std::string framed(const std::string& contents, std::uint32_t flag = 0) {
  return std::string{mr::detail::recordio::magic} +
         little(flag << 29U | static_cast<std::uint32_t>(contents.size())) +
         resized(contents, mr::detail::round_up(contents.size(), 4));
}

std::string image_header(float label, std::uint32_t more_labels = 0) {
  std::string bytes = little(mr::detail::recordio::image_header{more_labels, label, 7, 0});
  for (std::uint32_t i = 0; i < more_labels; ++i) bytes += little(label);
  return bytes;
}

inputs recordio_seeds() {
  const std::string jpeg = "\xFF\xD8\xFF\xE0";
  const std::string first = framed(image_header(1, 2) + jpeg + "a");
  const std::string split = framed(image_header(2) + jpeg, 1) + framed("", 2) + framed("bc", 3);
  return {joined({first + split, "1\t" + std::to_string(first.size()) + "\n0\t0\n"}),
          first + first + framed(image_header(0.5F, 2)), framed(image_header(0.5F) + "data"),
          framed(jpeg) + framed(jpeg), framed("plain") + framed("")};
}

void run_recordio(std::string_view input) { check_dataset(write_recordio(input)); }

const bool recordio_added = add("recordio", {recordio_seeds, run_recordio});

}  // namespace

fs::path write_recordio(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  if (parts.size() == 1) return write("unlisted.rec", input);
  write("listed.idx", parts[1]);
  return write("listed.rec", parts[0]);
}

}  // namespace fuzz
