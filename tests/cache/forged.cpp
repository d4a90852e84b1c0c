// Files whose checksums are right, and whose contents no cache would write.
#include "fixture.hpp"
#include "millrace/cache/detail/pack_store.hpp"

TEST_CASE_FIXTURE(cache_fixture, "a pack with a row that lies outside it has no rows") {
  using namespace mr::detail;
  const auto rows_with = [&](std::uint64_t offset, std::uint64_t size) {
    const pack_row row{{}, offset, size, 0, 0};
    atomic_file pack{folder / "pack"};
    pack.append(bytes("value"));
    pack.append(bytes_of_value(row));
    pack.append(bytes_of_value(pack_footer{1, mr::hash(bytes_of_value(row))}));
    return read_pack_rows(pack.contents()).size();
  };
  CHECK(rows_with(0, 5) == 1);
  CHECK(rows_with(0, std::uint64_t{1} << 60U) == 0);
  CHECK(rows_with(UINT64_MAX, 5) == 0);
}

TEST_CASE_FIXTURE(cache_fixture, "a miss is explained although the last key has a blank name") {
  get(mr::cache_key{"sum"});
  const auto name = mr::detail::entry_name::parse(path_of("last-key").filename().native());
  store_of(cache).write(*name, bytes("\n1\n"));
  CHECK(cache.explain_miss(mr::cache_key{"sum"}) == lines{"(version) was added", " was removed"});
}
