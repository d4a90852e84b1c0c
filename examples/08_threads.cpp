// All parallel work goes through an executor. Choose one, or adapt the threads that you have.
#include <omp.h>

#include <cstddef>
#include <iostream>
#include <millrace/copy.hpp>
#include <millrace/core.hpp>
#include <vector>

namespace mr = millrace;

// An executor is a copyable handle with these two members. Millrace's tasks never throw into it.
struct openmp {
  [[nodiscard]] static std::size_t concurrency() {
    return static_cast<std::size_t>(omp_get_max_threads());
  }

  static void parallel_for(std::size_t count, const auto& task) {
#pragma omp parallel for schedule(dynamic)
    for (std::size_t index = 0; index < count; ++index) task(index);
  }
};

static_assert(mr::executor<openmp>);

// Every component takes an executor as a trailing policy, as this copier does.
bool copies_with(const char* name, const mr::executor auto& threads) {
  const std::vector<char> from(50'000'000, 'm');
  std::vector<char> to(from.size());
  mr::copier{{}, threads}.copy(to.data(), from.data(), from.size());
  std::cout << name << ": " << threads.concurrency() << " threads\n";
  return to == from;
}

int main() {
  // Default handles share one pool, sized by the CPU affinity and the cgroup quota.
  const bool right = copies_with("the default pool", mr::thread_pool{}) &&
                     copies_with("a pool of its own", mr::thread_pool{3}) &&
                     copies_with("the calling thread", mr::serial{}) &&
                     copies_with("OpenMP", openmp{});
  return right ? 0 : 1;
}
