// libFuzzer's entry points. FUZZ_TARGET names the target, and FUZZ_SEEDS a folder for its seeds.
#include <sys/prctl.h>

#include <cstdint>
#include <cstdlib>

#include "target.hpp"

namespace {

const fuzz::target* chosen = nullptr;

}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  ::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // Clearing a huge page takes longer than most runs.
  const char* name = std::getenv("FUZZ_TARGET");
  chosen = &fuzz::target_named(name != nullptr ? name : "");
  if (const char* folder = std::getenv("FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : chosen->seeds()) {
      fuzz::write(fs::absolute(folder) / ("seed-" + std::to_string(number++)), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const mr::error& refusal) {
    fuzz::require(*refusal.what() != '\0', "an error has a message");
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
