// Random reads from RAM on one thread, with every byte used, beside LMDB.
#include <lmdb.h>

#include <cstdio>
#include <millrace/load/order.hpp>
#include <stdexcept>

#include "records/blobs.hpp"
#include "support/measure.hpp"

using namespace bench;

namespace {

constexpr std::size_t turns = 7;

/// LMDB at its best: integer keys appended in order, no locks, and one transaction for all reads.
class lmdb_blobs {
 public:
  lmdb_blobs(const fs::path& path, std::size_t count, std::size_t bytes) {
    check(mdb_env_create(&environment_));
    check(mdb_env_set_mapsize(environment_, std::size_t{4} << 30U));
    check(mdb_env_open(environment_, path.c_str(), MDB_NOSUBDIR | MDB_NOLOCK, 0644));
    check(mdb_txn_begin(environment_, nullptr, 0, &transaction_));
    check(mdb_dbi_open(transaction_, nullptr, MDB_INTEGERKEY, &table_));
    make_blobs(count, bytes, [&](std::size_t number, std::span<const std::byte> blob) {
      MDB_val key{sizeof number, &number};
      MDB_val value{blob.size(), const_cast<std::byte*>(blob.data())};
      check(mdb_put(transaction_, table_, &key, &value, MDB_APPEND));
    });
    check(mdb_txn_commit(transaction_));
    check(mdb_txn_begin(environment_, nullptr, MDB_RDONLY, &transaction_));
  }
  lmdb_blobs(const lmdb_blobs&) = delete;
  lmdb_blobs& operator=(const lmdb_blobs&) = delete;
  ~lmdb_blobs() {
    mdb_txn_abort(transaction_);
    mdb_env_close(environment_);
  }

  [[nodiscard]] std::uint64_t sum(std::span<const std::size_t> order) const {
    std::uint64_t total = 0;
    for (std::size_t number : order) {
      MDB_val key{sizeof number, &number};
      MDB_val value{};
      check(mdb_get(transaction_, table_, &key, &value));
      total += touch({static_cast<const std::byte*>(value.mv_data), value.mv_size});
    }
    return total;
  }

 private:
  static void check(int status) {
    if (status != 0) throw std::runtime_error{mdb_strerror(status)};
  }

  MDB_env* environment_ = nullptr;
  MDB_txn* transaction_ = nullptr;
  MDB_dbi table_ = 0;
};

template <mr::source Source>
std::uint64_t sum_of(const Source& data, std::span<const std::size_t> order, bool announce) {
  constexpr std::size_t batch = 64;
  mr::read_buffer buffer;
  std::uint64_t total = 0;
  for (std::size_t first = 0; first < order.size(); first += batch) {
    const auto indices = order.subspan(first, std::min(batch, order.size() - first));
    if (announce) data.prefetch(indices);
    for (const std::size_t index : indices) total += touch(data.read(index, buffer)[0].bytes());
  }
  return total;
}

void compare(const fs::path& folder, std::size_t count, std::size_t bytes) {
  const std::string name = folder / std::to_string(bytes);
  write_blobs(name + ".mill", count, bytes);
  const lmdb_blobs lmdb{name + ".lmdb", count, bytes};
  const mr::record_reader trusted{name + ".mill", {}, mr::mapped{}, mr::trusted{}};
  const mr::record_reader checked{name + ".mill"};

  const auto shuffle = mr::shuffled::arrange({count});
  std::vector<std::size_t> order(std::min<std::size_t>(count, 500'000));
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = shuffle[i];
  const auto expect = [right = lmdb.sum(order)](std::uint64_t sum) {
    if (sum != right) throw std::runtime_error{"the stores disagree"};
  };
  const auto seconds =
      take_turns({[&] { expect(lmdb.sum(order)); }, [&] { expect(sum_of(trusted, order, true)); },
                  [&] { expect(sum_of(checked, order, true)); },
                  [&] { expect(sum_of(trusted, order, false)); }},
                 turns);
  const double nanoseconds = 1e9 / static_cast<double>(order.size());
  const std::array names{"LMDB", "trusted", "checked", "trusted, no hints"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::printf("%7zu %8zu  %-18s %-24s %s\n", bytes, count, names[i],
                spread(seconds[i] * nanoseconds, 0).c_str(),
                i == 0 ? "" : spread(seconds[0] / seconds[i], 2, "x").c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const fs::path folder = argc > 1 ? argv[1] : ".";
  std::printf("Warm random reads beside %s; median and range of %zu turns\n",
              mdb_version(nullptr, nullptr, nullptr), turns);
  std::printf("%7s %8s  %-18s %-24s %s\n", "bytes", "records", "reader", "ns for each record",
              "speed-up");
  compare(folder, 2'000'000, 100);
  compare(folder, 100'000, 3'000);
  compare(folder, 4'000, 100'000);
}
