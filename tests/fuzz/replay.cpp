// The targets without libFuzzer, for any compiler.
//
//     replay                  checks that each target accepts its seeds, and survives their cuts
//     replay TARGET FILE...   runs a target on files, such as a finding or a corpus
#include <cstdlib>
#include <iostream>
#include <span>

#include "target.hpp"

namespace {

/// Why `input` was refused; empty if it was not.
std::string refusal_of(const fuzz::target& target, std::string_view input) {
  try {
    target.run(input);
    return {};
  } catch (const mr::error& refusal) {
    return refusal.what();
  }
}

void check_seeds(std::string_view name, const fuzz::target& target) {
  const fuzz::inputs seeds = target.seeds();
  for (const std::string& seed : seeds) {
    const std::string refusal = refusal_of(target, seed);
    fuzz::require(refusal.empty(), mr::detail::concat(name, " accepts its seeds: ", refusal));
    for (std::size_t size = 0; size < seed.size(); size += 1 + size / 16) {
      refusal_of(target, seed.substr(0, size));
    }
  }
  std::cout << name << ": " << seeds.size() << " seeds" << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) {
    for (const auto& [name, target] : fuzz::targets()) check_seeds(name, target);
    return EXIT_SUCCESS;
  }
  const fuzz::target& target = fuzz::target_named(argv[1]);
  for (const char* path : std::span{argv + 2, argv + argc}) {
    const std::string refusal = refusal_of(target, fuzz::read(path));
    std::cout << path << ": " << (refusal.empty() ? "accepted" : refusal) << std::endl;
  }
}
