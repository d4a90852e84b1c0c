// Several datasets as one.
#ifndef MILLRACE_RECORD_CONCATENATED_HPP
#define MILLRACE_RECORD_CONCATENATED_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/record/source.hpp"
#include "millrace/record/verify.hpp"

namespace millrace::inline v1 {
namespace detail {

/// In the metadata: the index of padding in a dataset's masks.
inline constexpr const char* mask_fill_key = "millrace.mask_fill";
/// In the metadata, with the value "1", if the points are pixel indices.
inline constexpr const char* points_are_indices_key = "millrace.points_are_indices";
/// In the metadata: the source's id of each class, unless they count from 0. Joined parts whose
/// ids differ have `mixed_class_ids`.
inline constexpr const char* class_ids_key = "millrace.class_ids";
inline constexpr const char* mixed_class_ids = "mixed";

/// Leaves in `joined` the metadata on which `other` agrees.
void keep_common_metadata(schema& joined, const schema& other);

/// How the fields, classes or targets of `other` differ from those of `first`; empty if none do.
std::string difference(const schema& first, const schema& other);

/// The last field of a dataset that `prepare` resized. Parts may differ in having it.
field placement_field();

/// `record`, of a part that lacks that field, with the zeros that stand for no placement.
record_view with_no_placement(const record_view& record, const schema& described,
                              read_buffer& buffer);

}  // namespace detail

/// The records of each part in turn. Parts whose fields or classes differ are `errc::mismatch`.
/// Its metadata is that on which all parts agree. Copies share the parts.
template <source Source>
class concatenated {
 public:
  explicit concatenated(std::vector<Source> parts)
      : whole_{std::make_shared<const whole>(std::move(parts))} {}

  [[nodiscard]] std::span<const Source> parts() const noexcept { return whole_->parts; }
  [[nodiscard]] std::size_t size() const noexcept { return whole_->starts.back(); }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return whole_->described; }

  /// That of its part if it has only one.
  [[nodiscard]] digest identity() const {
    return combine([](const Source& part) { return part.identity(); });
  }

  [[nodiscard]] digest fingerprint() const {
    return combine([](const Source& part) { return detail::fingerprint(part); });
  }

  [[nodiscard]] std::uint64_t stored_bytes() const {
    std::uint64_t total = 0;
    for (const Source& part : parts()) total += detail::stored_bytes(part);
    return total;
  }

  [[nodiscard]] bool is_remote() const {
    return std::any_of(parts().begin(), parts().end(), detail::is_remote<Source>);
  }

  [[nodiscard]] std::size_t nesting() const {
    std::size_t deepest = 0;
    for (const Source& part : parts()) deepest = std::max(deepest, detail::nesting(part));
    return deepest;
  }

  [[nodiscard]] std::vector<std::string> inputs() const {
    std::vector<std::string> all;
    for (const Source& part : parts()) all = detail::joined(std::move(all), detail::inputs(part));
    return all;
  }

  [[nodiscard]] std::string record_name(std::size_t index) const {
    const std::size_t part = part_of(index);
    return detail::record_name(parts()[part], index - start_of(part));
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    const std::size_t part = part_of(index);
    const record_view record = parts()[part].read(index - start_of(part), buffer);
    if (record.size() == schema().fields.size()) return record;
    return detail::with_no_placement(record, schema(), buffer);
  }

  void prefetch(std::span<const std::size_t> indices) const {
    for_each_run(indices, [](const Source& part, std::span<const std::size_t> within) {
      millrace::prefetch(part, within);
    });
  }

  /// Asks only the parts that hold those records, so sort them to ask each part once.
  void check_unchanged(std::span<const std::size_t> indices) const {
    for_each_run(indices, [](const Source& part, std::span<const std::size_t> within) {
      detail::check_unchanged(part, within);
    });
  }

  [[nodiscard]] verification verify(const verify_options& options,
                                    detail::executor_ref threads) const {
    verification all;
    for (std::size_t part = 0; part < parts().size(); ++part) {
      const auto report = [&](const progress& step) {
        if (options.progress) options.progress({step.stage, start_of(part) + step.done, size()});
      };
      const verification found = millrace::verify(parts()[part], {report, options.stop}, threads);
      for (const std::size_t index : found.damaged) all.damaged.push_back(start_of(part) + index);
      if (all.ok()) all.problem = found.problem;
    }
    return all;
  }

 private:
  struct whole {
    explicit whole(std::vector<Source> given) : parts{std::move(given)} {
      if (parts.empty()) detail::fail(errc::invalid_argument, "a dataset needs at least one part");
      described = parts.front().schema();
      for (const Source& part : parts) join(part);
    }

    void join(const Source& part) {
      const millrace::schema& other = part.schema();
      if (const std::string cause = detail::difference(described, other); !cause.empty()) {
        detail::fail(errc::mismatch,
                     detail::source_name(part, detail::concat("part ", starts.size())),
                     " cannot be in one dataset with ",
                     detail::source_name(parts.front(), "part 1"), ": ", cause);
      }
      if (other.fields.size() > described.fields.size()) described.fields = other.fields;
      detail::keep_common_metadata(described, other);
      starts.push_back(starts.back() + part.size());
    }

    std::vector<Source> parts;
    std::vector<std::size_t> starts{0};  // Each part's first index, and then the size.
    millrace::schema described;
  };

  /// Calls `visit(part, indices within it)` for each run of `indices` that one part holds.
  template <class Visit>
  void for_each_run(std::span<const std::size_t> indices, const Visit& visit) const {
    detail::thread_scratch<concatenated> scratch;
    auto* const within = scratch.template reserve<std::size_t>(indices.size());
    for (auto next = indices.begin(); next != indices.end();) {
      if (*next >= size()) {
        ++next;
        continue;
      }
      const std::size_t part = part_of(*next);
      std::size_t count = 0;
      while (next != indices.end() && *next >= start_of(part) && *next < start_of(part + 1)) {
        within[count++] = *next++ - start_of(part);
      }
      visit(parts()[part], {within, count});
    }
  }

  [[nodiscard]] digest combine(detail::function_ref<digest(const Source&)> digest_of) const {
    if (parts().size() == 1) return digest_of(parts().front());
    hasher sum;
    sum.update(detail::bytes_of_text("concatenated"));
    for (const Source& part : parts()) sum.update(detail::bytes_of_value(digest_of(part)));
    return sum.result();
  }

  [[nodiscard]] std::size_t start_of(std::size_t part) const { return whole_->starts[part]; }

  [[nodiscard]] std::size_t part_of(std::size_t index) const {
    detail::check_index(index, size(), "the dataset");
    const auto& starts = whole_->starts;
    return static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), index) -
                                    starts.begin()) -
           1;
  }

  std::shared_ptr<const whole> whole_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_CONCATENATED_HPP
