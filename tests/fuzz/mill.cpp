// .mill files. The input is a file, whose length and checksums are put right.
#include "datasets.hpp"
#include "millrace/record/writer.hpp"

namespace fuzz {
namespace {

namespace mill = mr::detail::mill;

/// Calls `edit` on each `Row` that `rows` holds, with its number.
template <class Row, class Edit>
void edit_each(std::span<std::byte> rows, const Edit& edit) {
  for (std::size_t number = 0; number < rows.size() / sizeof(Row); ++number) {
    auto row = mr::detail::load_unaligned<Row>(&rows[number * sizeof(Row)]);
    edit(row, number);
    mr::detail::store_unaligned(&rows[number * sizeof(Row)], row);
  }
}

void repair_mill(std::span<std::byte> file, mill::header& start) {
  const auto within = [](std::span<std::byte> bytes, const auto& part) {
    const bool fits = mr::detail::lies_within(part.offset, part.size, bytes.size());
    return fits ? bytes.subspan(part.offset, part.size) : std::span<std::byte>{};
  };
  const auto table = file.last(std::min(file.size(), start.section_count * sizeof(mill::section)));
  mill::section_table known;
  edit_each<mill::section>(table, [&](mill::section& part, std::size_t /*number*/) {
    if (part.name == mill::section_names[mill::index]) {
      const auto records = within(file, known[mill::records]);
      edit_each<mill::index_entry>(within(file, part), [&](auto& entry, std::size_t number) {
        entry.checksum = mill::record_checksum(number, entry, mr::hash(within(records, entry)));
      });
    }
    part.checksum = mr::hash(within(file, part));
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (part.name == mill::section_names[i]) known[i] = part;
    }
  });
  start.file_size = file.size();
  start.content = mill::content_digest(known);
  start.checksum = mill::header_checksum(start, table);
}

void run_mill(std::string_view input) {
  std::string bytes{input};
  const auto file = std::as_writable_bytes(std::span{bytes});
  edit_each<mill::header>(file.first(std::min(file.size(), sizeof(mill::header))),
                          [&](mill::header& start, std::size_t) { repair_mill(file, start); });
  const fs::path path = write("data.mill", bytes);
  const mr::record_reader records{path};
  const bool sound = mr::verify(records, {}, mr::serial{}).ok();
  try {
    check_dataset(path);
  } catch (const mr::error&) {
    require(!sound, "a file that passes verify can be read");
    throw;
  }
}

std::string mill_of(const mr::schema& schema, std::initializer_list<mr::field_value> record) {
  mr::record_writer writer{scratch() / "seed.mill", schema};
  writer.add(record);
  writer.add(record);
  writer.finish();
  return read(scratch() / "seed.mill");
}

inputs mill_seeds() {
  using mr::field;
  const std::array<std::byte, 12> bytes{};
  const auto boxes = mr::field_value::array(mr::element_type::int16, {{3, 2}}, bytes);
  return {mill_of({{field::image("image"), field::integer("label")}, {"cat", "dog"}},
                  {mr::stored_image{bytes, mr::image_encoding::raw, 2, 2, 3}, 1}),
          mill_of({{field::text("name"), field::real("weight"), field::bytes("blob")}},
                  {"a name", 0.5, bytes}),
          mill_of({.fields = {field::array<std::int16_t>("boxes", {mr::varying, 2}),
                              field::image("image")},
                   .metadata = {{"a", "1"}, {"b", ""}}},
                  {boxes, mr::stored_image{bytes}})};
}

const bool mill_added = add("mill", {mill_seeds, run_mill});

}  // namespace
}  // namespace fuzz
