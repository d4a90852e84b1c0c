// A user's program, for each of the ways in.
#include "job.hpp"

int main() { run_job(); }
