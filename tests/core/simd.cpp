#include "millrace/core/detail/simd.hpp"

#include <cstdint>

#include "support/test.hpp"

#define MILLRACE_KERNELS "core/simd_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

TEST_CASE("each instruction set runs its own copy of a kernel") {
  test::on_each_isa([] {
    const mr::isa set = mr::active_isa();
    const std::size_t wide = set == mr::isa::avx512 ? 64 : 32;
    const std::size_t bytes = set == mr::isa::avx512 || set == mr::isa::avx2 ? wide : 16;
    mr::detail::dispatch([&](auto target) {
      CHECK(target.set == set);
      CHECK(target.vector_bytes == bytes);
      CHECK(vector_bytes(target) == bytes);
      CHECK(sum_of_ones(target) * 4 == static_cast<float>(bytes));
    });
  });
}

TEST_CASE("the best instruction set is active, and one that the CPU lacks is refused") {
  const auto sets = mr::supported_isas();
  CHECK(mr::active_isa() == sets.front());
  CHECK(sets.back() == mr::isa::baseline);
  const mr::isa foreign = sets.front() == mr::isa::neon ? mr::isa::avx2 : mr::isa::neon;
  test::check_error(mr::errc::unsupported, {mr::to_string(foreign)}, [&] { mr::use_isa(foreign); });
}
