#include "millrace/load/ranks.hpp"

#include <array>
#include <map>

#include "support/test.hpp"

namespace {

using variables = std::map<std::string, std::string>;

// The placement that a process finds when its environment holds `launcher` and nothing else.
mr::placement placement_under(const variables& launcher) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : launcher) lines.push_back(mr::detail::concat(name, '=', value));
  std::vector<char*> pointers(lines.size() + 1);
  std::transform(lines.begin(), lines.end(), pointers.begin(),
                 [](auto& line) { return line.data(); });
  struct restore {
    char** before;
    ~restore() { environ = before; }
  } const guard{std::exchange(environ, pointers.data())};
  return mr::placement_from_environment();
}

bool is_placed(const variables& launcher, const std::array<std::size_t, 4>& expected) {
  const mr::placement found = placement_under(launcher);
  return std::array{found.rank, found.world, found.local_rank, found.local_world} == expected;
}

}  // namespace

TEST_CASE("ranks are read from srun, Open MPI and torchrun, and the innermost wins") {
  variables launcher{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "11"}};  // A batch script.
  CHECK(is_placed(launcher, {0, 1, 0, 1}));

  launcher = {{"SLURM_PROCID", "9"},
              {"SLURM_STEP_NUM_TASKS", "11"},
              {"SLURM_LOCALID", "1"},
              {"SLURM_NODEID", "2"},
              {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"}};
  CHECK(is_placed(launcher, {9, 11, 1, 3}));
  launcher["SLURM_NODEID"] = std::to_string(1);
  CHECK(is_placed(launcher, {9, 11, 1, 4}));

  launcher.insert({{"OMPI_COMM_WORLD_RANK", "5"},
                   {"OMPI_COMM_WORLD_SIZE", "6"},
                   {"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
                   {"OMPI_COMM_WORLD_LOCAL_SIZE", "3"}});
  CHECK(is_placed(launcher, {5, 6, 2, 3}));

  launcher.insert(
      {{"RANK", "12"}, {"WORLD_SIZE", "16"}, {"LOCAL_RANK", "4"}, {"LOCAL_WORLD_SIZE", "8"}});
  CHECK(is_placed(launcher, {12, 16, 4, 8}));
}

TEST_CASE("MPICH's ranks win over those of the Slurm step that runs its proxies") {
  CHECK(is_placed({{"PMI_RANK", "5"},
                   {"PMI_SIZE", "8"},
                   {"MPI_LOCALRANKID", "1"},
                   {"MPI_LOCALNRANKS", "4"},
                   {"SLURM_PROCID", "1"},
                   {"SLURM_STEP_NUM_TASKS", "2"}},
                  {5, 8, 1, 4}));
  CHECK(is_placed({{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}}, {2, 3, 0, 1}));
}

TEST_CASE("a program typed at the shell of srun --pty is alone, and one that srun runs is not") {
  variables launcher{{"SLURM_PROCID", "0"},
                     {"SLURM_STEP_NUM_TASKS", "4"},
                     {"SLURM_STEP_TASKS_PER_NODE", "4"},
                     {"SLURM_PTY_PORT", "4000"},
                     {"SLURM_TASK_PID", std::to_string(::getpgrp() + 1)}};
  CHECK(is_placed(launcher, {0, 1, 0, 1}));
  launcher.insert({{"PMI_RANK", "0"}, {"PMI_SIZE", "4"}});  // As with --mpi=pmi2.
  CHECK(is_placed(launcher, {0, 1, 0, 1}));
  launcher["SLURM_TASK_PID"] = std::to_string(::getpgrp());
  CHECK(is_placed(launcher, {0, 4, 0, 4}));
}

TEST_CASE("local ranks share the cores, and each gets at least one") {
  const auto threads_among = [](const char* ranks) {
    return placement_under({{"RANK", "0"}, {"WORLD_SIZE", "9999"}, {"LOCAL_WORLD_SIZE", ranks}})
        .threads;
  };
  CHECK(placement_under({}).threads == mr::available_cores());
  CHECK(threads_among("1") == mr::available_cores());
  CHECK(threads_among("2") == std::max<std::size_t>(mr::available_cores() / 2, 1));
  CHECK(threads_among("9999") == 1);
}

TEST_CASE("a launcher's variable that makes no sense is named") {
  const auto invalid = mr::errc::invalid_argument;
  test::check_error(invalid, {"WORLD_SIZE", "-2"}, [] {
    placement_under({{"RANK", "0"}, {"WORLD_SIZE", "-2"}});
  });
  test::check_error(invalid, {"rank 2", "world of 2"}, [] {
    placement_under({{"RANK", "2"}, {"WORLD_SIZE", "2"}});
  });
  test::check_error(invalid, {"SLURM_STEP_TASKS_PER_NODE", "2(x"}, [] {
    placement_under({{"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_STEP_TASKS_PER_NODE", "2(x"}});
  });
}
