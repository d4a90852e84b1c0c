// A translation unit of a host that uses Highway, stb_image and xxHash itself. Macros shape it:
//   WHOLE_UNIT        has the single header and runs the main job; else it has two narrow headers
//   MILLRACE_FIRST    includes Millrace before the host's libraries; else after them
//   DYNAMIC_DISPATCH  has Highway include this file once for each target
#ifdef MILLRACE_FIRST
#include "host_unit_millrace.hpp"
#endif

#ifdef DYNAMIC_DISPATCH
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host_unit.cpp"
#include <hwy/foreach_target.h>
#endif
#include <hwy/highway.h>

#include "host_libraries.hpp"
#include "host_unit_millrace.hpp"

// One of Highway's per-target headers, whose guard depends on what Millrace left behind.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace {
namespace HWY_NAMESPACE {

void check_highway() {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> floats;
  const hn::ScalableTag<std::uint32_t> integers;
  static_assert(sizeof(hn::Zero(floats)) == HWY_LANES(float) * sizeof(float));
  expect(hn::GetLane(hn::PopulationCount(hn::Set(integers, 7))) == 3, "the host counts bits");
  expect(hn::GetLane(hn::Exp(floats, hn::Zero(floats))) == 1, "the host's exp(0) is 1");
}

}  // namespace HWY_NAMESPACE
}  // namespace
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
// Defined in a file without Millrace, so it links only if the type has kept its name.
std::uint64_t low_half(XXH128_hash_t value);

namespace {

void check_stb() {
  const char* cat = "examples/data/everyday/cat.jpg";
  const millrace::image before = millrace::read_image(cat);
  stbi_set_flip_vertically_on_load(1);
  expect(std::ranges::equal(millrace::read_image(cat).values(), before.values()),
         "Millrace ignores the host's setting");

  int width = 0;
  int height = 0;
  const stbi_uc column[] = "P5 1 2 255 ab";
  stbi_uc* pixels = stbi_load_from_memory(column, sizeof column, &width, &height, nullptr, 1);
  expect(pixels != nullptr && pixels[0] == 'b', "the host's stb_image flips a PGM");
  stbi_image_free(pixels);
  expect(stbi_info(cat, &width, &height, nullptr) == 0, "the host's stb_image has no JPEG");
  stbi_set_flip_vertically_on_load(0);
}

void check_xxhash() {
  const std::vector<std::byte> bytes(1000, std::byte{7});
  const XXH128_hash_t hosts = XXH3_128bits(bytes.data(), bytes.size());
  expect(millrace::hash(bytes).low == hosts.low64, "the hashes agree");
  expect(millrace::hasher{}.update(bytes).result().high == hosts.high64, "so does a hasher");
#ifndef HOST_INLINES_XXHASH
  expect(low_half(hosts) == hosts.low64, "the host passes a hash between its files");
#endif
}

#ifdef DYNAMIC_DISPATCH
HWY_EXPORT(check_highway);
#endif

void check_libraries() {
#ifdef DYNAMIC_DISPATCH
  HWY_DYNAMIC_DISPATCH(check_highway)();
#else
  HWY_STATIC_DISPATCH(check_highway)();
#endif
  check_stb();
  check_xxhash();
}

}  // namespace

#ifdef WHOLE_UNIT
[[gnu::visibility("default")]] void run_whole_unit() {
  check_libraries();
  run_job();
}

[[gnu::visibility("default")]] void read_missing_image() {
  static_cast<void>(millrace::read_image("missing.png"));
}
#else
[[gnu::visibility("default")]] void run_narrow_unit() {
  check_libraries();
  millrace::tensor<float, 4> images({2, 3, 9, 40}, 0.0F);
  std::iota(images.begin(), images.end(), 0.0F);
  check_convolution(images);
}
#endif
#endif
