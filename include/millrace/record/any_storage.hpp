// A Storage whose type is chosen at run time.
#ifndef MILLRACE_RECORD_ANY_STORAGE_HPP
#define MILLRACE_RECORD_ANY_STORAGE_HPP

#include <concepts>
#include <filesystem>
#include <functional>
#include <utility>

#include "millrace/record/detail/any_file.hpp"
#include "millrace/record/mapped.hpp"
#include "millrace/record/storage.hpp"

namespace millrace::inline v1 {

/// Holds any Storage, by default `mapped`, at the price of one indirect call for each read.
class any_storage {
 public:
  any_storage() : any_storage{mapped{}} {}

  template <class Storage>
    requires(!std::same_as<Storage, any_storage> && storage<Storage>)
  any_storage(Storage policy)
      : open_{[held = std::move(policy)](const std::filesystem::path& path) {
          return detail::any_file{held.open(path)};
        }} {}

  [[nodiscard]] detail::any_file open(const std::filesystem::path& path) const {
    return open_(path);
  }

 private:
  std::function<detail::any_file(const std::filesystem::path&)> open_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_ANY_STORAGE_HPP
