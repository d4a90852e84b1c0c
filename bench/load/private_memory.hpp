// The memory that this process alone holds.
#ifndef MILLRACE_BENCH_LOAD_PRIVATE_MEMORY_HPP
#define MILLRACE_BENCH_LOAD_PRIVATE_MEMORY_HPP

#include <fstream>
#include <string>

namespace bench {

inline double private_mebibytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "RssAnon:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

}  // namespace bench

#endif  // MILLRACE_BENCH_LOAD_PRIVATE_MEMORY_HPP
