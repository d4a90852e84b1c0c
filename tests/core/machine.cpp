#include "millrace/core/os/machine.hpp"
#include "millrace/core/machine.hpp"

#include "support/test.hpp"

TEST_CASE("the core count follows the CPU affinity") {
  CHECK(test::succeeds_in_child([] {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
    return ::sched_setaffinity(0, sizeof one, &one) == 0 && mr::available_cores() == 1;
  }));
}

TEST_CASE("the tightest cgroup quota on the way to the root counts, rounded up") {
  const test::scratch_folder root;
  const auto cores = [&] { return mr::detail::cgroup_cores(root / "self", root / "fs"); };
  CHECK(cores() == mr::detail::no_quota);

  SUBCASE("version 2") {
    test::write(root / "self", "0::/jobs/mine\n");
    test::write(root / "fs/jobs/mine/cpu.max", "max 100000\n");
    CHECK(cores() == mr::detail::no_quota);
    test::write(root / "fs/jobs/cpu.max", "250000 100000\n");
    CHECK(cores() == 3);
    test::write(root / "fs/cpu.max", "50000 100000\n");
    CHECK(cores() == 1);
  }
  SUBCASE("version 1") {
    test::write(root / "self", "5:cpuset:/other\n4:cpu,cpuacct:/mine\n");
    test::write(root / "fs/cpu/mine/cpu.cfs_period_us", "100000\n");
    test::write(root / "fs/cpu/mine/cpu.cfs_quota_us", "-1\n");
    CHECK(cores() == mr::detail::no_quota);
    test::write(root / "fs/cpu/mine/cpu.cfs_quota_us", "400000\n");
    CHECK(cores() == 4);
  }
}

TEST_CASE("cache sizes are those of the data caches, with defaults for absent levels") {
  const test::scratch_folder caches;
  const auto describe = [&](const char* name, const char* type, const char* level,
                            const char* size) {
    test::write(caches / name / "type", type);
    test::write(caches / name / "level", level);
    test::write(caches / name / "size", size);
  };
  describe("index0", "Data", "1", "48K");
  describe("index1", "Instruction", "1", "32K");
  describe("index2", "Unified", "2", "1280K");
  const auto sizes = mr::detail::read_cache_sizes(caches.path());
  CHECK(sizes.l1 == 49152);
  CHECK(sizes.l2 == 1310720);
  CHECK(sizes.l3 == mr::detail::cache_sizes{}.l3);
}
