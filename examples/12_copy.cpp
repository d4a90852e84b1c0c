// Copy: move large tensors at the speed of the memory, and see what the time is really spent on.
#include <chrono>
#include <cstring>
#include <iostream>
#include <memory>
#include <millrace/copy.hpp>
#include <vector>

namespace mr = millrace;

void timed(const char* what, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  std::cout << what << ": " << taken.count() << " ms\n";
}

int main() {
  auto rows = mr::tensor<float, 2>::from_shape({20'000, 1'000});  // 80 MB
  const std::size_t bytes = rows.size() * sizeof(float);
  mr::fill(rows, 1.0F);
  rows(7, 0) = 7;

  // New memory costs a page fault for every 4 KiB, which is more than the copy itself.
  // A clone asks for huge pages.
  const auto plain = std::make_unique_for_overwrite<float[]>(rows.size());
  mr::tensor<float, 2> twin;
  timed("memcpy into new memory", [&] { std::memcpy(plain.get(), rows.data(), bytes); });
  timed("clone", [&] { twin = mr::clone(rows); });

  // Memory that has been used before is limited by the bus. `copy` takes pointers or tensors, and
  // chooses its threads and stores by the size.
  timed("memcpy again", [&] { std::memcpy(plain.get(), rows.data(), bytes); });
  timed("copy", [&] { mr::copy(plain.get(), rows.data(), bytes); });

  // A copier fixes those choices. This one uses one thread and leaves the caches alone.
  const mr::copier discreet{{}, mr::streaming{}, mr::serial{}};
  timed("streaming copy on one thread", [&] { mr::copy(twin, rows, discreet); });

  // Gathering rows by index is how a batch is drawn from a table.
  const auto batch = mr::gather(twin, std::vector<std::size_t>{7, 0, 7});
  std::cout << "first column of the batch: " << batch(0, 0) << ' ' << batch(1, 0) << ' '
            << batch(2, 0) << '\n';
  return batch(2, 0) == plain[7'000] ? 0 : 1;
}
