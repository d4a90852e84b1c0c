// The definitions behind saver.hpp.
#ifndef MILLRACE_LOAD_SAVER_IPP
#define MILLRACE_LOAD_SAVER_IPP

#include <filesystem>
#include <memory>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/detail/saved_arrays.hpp"
#include "millrace/load/saver.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE batch_saver::batch_saver(const std::filesystem::path& folder,
                                         const saver_options& options)
    : arrays_{std::make_shared<detail::saved_arrays>(folder, options)} {}

MILLRACE_INLINE void batch_saver::add_storage(detail::batch_storage& more) { arrays_->add(more); }

MILLRACE_INLINE void batch_saver::finish() { arrays_->finish(); }

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_SAVER_IPP
