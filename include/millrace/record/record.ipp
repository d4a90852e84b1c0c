// The definitions behind record.hpp.
#ifndef MILLRACE_RECORD_RECORD_IPP
#define MILLRACE_RECORD_RECORD_IPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/detail/wide_hash.hpp"
#include "millrace/core/os/mapping.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/detail/column_names.hpp"
#include "millrace/record/detail/file_watch.hpp"
#include "millrace/record/detail/mill/layout_reader.hpp"
#include "millrace/record/detail/mill/output.hpp"
#include "millrace/record/detail/read_ahead.hpp"
#include "millrace/record/detail/stream/cache.hpp"
#include "millrace/record/mapped.hpp"
#include "millrace/record/residency.hpp"
#include "millrace/record/streamed.hpp"
#include "millrace/record/verify.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE field placement_field() { return field::array<double>("millrace.placement", {8}); }

MILLRACE_INLINE record_view with_no_placement(const record_view& record, const schema& described,
                                              read_buffer& buffer) {
  static constexpr std::array<double, 8> zeros{};
  const std::size_t count = record.size() + 1;
  auto* const values =
      reinterpret_cast<field_value*>(buffer.allocate(count * sizeof(field_value)).data());
  std::construct_at(std::uninitialized_copy(record.values().begin(), record.values().end(), values),
                    field_value::array(zeros));
  return {described, {values, count}};
}

MILLRACE_INLINE void keep_common_metadata(schema& joined, const schema& other) {
  const bool has_ids =
      joined.metadata.contains(class_ids_key) || other.metadata.contains(class_ids_key);
  std::erase_if(joined.metadata, [&](const auto& item) {
    const auto match = other.metadata.find(item.first);
    return match == other.metadata.end() || match->second != item.second;
  });
  if (has_ids) joined.metadata.emplace(class_ids_key, mixed_class_ids);
}

MILLRACE_INLINE std::string difference(const schema& first, const schema& other) {
  const auto shared_end = [](const std::vector<field>& fields) {
    return fields.end() - (!fields.empty() && fields.back() == placement_field() ? 1 : 0);
  };
  if (!std::equal(first.fields.begin(), shared_end(first.fields), other.fields.begin(),
                  shared_end(other.fields))) {
    return concat("its fields are ", other.summary(), ", not ", first.summary());
  }
  const auto fill = first.metadata.find(mask_fill_key);
  const auto other_fill = other.metadata.find(mask_fill_key);
  if (fill != first.metadata.end() && other_fill != other.metadata.end() && *fill != *other_fill) {
    return concat("its masks are padded with ", other_fill->second, ", not ", fill->second,
                  "; pack both with one `mask_fill`");
  }
  if (first.metadata.contains(points_are_indices_key) !=
      other.metadata.contains(points_are_indices_key)) {
    return "the points of only one were torchvision's KeyPoints, which flip differently; give both "
           "their points in one form";
  }
  const auto roles_of = [](const schema& described) {
    auto roles = described.metadata;
    std::erase_if(roles, [](const auto& entry) {
      return entry.first != mask_field_key && !entry.first.starts_with(still_key_prefix) &&
             !entry.first.starts_with(raster_key_prefix);
    });
    return roles;
  };
  if (roles_of(first) != roles_of(other)) {
    return "other fields of it follow the image; pack both with one `mask_field`, `rasters` and "
           "`still`";
  }
  if (other.classes == first.classes) return {};
  constexpr const char* cure = "; pack both with one list of classes";
  const auto [wanted, found] = std::mismatch(first.classes.begin(), first.classes.end(),
                                             other.classes.begin(), other.classes.end());
  if (wanted == first.classes.end() || found == other.classes.end()) {
    return concat("it has ", other.classes.size(), " classes, not ", first.classes.size(), cure);
  }
  return concat("its class ", found - other.classes.begin(), " is \"", *found, "\", not \"",
                *wanted, "\"", cure);
}

[[gnu::cold]] MILLRACE_INLINE std::string flaw_in(const std::vector<field>& fields) {
  if (fields.empty()) return "there are no fields";
  std::set<std::string_view> names;
  for (const field& each : fields) {
    const auto flaw = [&](const auto&... words) {
      return concat("field \"", each.name, "\" ", words...);
    };
    if (each.name.empty()) return "a field has no name";
    if (!names.insert(each.name).second) return flaw("appears twice");
    if (to_string(each.kind) == "unknown") return flaw("is of no known kind");
    if (size_of(each.element) == 0) return flaw("has no known element type");
    if (each.shape.size() > max_array_rank) {
      return flaw("has ", each.shape.size(), " dimensions; the most is ", max_array_rank);
    }
    const bool describes_array = !each.shape.empty() || each.element != element_type::uint8;
    if (each.kind != field_kind::array && describes_array) {
      return flaw("has a shape or an element type, but is no array");
    }
  }
  return {};
}

MILLRACE_INLINE file_watch::file_watch(const std::filesystem::path& path) {
  if (const std::optional<file_stamp> stamp = stamp_of(path)) {
    path_ = std::filesystem::absolute(path);
    file_ = {stamp->device, stamp->inode};
    contents_ = {stamp->size, static_cast<std::uint64_t>(stamp->modified)};
  }
}

MILLRACE_INLINE void file_watch::check() const {
  const std::optional<file_stamp> now = stamp_of(path_);
  if (!now || file_ != std::array{now->device, now->inode}) return;
  if (contents_ != std::array{now->size, static_cast<std::uint64_t>(now->modified)}) {
    fail(errc::mismatch, path_.native(),
         " was written to while it was being read; to replace a file that is in use, ",
         "rename the new one over it (mv, not cp)");
  }
}

MILLRACE_INLINE mapped_file::mapped_file(const std::filesystem::path& path)
    : path_{path},
      mapping_{std::make_shared<const mapping>(file{path})},
      bytes_{mapping_->bytes()} {}

MILLRACE_INLINE void mapped_file::prefetch(std::uint64_t offset,
                                           std::size_t length) const noexcept {
  if (!lies_within(offset, length, size())) return;
  const auto bytes = bytes_.subspan(offset, length);
  if (advice_pays(length)) advise_needed(bytes);
  if (length != 0) call_into_cache(bytes.first(std::min(length, lead_bytes)));
}

MILLRACE_INLINE streamed_file::streamed_file(const std::filesystem::path& path,
                                             std::shared_ptr<stream_cache> cache)
    : file_{std::make_shared<const file>(path)},
      size_{file_->size()},
      cache_{std::move(cache)},
      id_{cache_->new_file_id()} {}

MILLRACE_INLINE std::span<const std::byte> streamed_file::read(std::uint64_t offset,
                                                               std::size_t length,
                                                               read_buffer& buffer) const {
  check_range(offset, length, size_, file_->path());
  const std::span<std::byte> into = buffer.allocate(length);
  cache_->read(*file_, id_, offset, into);
  return into;
}

MILLRACE_INLINE void streamed_file::prefetch(std::uint64_t offset, std::size_t length) const {
  if (lies_within(offset, length, size_)) cache_->announce(*file_, id_, offset, length);
}

MILLRACE_INLINE verification find_damage(std::size_t count,
                                         function_ref<void(std::span<const std::size_t>)> announce,
                                         function_ref<void(std::size_t, read_buffer&)> read,
                                         const verify_options& options, executor_ref threads) {
  constexpr std::size_t run = 256;  // Enough for large reads, and for the lock not to matter.
  const std::size_t runs = ceil_div(count, run);
  std::vector<read_buffer> buffers(worker_count(threads, runs));
  verification found;
  std::size_t first_damaged = count;
  std::size_t done = 0;
  std::mutex mutex;
  for_each_index(threads, runs, [&](std::size_t number, std::size_t worker) {
    std::array<std::size_t, run> all{};
    std::iota(all.begin(), all.end(), number * run);
    const auto indices = std::span{all}.first(std::min(run, count - all.front()));
    announce(indices);
    for (const std::size_t index : indices) {
      throw_if_stopped(options.stop, "verifying");
      try {
        read(index, buffers[worker]);
      } catch (const error& failure) {
        if (failure.code() != errc::corrupt) throw;
        const std::scoped_lock lock{mutex};
        found.damaged.push_back(index);
        if (index < first_damaged) found.problem = failure.what();
        first_damaged = std::min(first_damaged, index);
      }
    }
    const std::scoped_lock lock{mutex};
    done += indices.size();
    if (options.progress) options.progress({"verifying", done, count});
  });
  std::sort(found.damaged.begin(), found.damaged.end());
  return found;
}

namespace mill {

MILLRACE_INLINE layout layout::of(std::filesystem::path path, std::uint64_t size, byte_reader read,
                                  std::size_t max_schema_bytes) {
  return layout_reader{std::move(path), size, read, max_schema_bytes};
}

MILLRACE_INLINE void layout::check_other_sections(byte_reader read) const {
  constexpr std::size_t step = std::size_t{1} << 20U;
  std::vector<section> others = optional_sections;
  others.push_back(sections[index]);
  for (const section& part : others) {
    hasher sum;
    for (std::uint64_t done = 0; done < part.size; done += step) {
      sum.update(read(part.offset + done, std::min(step, part.size - done)));
    }
    check_sum(*this, part, sum.result());
  }
}

MILLRACE_INLINE bool matches_checksum(std::uint64_t number, const index_entry& entry,
                                      std::span<const std::byte> bytes) noexcept {
  return record_checksum(number, entry, wide_hash(bytes)) == entry.checksum;
}

}  // namespace mill

}  // namespace detail

MILLRACE_INLINE field_value field_value::array(element_type element,
                                               std::span<const std::size_t> shape,
                                               std::span<const std::byte> contents) {
  if (shape.size() > max_array_rank) {
    detail::fail(errc::limit_exceeded, "an array has ", shape.size(), " dimensions; the most is ",
                 max_array_rank);
  }
  field_value result{contents};
  result.kind_ = field_kind::array;
  result.element_ = element;
  result.rank_ = static_cast<std::uint8_t>(shape.size());
  std::size_t needed = size_of(element);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    result.shape_[axis] = shape[axis];
    needed = detail::checked_product({needed, shape[axis]}, "an array");
  }
  if (needed != contents.size()) {
    detail::fail(errc::mismatch, "an array of ", result.type_name(), " takes ", needed,
                 " bytes, not ", contents.size());
  }
  return result;
}

MILLRACE_INLINE std::string field_value::type_name() const {
  return field{{}, kind_, element_, {shape().begin(), shape().end()}}.type_name();
}

MILLRACE_INLINE bool operator==(const field_value& a, const field_value& b) noexcept {
  return a.kind_ == b.kind_ && a.element_ == b.element_ && a.encoding_ == b.encoding_ &&
         a.number_ == b.number_ &&
         std::equal(a.shape().begin(), a.shape().end(), b.shape().begin(), b.shape().end()) &&
         std::equal(a.bytes_.begin(), a.bytes_.end(), b.bytes_.begin(), b.bytes_.end());
}

MILLRACE_INLINE void field_value::refuse(std::string_view wanted) const {
  detail::fail(errc::mismatch, "a value of type ", type_name(), " cannot be read as ", wanted);
}

[[gnu::cold]] MILLRACE_INLINE std::string field::type_name() const {
  if (kind != field_kind::array) return std::string{to_string(kind)};
  std::string extents;
  for (const std::size_t extent : shape) {
    if (!extents.empty()) extents += ", ";
    extents += extent == varying ? "?" : std::to_string(extent);
  }
  return detail::concat(to_string(element), "[", extents, "]");
}

MILLRACE_INLINE std::size_t schema::index_of(std::string_view name) const {
  if (const auto position = find(name)) return *position;
  detail::fail(errc::not_found, "there is no field \"", name, "\"; the fields are ", summary());
}

MILLRACE_INLINE std::string schema::summary() const {
  std::string text;
  for (const field& each : fields) {
    text += detail::concat(text.empty() ? "" : ", ", each.name, ": ", each.type_name());
  }
  return detail::concat("(", text, ")");
}

MILLRACE_INLINE streamed::streamed(std::size_t budget)
    : cache_{std::make_shared<detail::stream_cache>(budget)} {}

MILLRACE_INLINE std::size_t streamed::budget() const noexcept { return cache_->budget(); }

MILLRACE_INLINE residency residency_of(const std::filesystem::path& path) {
  const detail::file opened{path};
  return {detail::resident_bytes(opened), opened.size()};
}

MILLRACE_INLINE residency warm(const std::filesystem::path& path, const warm_options& options) {
  constexpr std::size_t step = std::size_t{4} << 20U;
  const detail::file opened{path};
  const std::uint64_t size = opened.size();
  detail::scratch_buffer block;
  for (std::uint64_t done = 0; done < size;) {
    detail::throw_if_stopped(options.stop, "warming");
    const std::size_t count = std::min(step, size - done);
    opened.read(done, {block.reserve(count), count});
    done += count;
    if (options.progress) options.progress({"warming", done, size});
  }
  return residency_of(path);
}

MILLRACE_INLINE residency evict(const std::filesystem::path& path) {
  detail::drop_pages(detail::file{path});
  return residency_of(path);
}

MILLRACE_INLINE record_writer::record_writer(std::filesystem::path path, millrace::schema described,
                                             const reader_options& limits)
    : path_{std::move(path)}, schema_{std::move(described)}, limits_{limits} {
  if (const std::string flaw = detail::flaw_in(schema_.fields); !flaw.empty()) {
    detail::fail(errc::invalid_argument, "cannot write ", path_.native(), ": ", flaw);
  }
  detail::mill::check_schema_size(schema_, limits_.max_schema_bytes);
  output_ = std::make_unique<detail::mill::output>(path_, schema_.fields);
}

MILLRACE_INLINE record_writer::record_writer(record_writer&&) noexcept = default;
MILLRACE_INLINE record_writer& record_writer::operator=(record_writer&&) noexcept = default;
MILLRACE_INLINE record_writer::~record_writer() = default;

MILLRACE_INLINE void record_writer::add(std::span<const field_value> values) {
  check_open();
  check_fit(values);
  auto output = std::move(output_);  // An exception now discards the half-written file.
  output->add(schema_.fields, values);
  output_ = std::move(output);
  ++size_;
}

MILLRACE_INLINE void record_writer::set_classes(std::vector<std::string> names) {
  check_open();
  millrace::schema named{.classes = std::move(names)};
  detail::mill::check_schema_size(named, limits_.max_schema_bytes);
  schema_.classes = std::move(named.classes);
}

MILLRACE_INLINE void record_writer::set_metadata(std::string key, std::string value) {
  check_open();
  schema_.metadata.insert_or_assign(std::move(key), std::move(value));
}

MILLRACE_INLINE digest record_writer::finish() {
  check_open();
  detail::mill::check_schema_size(schema_, limits_.max_schema_bytes);
  return std::exchange(output_, nullptr)->finish(schema_);
}

MILLRACE_INLINE void record_writer::check_open() const {
  if (output_ == nullptr) {
    detail::fail(errc::invalid_argument, "the writer of ", path_.native(),
                 " is closed: it has finished or failed");
  }
}

MILLRACE_INLINE void record_writer::check_fit(std::span<const field_value> values) const {
  const auto refuse = [&](const auto&... cause) {
    detail::fail(errc::mismatch, "cannot add record ", size_, " to ", path_.native(), ": ",
                 cause...);
  };
  if (values.size() != schema_.fields.size()) {
    refuse("it has ", values.size(), " values, but the fields are ", schema_.summary());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string cause = detail::mill::misfit(schema_.fields[i], values[i]);
    if (!cause.empty()) refuse("field \"", schema_.fields[i].name, "\" ", cause);
  }
  if (const std::size_t bytes = output_->size_of_record(values); bytes > limits_.max_record_bytes) {
    detail::fail(errc::limit_exceeded, "record ", size_, " would have ", bytes,
                 " bytes, over the limit of ", limits_.max_record_bytes, " (`max_record_bytes`)");
  }
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_RECORD_IPP
