// The default Storage: the file is mapped, and reading copies nothing.
#ifndef MILLRACE_RECORD_MAPPED_HPP
#define MILLRACE_RECORD_MAPPED_HPP

#include <filesystem>

#include "millrace/record/detail/mapped_file.hpp"

namespace millrace::inline v1 {

/// Maps the file: the fastest Storage for data that fits in RAM. If another program truncates the
/// file, or its disk fails, touching the lost bytes raises SIGBUS; `streamed` throws instead.
struct mapped {
  [[nodiscard]] static detail::mapped_file open(const std::filesystem::path& path) {
    return detail::mapped_file{path};
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_MAPPED_HPP
