// Prints every value of a dataset, a line each, for formats_agreement.py to compare.
#include <iostream>
#include <millrace/formats.hpp>

namespace mr = millrace;

int main(int argc, char** argv) {
  const mr::dataset data =
      mr::open_dataset(std::vector<std::filesystem::path>{argv + 1, argv + argc});
  mr::read_buffer buffer;
  std::cout << std::hexfloat;
  for (std::size_t index = 0; index < data.size(); ++index) {
    const mr::record_view record = data.read(index, buffer);
    for (std::size_t position = 0; position < record.size(); ++position) {
      const mr::field_value& value = record[position];
      const std::string& name = data.schema().fields[position].name;
      std::cout << index << '\t' << name << '\t' << value.type_name() << '\t';
      if (value.kind() == mr::field_kind::integer) std::cout << value.integer();
      if (value.kind() == mr::field_kind::real) std::cout << value.real();
      for (const std::byte byte : value.bytes()) std::cout << std::to_integer<int>(byte) << ' ';
      std::cout << '\n';
    }
  }
}
