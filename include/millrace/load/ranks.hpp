// Where this process stands among those of a job, as its launcher tells it.
#ifndef MILLRACE_LOAD_RANKS_HPP
#define MILLRACE_LOAD_RANKS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "millrace/core/error.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/load/text_cursor.hpp"

namespace millrace::inline v1 {

/// One process of a job.
struct placement {
  std::size_t rank = 0;
  std::size_t world = 1;
  std::size_t local_rank = 0;   ///< Among the ranks on this machine.
  std::size_t local_world = 1;  ///< The ranks on this machine.
  std::size_t threads = 1;      ///< This rank's share of the machine's cores.
};

namespace detail {

inline void check_rank(std::size_t rank, std::size_t world) {
  if (world == 0) fail(errc::invalid_argument, "the world size must be at least 1");
  if (rank >= world) {
    fail(errc::invalid_argument, "rank ", rank, " is outside a world of ", world,
         ": ranks run from 0 to ", world - 1);
  }
}

inline bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

inline std::size_t number_in(const char* variable, std::size_t if_unset) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return if_unset;
  text_cursor cursor{text};
  const std::size_t value = cursor.number();
  if (!cursor.finished()) {
    fail(errc::invalid_argument, "the environment variable ", variable, " is \"", text,
         "\", which is not a whole number");
  }
  return value;
}

/// The tasks on this node, from a list such as "4(x2),3": two nodes with four, and one with three.
inline std::size_t slurm_local_tasks() {
  const char* text = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  if (text == nullptr) return 1;
  text_cursor cursor{text};
  for (std::size_t node = number_in("SLURM_NODEID", 0); cursor.matched(); cursor.expect(",")) {
    const std::size_t tasks = cursor.number();
    std::size_t nodes = 1;
    if (cursor.accept("(x")) {
      nodes = cursor.number();
      cursor.expect(")");
    }
    if (cursor.matched() && node < nodes) return tasks;
    node -= nodes;
  }
  fail(errc::invalid_argument, "the environment variable SLURM_STEP_TASKS_PER_NODE is \"", text,
       "\", which does not list this node");
}

}  // namespace detail

/// Reads the environment of torchrun, Open MPI or Slurm's srun, in that order, since each may run
/// inside the next. With none of them, the process is alone and has all available cores.
inline placement placement_from_environment() {
  using detail::is_set;
  using detail::number_in;
  placement found;
  std::size_t shared_cores = available_cores();
  if (is_set("RANK") && is_set("WORLD_SIZE")) {
    found = {number_in("RANK", 0), number_in("WORLD_SIZE", 1), number_in("LOCAL_RANK", 0),
             number_in("LOCAL_WORLD_SIZE", 1)};
  } else if (is_set("OMPI_COMM_WORLD_SIZE")) {
    found = {number_in("OMPI_COMM_WORLD_RANK", 0), number_in("OMPI_COMM_WORLD_SIZE", 1),
             number_in("OMPI_COMM_WORLD_LOCAL_RANK", 0),
             number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 1)};
    // mpirun binds each rank to some cores, so a rank's own affinity is no longer the whole.
    shared_cores =
        std::min<std::size_t>(std::thread::hardware_concurrency(), detail::cgroup_cores());
  } else if (is_set("SLURM_STEP_NUM_TASKS")) {  // Not SLURM_NTASKS, which a lone batch script has.
    found = {number_in("SLURM_PROCID", 0), number_in("SLURM_STEP_NUM_TASKS", 1),
             number_in("SLURM_LOCALID", 0), detail::slurm_local_tasks()};
    shared_cores = number_in("SLURM_CPUS_ON_NODE", shared_cores);
  }
  detail::check_rank(found.rank, found.world);
  found.local_world = std::max(found.local_world, found.local_rank + 1);
  found.threads = std::clamp<std::size_t>(
      shared_cores / std::max<std::size_t>(found.local_world, 1), 1, available_cores());
  return found;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_RANKS_HPP
