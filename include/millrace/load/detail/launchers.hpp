// Reads the environment variables that torchrun, mpirun and srun set for each rank.
#ifndef MILLRACE_LOAD_DETAIL_LAUNCHERS_HPP
#define MILLRACE_LOAD_DETAIL_LAUNCHERS_HPP

#include <cstddef>
#include <cstdlib>
#include <utility>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/load/detail/text_cursor.hpp"

namespace millrace::inline v1::detail {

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
  if (const auto value = parse_number<std::size_t>(text)) return *value;
  fail(errc::invalid_argument, "the environment variable ", variable, " is \"", text,
       "\", which is not a whole number");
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

/// Whether the program was typed at the shell of `srun --pty`, whose other tasks do not run it.
/// Only task 0 has the terminal. A task and its children share the process group SLURM_TASK_PID,
/// but an interactive shell puts each command in a new group.
inline bool typed_at_slurm_shell() {
  return is_set("SLURM_PTY_PORT") && number_in("SLURM_PROCID", 0) == 0 &&
         std::cmp_not_equal(number_in("SLURM_TASK_PID", 0), process_group());
}

/// Slurm's PMI plug-in sets PMI_SIZE too, and only Hydra sets MPI_LOCALNRANKS.
inline bool launched_through_pmi() {
  if (!is_set("PMI_RANK") || !is_set("PMI_SIZE")) return false;
  return is_set("MPI_LOCALNRANKS") ||
         number_in("PMI_SIZE", 0) != number_in("SLURM_STEP_NUM_TASKS", 0) ||
         number_in("PMI_RANK", 0) != number_in("SLURM_PROCID", 0);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_LAUNCHERS_HPP
