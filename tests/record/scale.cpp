#include "record/samples.hpp"
#include "record/system_calls.hpp"
#include "support/allocations.hpp"

namespace {

/// The memory that this process has touched, leaving out files' pages.
std::int64_t own_memory() {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::int64_t shared = 0;
  std::ifstream{"/proc/self/statm"} >> size >> resident >> shared;
  return (resident - shared) * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_CASE("opening reads and allocates as much for a million records as for one") {
  const test::scratch_folder folder;
  const auto cost_of_opening = [&](std::size_t count) {
    const fs::path path = test::write_blobs(folder / "data.mill", count, 0);
    const mr::streamed storage;
    const test::system_calls calls;
    const std::size_t allocations = test::allocations_during([&] {
      CHECK(mr::record_reader{path, {}, storage}.size() == count);
    });
    return std::array{allocations, calls.reads.load(), calls.bytes_read.load()};
  };
  const auto one = cost_of_opening(1);
  CHECK(one[2] > 0);
  CHECK(cost_of_opening(1'000'000) == one);
}

TEST_CASE("neither the writer nor a streamed reader grows with the file") {
  constexpr std::int64_t megabyte = 1 << 20;
  const test::scratch_folder folder;
  const std::vector<std::byte> blob(100'000);
  const std::int64_t before = own_memory();
  mr::record_writer writer{folder / "data.mill", {.fields = {mr::field::bytes("blob")}}};
  while (writer.size() < 800) writer.add({blob});
  CHECK(own_memory() - before < 16 * megabyte);
  writer.finish();

  const mr::record_reader reader{folder / "data.mill", {}, mr::streamed{8 * megabyte}};
  CHECK(mr::verify(reader, {}, mr::serial{}).ok());
  CHECK(own_memory() - before < 24 * megabyte);
}
