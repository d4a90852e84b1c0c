// Formats: read the dataset that you already have, in place, and convert it only if you wish.
// usage: 07_formats [DATA]    DATA is a .beton, RecordIO, WebDataset, CIFAR or MNIST file.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>
#include <random>
#include <string>

namespace fs = std::filesystem;
namespace mr = millrace;

// Something to read by default: two files in CIFAR-10's layout, a label and 3072 pixels a record.
fs::path write_example(const fs::path& folder) {
  for (const char* name : {"data_batch_1.bin", "data_batch_2.bin"}) {
    std::ofstream file{folder / name, std::ios::binary};
    for (char label = 0; label < 10; ++label) file << label << std::string(3072, label);
  }
  return folder / "data_batch_{1..2}.bin";
}

int main(int argc, char** argv) {
  const auto folder =
      fs::temp_directory_path() / ("formats-" + std::to_string(std::random_device{}()));
  fs::create_directory(folder);
  const fs::path path = argc > 1 ? argv[1] : write_example(folder);

  // The format is told by content, and braces name several files. The cache is optional. It keeps
  // indexes, and lets a file be served from an identical one that is already in RAM.
  const mr::content_cache cache;
  const mr::dataset data = mr::open_dataset(path, {.cache = cache});
  std::cout << data.size() << " samples of " << data.schema().summary() << '\n';
  for (const mr::data_file& file : data.files()) {
    std::cout << "  " << to_string(file.format) << ", served from " << file.served_from << '\n';
  }

  // It is a source like any other, so the loader takes it as it is.
  const mr::loader loader{
      data, mr::pipeline{mr::random_resized_crop{24}, mr::random_flip{}}, {.batch_size = 8}};
  std::size_t loaded = 0;
  for (const auto& batch : loader.epoch(0)) loaded += batch.size();
  std::cout << "Loaded " << loaded << " images\n";

  // A .mill file adds a checksum to each record, and needs no index in a cache.
  mr::record_writer writer{folder / "converted.mill", data.schema()};
  mr::read_buffer buffer;
  for (std::size_t i = 0; i < data.size(); ++i) writer.add(data.read(i, buffer));
  std::cout << "Converted, with content " << writer.finish().hex() << '\n';
  fs::remove_all(folder);
}
