// The program that loads the shared library made of two host units.
#include <xxhash.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "expect.hpp"

void run_whole_unit();
void run_narrow_unit();
void read_missing_image();

[[gnu::visibility("default")]] std::uint64_t low_half(XXH128_hash_t value) { return value.low64; }

int main() {
  run_whole_unit();
  run_narrow_unit();
  try {
    read_missing_image();
  } catch (const std::runtime_error& error) {
    expect(std::string_view{error.what()}.find("missing.png") != std::string_view::npos,
           "an error leaves the library with its message");
    return 0;
  }
  return 1;
}
