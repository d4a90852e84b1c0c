// Where this process stands among those of a job, as its launcher tells it.
#ifndef MILLRACE_LOAD_RANKS_HPP
#define MILLRACE_LOAD_RANKS_HPP

#include <cstddef>

namespace millrace::inline v1 {

/// One process of a job.
struct placement {
  std::size_t rank = 0;
  std::size_t world = 1;
  std::size_t local_rank = 0;   ///< Among the ranks on this machine.
  std::size_t local_world = 1;  ///< The ranks on this machine.
  std::size_t threads = 1;      ///< This rank's share of the machine's cores.
};

/// Reads the environment of torchrun, Open MPI, MPICH or Slurm's srun, in that order, since each
/// may run inside a later one. With none of them, the process is alone and has all available cores.
placement placement_from_environment();

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_RANKS_HPP
