// Records: write typed fields to a .mill file, and read them back without a copy.
#include <filesystem>
#include <iostream>
#include <millrace/record.hpp>
#include <random>
#include <string>
#include <vector>

namespace mr = millrace;

// A schema names the fields. Each record may choose an extent that is `varying`.
mr::digest write_sightings(const std::filesystem::path& path) {
  const mr::schema schema{.fields = {mr::field::text("place"), mr::field::integer("label"),
                                     mr::field::array<float>("boxes", {mr::varying, 4})},
                          .classes = {"heron", "otter"},
                          .metadata = {{"unit", "pixels"}}};
  const mr::tensor<float, 2> one_box{{10, 10, 50, 80}};
  const mr::tensor<float, 2> two_boxes{{0, 5, 20, 25}, {40, 8, 64, 30}};

  mr::record_writer writer{path, schema};
  writer.add({"weir", 0, mr::as_array{one_box}});
  writer.add({"mill pond", 1, mr::as_array{two_boxes}});
  return writer.finish();  // Only now does the file appear, whole.
}

// Code written for the `source` concept takes any file, format or view.
void print(const mr::source auto& data) {
  mr::read_buffer buffer;  // One for each thread. A record is valid until the buffer's next use.
  for (std::size_t i = 0; i < data.size(); ++i) {
    const mr::record_view record = data.read(i, buffer);
    const auto label = static_cast<std::size_t>(record["label"].integer());
    const auto boxes = mr::as_tensor<float, 2>(record["boxes"]);
    std::cout << "  " << record["place"].text() << ": " << boxes.shape(0) << " x "
              << data.schema().classes.at(label) << '\n';
  }
}

int main() {
  const auto path = std::filesystem::temp_directory_path() /
                    ("sightings-" + std::to_string(std::random_device{}()) + ".mill");
  std::cout << "Wrote content " << write_sightings(path).hex() << '\n';

  // By default the file is mapped, and each record is checked as it is read.
  const mr::record_reader reader{path};
  print(reader);

  // For data larger than RAM: large reads of what has been announced, within a budget.
  const mr::record_reader streaming{path, {}, mr::streamed{64 << 20}};
  mr::prefetch(streaming, std::vector<std::size_t>{0, 1});
  std::cout << "Streamed:\n";
  print(streaming);

  // Views copy no records, and keep their sources alive.
  const mr::concatenated twice{std::vector{reader, reader}};
  std::cout << "Records 3 and 0 of the file taken twice:\n";
  print(mr::subset{twice, {3, 0}});

  const bool sound = mr::verify(reader).ok();
  std::cout << (sound ? "No damage; " : "Damaged; ") << mr::residency_of(path).resident_bytes
            << " bytes are in RAM\n";
  std::filesystem::remove(path);
  return sound ? 0 : 1;
}
