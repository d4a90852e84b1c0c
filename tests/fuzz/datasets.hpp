// What must hold for a dataset of any format.
#ifndef MILLRACE_TESTS_FUZZ_DATASETS_HPP
#define MILLRACE_TESTS_FUZZ_DATASETS_HPP

#include <optional>

#include "millrace/formats.hpp"
#include "target.hpp"

namespace fuzz {

/// Reads every record under two Storages. They must agree, and each value must fit its field.
void check_dataset(const fs::path& path, const std::optional<mr::any_cache>& cache = {});

/// A gzip file of one stored block, whose header has every optional part.
std::string gzipped(const std::string& plain);

/// Each makes files from an input of its target, and returns the one to open.
fs::path write_beton(std::string_view input);
fs::path write_recordio(std::string_view input);
fs::path write_tar(std::string_view input);

}  // namespace fuzz

#endif  // MILLRACE_TESTS_FUZZ_DATASETS_HPP
