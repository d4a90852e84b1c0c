// Many machines: each rank prepares a shard, all open the shards as one dataset, and together
// they load each sample exactly once.
//
//     mpirun -np 2 build/examples/mpi/shards [IMAGES [FOLDER THAT ALL RANKS SHARE]]
#include <mpi.h>

#include <iostream>
#include <millrace/dataset.hpp>
#include <millrace/formats.hpp>
#include <millrace/load.hpp>

namespace mr = millrace;
namespace fs = std::filesystem;

namespace {

fs::path shard_path(const fs::path& folder, std::size_t rank) {
  return folder / ("shard-" + std::to_string(rank) + ".mill");
}

bool run(const fs::path& images, const fs::path& folder) {
  // The same call works under torchrun and srun. Ranks on one machine share its cores.
  const mr::placement me = mr::placement_from_environment();
  const mr::thread_pool threads{me.threads};

  // Every rank lists the whole folder, so that all shards have the same classes.
  const mr::image_folder all{images};
  std::vector<std::size_t> mine;
  for (std::size_t index = me.rank; index < all.size(); index += me.world) mine.push_back(index);
  fs::create_directories(folder);
  mr::prepare(mr::select(all, mine), {.output = shard_path(folder, me.rank)}, mr::content_cache{},
              mr::builtin_decoder{}, threads);
  MPI_Barrier(MPI_COMM_WORLD);

  std::vector<fs::path> shards(me.world);
  for (std::size_t rank = 0; rank < me.world; ++rank) shards[rank] = shard_path(folder, rank);
  const mr::loader loader{mr::open_dataset(shards),
                          mr::pipeline{mr::random_resized_crop{64}, mr::random_flip{}},
                          {.batch_size = 2, .rank = me.rank, .world = me.world},
                          threads};

  std::vector<int> visits(loader.samples());
  for (const auto& batch : loader.epoch(0)) {
    for (std::size_t sample = 0; sample < batch.size() - batch.padding; ++sample) {
      ++visits[static_cast<std::size_t>(batch.indices(sample))];
    }
    // Stands for averaging gradients. It cannot hang, since all ranks get as many batches.
    MPI_Barrier(MPI_COMM_WORLD);
  }

  MPI_Allreduce(MPI_IN_PLACE, visits.data(), static_cast<int>(visits.size()), MPI_INT, MPI_SUM,
                MPI_COMM_WORLD);
  const auto once = static_cast<std::size_t>(std::ranges::count(visits, 1));
  if (me.rank == 0) {
    std::cout << me.world << " ranks, with " << me.threads << " of this machine's cores each, saw "
              << once << " of " << all.size() << " samples exactly once\n";
  }
  return once == all.size();
}

}  // namespace

int main(int argc, char** argv) {
  // The loader has threads of its own, which never call MPI.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    const bool covered =
        run(argc > 1 ? argv[1] : "examples/data", argc > 2 ? argv[2] : "build/shards");
    MPI_Finalize();
    return covered ? 0 : 1;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 1);  // Or the other ranks would wait for this one for ever.
  }
}
