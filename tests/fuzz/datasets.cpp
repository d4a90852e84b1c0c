#include "datasets.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/image/detail/crc32.hpp"

#include <exception>
#include <numeric>

namespace fuzz {
namespace {

/// A Storage that gives each read a heap block that ends where the read does. In a mapping or a
/// reused buffer, AddressSanitizer would not see a parser go past that end.
struct fenced {
  struct opened {
    [[nodiscard]] std::uint64_t size() const { return source.size(); }

    std::span<const std::byte> read(std::uint64_t offset, std::size_t length,
                                    mr::read_buffer& /*unused*/) const {
      mr::detail::check_range(offset, length, size(), source.path());
      const std::size_t lead = offset % 16;  // So that it is aligned as in a mapping.
      const auto bytes = std::span{blocks.emplace_back(lead + length)}.subspan(lead);
      source.read(offset, bytes);
      return bytes;
    }

    void prefetch(std::uint64_t /*offset*/, std::size_t /*length*/) const {}

    mr::detail::file source;
    mutable std::vector<std::vector<std::byte>> blocks = {};
  };

  static opened open(const fs::path& path) { return {mr::detail::file{path}}; }
};

void check_record(const mr::record_view& record, const mr::schema& schema) {
  require(record.size() == schema.fields.size(), "a record has a value for each field");
  for (std::size_t i = 0; i < record.size(); ++i) {
    const std::string misfit = mr::detail::mill::misfit(schema.fields[i], record[i]);
    require(misfit.empty(), "a value fits its field: " + misfit);
    const auto address = reinterpret_cast<std::uintptr_t>(record[i].bytes().data());
    require(address % mr::size_of(record[i].element()) == 0, "an array is aligned");
  }
}

}  // namespace

void check_dataset(const fs::path& path, const std::optional<mr::any_cache>& cache) {
  static const mr::streamed streamed{1U << 16U};
  const mr::open_options options{.cache = cache,
                                 .copies = mr::copy_use::none,
                                 .max_record_bytes = 1U << 16U,
                                 .max_unpacked_bytes = 1U << 16U};
  const mr::dataset data = mr::open_dataset(path, options, fenced{});
  const mr::dataset twin = mr::open_dataset(path, options, streamed);
  require(data.size() == twin.size() && data.schema() == twin.schema(), "openings agree");

  std::vector<std::size_t> indices(std::min<std::size_t>(data.size(), 32));
  std::iota(indices.begin(), indices.end(), data.size() - indices.size());
  twin.prefetch(indices);

  mr::read_buffer buffer;
  mr::read_buffer twin_buffer;
  std::exception_ptr refusal;
  for (const std::size_t index : indices) {
    try {
      const mr::record_view record = data.read(index, buffer);
      check_record(record, data.schema());
      require(std::ranges::equal(record.values(), twin.read(index, twin_buffer).values()),
              "each Storage gives the same record");
    } catch (const mr::error&) {
      refusal = std::current_exception();
    }
  }
  if (refusal) std::rethrow_exception(refusal);
}

std::string gzipped(const std::string& plain) {
  using namespace std::string_literals;
  const auto size = static_cast<std::uint16_t>(plain.size());
  return "\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0xxname\0comment\0ck\x01"s + little(size) +
         little(static_cast<std::uint16_t>(~size)) + plain +
         little(mr::detail::crc32(mr::detail::bytes_of_text(plain))) + little(std::uint32_t{size});
}

}  // namespace fuzz
