// Some of a dataset's records, as a dataset.
#ifndef MILLRACE_RECORD_SUBSET_HPP
#define MILLRACE_RECORD_SUBSET_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/hash.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1 {

/// A view that keeps its source alive: record `i` is the source's record `indices[i]`. Indices may
/// repeat, and come in any order; ascending ones keep reads large. Copies share both.
template <source Source>
class subset {
 public:
  subset(Source data, std::vector<std::size_t> indices)
      : view_{std::make_shared<const view>(view{std::move(data), std::move(indices)})} {
    for (const std::size_t index : view_->indices) {
      detail::check_index(index, base().size(), "the source of the subset");
    }
  }

  [[nodiscard]] const Source& base() const noexcept { return view_->data; }
  [[nodiscard]] std::span<const std::size_t> indices() const noexcept { return view_->indices; }
  [[nodiscard]] std::size_t size() const noexcept { return indices().size(); }
  [[nodiscard]] const millrace::schema& schema() const { return base().schema(); }
  [[nodiscard]] digest identity() const { return with_indices(base().identity()); }
  [[nodiscard]] digest fingerprint() const { return with_indices(detail::fingerprint(base())); }
  [[nodiscard]] bool is_remote() const { return detail::is_remote(base()); }
  [[nodiscard]] std::size_t nesting() const { return detail::nesting(base()); }
  [[nodiscard]] std::vector<std::string> inputs() const { return detail::inputs(base()); }

  /// As if all records were of one size.
  [[nodiscard]] std::uint64_t stored_bytes() const {
    return size() == 0 ? 0 : detail::stored_bytes(base()) / base().size() * size();
  }

  [[nodiscard]] std::string record_name(std::size_t index) const {
    return detail::record_name(base(), in_base(index));
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    return base().read(in_base(index), buffer);
  }

  void prefetch(std::span<const std::size_t> wanted) const {
    detail::thread_scratch<subset> scratch;
    millrace::prefetch(base(), in_base(wanted, scratch));
  }

  void check_unchanged(std::span<const std::size_t> wanted) const {
    detail::thread_scratch<subset> scratch;
    detail::check_unchanged(base(), in_base(wanted, scratch));
  }

 private:
  struct view {
    Source data;
    std::vector<std::size_t> indices;
  };

  [[nodiscard]] digest with_indices(const digest& of_base) const noexcept {
    return hasher{}
        .update(detail::bytes_of_text("subset"))
        .update(detail::bytes_of_value(of_base))
        .update(std::as_bytes(indices()))
        .result();
  }

  [[nodiscard]] std::size_t in_base(std::size_t index) const {
    detail::check_index(index, size(), "the subset");
    return indices()[index];
  }

  /// Leaves out those that are out of range.
  [[nodiscard]] std::span<const std::size_t> in_base(std::span<const std::size_t> wanted,
                                                     detail::scratch_buffer& scratch) const {
    auto* const translated = scratch.reserve<std::size_t>(wanted.size());
    std::size_t count = 0;
    for (const std::size_t index : wanted) {
      if (index < size()) translated[count++] = indices()[index];
    }
    return {translated, count};
  }

  std::shared_ptr<const view> view_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_SUBSET_HPP
