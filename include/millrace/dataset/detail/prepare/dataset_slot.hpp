// Where the finished file for one key is found or put: in the cache, at the user's path, or both.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_DATASET_SLOT_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_DATASET_SLOT_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/detail/resolved_key.hpp"
#include "millrace/cache/detail/sealed_file.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/os/file_copy.hpp"
#include "millrace/dataset/options.hpp"
#include "millrace/record/output_guard.hpp"

namespace millrace::inline v1::detail {

/// What a build knew that its file does not say.
struct build_notes {
  digest identity = {};
  std::vector<std::uint64_t> packs = {};  ///< Those that hold its images' results.
  std::vector<bad_file> skipped = {};
  bool is_repeatable = true;  ///< If not, the file is returned this once and never found again.

  [[nodiscard]] std::string text() const {
    std::string all = concat(identity.high, ' ', identity.low, ' ', packs.size());
    for (const std::uint64_t pack : packs) all += concat(' ', pack);
    all += '\n';
    for (const bad_file& bad : skipped) all += bad.file + '\0' + bad.reason + '\0';
    return all;
  }

  static build_notes parse(std::span<const std::byte> bytes) {
    std::istringstream all{{reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
    all.imbue(std::locale::classic());
    build_notes notes;
    std::size_t count = 0;
    all >> notes.identity.high >> notes.identity.low >> count;
    while (notes.packs.size() < count && all) all >> notes.packs.emplace_back();
    all.ignore();
    for (bad_file bad; std::getline(std::getline(all, bad.file, '\0'), bad.reason, '\0');) {
      notes.skipped.push_back(bad);
    }
    return notes;
  }
};

struct finished_dataset {
  record_reader<> records;
  build_notes notes;
  std::vector<std::string> changes = {};

  /// `report` has what the build counted, and gets the rest.
  prepared_dataset with_report(prepare_report report) && {
    report.reused = records.size() - std::min(report.decoded, records.size());
    report.skipped = std::move(notes.skipped);
    report.changes = std::move(changes);
    return {records, std::move(report)};
  }
};

/// Runs `work`, which tidies up after the output is in place. The job has then succeeded, so no
/// failure may say otherwise: not even a stop, or the user's own progress callback.
template <class Work>
void after_output(const Work& work) noexcept {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

class dataset_slot {
 public:
  /// Writes the file at a path. It is called again for as long as it returns nothing.
  using writer = function_ref<std::optional<build_notes>(const std::filesystem::path&)>;

  /// Changes are told against the last build with the same `subject`.
  dataset_slot(const cache_store& store, const cache_key& key, std::string subject,
               const prepare_options& options)
      : store_{&store}, key_{store, key}, subject_{std::move(subject)}, options_{&options} {}

  [[nodiscard]] std::filesystem::path cached_path() const {
    return store_->path_of(key_.file_entry());
  }

  /// `vet` may refuse the file, before it reaches the output.
  [[nodiscard]] std::optional<finished_dataset> find(
      function_ref<void(const finished_dataset&)> vet = [](const finished_dataset&) {}) const {
    const auto bytes = store_->read(notes_entry());
    if (!bytes) return std::nullopt;
    const bool is_at_output =
        !output().empty() && is_intact(*store_, output_seal(), output(), options_->stop);
    const entry_name seal = key_.file_entry().as(entry_kind::seal);
    if (!is_at_output && !is_intact(*store_, seal, cached_path(), options_->stop))
      return std::nullopt;
    auto found = open(is_at_output ? output() : cached_path(), build_notes::parse(*bytes));
    if (found) vet(*found);
    if (!found || is_at_output || output().empty()) return found;
    copy_to_output();
    return open(output(), std::move(found->notes));
  }

  /// `find`, or else `write` the file. Nothing if someone removed it at once.
  [[nodiscard]] std::optional<finished_dataset> find_or_write(writer write) const {
    work_claim claim = store_->claim(key_.id());
    claim.take(options_->stop);
    if (std::optional<finished_dataset> found = find()) return found;
    std::vector<std::string> changes = key_.changes(subject_);
    std::optional<draft_file> draft;
    if (output().empty()) draft.emplace(*store_, key_.file_entry());
    std::optional<build_notes> notes;
    while (!notes) notes = write(draft ? draft->path() : output());
    if (draft) {
      keep(*notes);
      draft->publish(options_->stop);
    }
    auto made = open(draft ? cached_path() : output(), *std::move(notes));
    if (made && !draft) after_output([&] { remember_output(*made); });
    if (made) made->changes = std::move(changes);
    return made;
  }

  /// The same, for a file that can be written more than once.
  [[nodiscard]] finished_dataset obtain(writer write) const {
    std::optional<finished_dataset> done = find();
    for (int tries = 0; !done && tries < 3; ++tries) done = find_or_write(write);
    if (!done) fail(errc::mismatch, "the finished file keeps being removed or replaced");
    return *std::move(done);
  }

 private:
  [[nodiscard]] const std::filesystem::path& output() const noexcept { return options_->output; }
  [[nodiscard]] entry_name notes_entry() const { return {"dataset-notes", key_.id()}; }

  [[nodiscard]] entry_name output_seal() const {
    const std::filesystem::path place = std::filesystem::absolute(output()).lexically_normal();
    return {"dataset-output", hash(key_.id().hex() + place.native())};
  }

  // The output came first, so that nothing that befalls the cache can cost more than time.
  void remember_output(const finished_dataset& made) const {
    keep(made.notes);
    seal_output();
    // A second copy lets any later output be made without the images, but only if it is modest.
    if (made.records.file_bytes() > store_->max_bytes() / 8) return;
    const draft_file draft{*store_, key_.file_entry()};
    atomic_file copy{draft.path()};
    publish_copy(file{output()}, copy, options_->progress, options_->stop);
    if (record_reader{draft.path()}.identity() == made.notes.identity)
      draft.publish(options_->stop);
  }

  void keep(const build_notes& notes) const {
    key_.record(subject_);
    if (notes.is_repeatable) store_->put(notes_entry(), bytes_of_text(notes.text()));
  }

  void seal_output() const {
    const file_seal seal = file_seal::of_new(file{output()}, {});
    attempt([&] { store_->write(output_seal(), bytes_of_value(seal)); });
  }

  // If the cache's file has just been evicted, `open` finds the output absent or another's.
  void copy_to_output() const {
    std::optional<file> cached;
    if (!attempt([&] { cached.emplace(cached_path()); })) return;
    atomic_file copy{output()};
    publish_copy(*cached, copy, options_->progress, options_->stop);
    after_output([&] { seal_output(); });
  }

  [[nodiscard]] static std::optional<finished_dataset> open(const std::filesystem::path& path,
                                                            build_notes notes) {
    std::optional<record_reader<>> records;
    attempt([&] { records.emplace(path); });
    if (!records || records->identity() != notes.identity) return std::nullopt;
    return finished_dataset{*records, std::move(notes)};
  }

  const cache_store* store_;
  resolved_key key_;
  std::string subject_;
  const prepare_options* options_;
};

inline void check_files_of(const cache_key& key, const output_guard& guard) {
  for (const auto& [name, path] : key_access::files(key)) guard.check(path);
}

/// Fails now, and not after hours of work, if the output cannot be made, or would replace one of
/// `inputs` or a file of a step's.
inline void check_output(const prepare_options& options, const std::vector<std::string>& inputs) {
  if (options.output.empty()) return;
  const output_guard guard{options.output};
  const atomic_file trial{options.output};
  guard.check_all(inputs);
  for (const preprocessing_step& step : options.steps) check_files_of(step.key, guard);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_DATASET_SLOT_HPP
