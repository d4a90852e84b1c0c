// The cache's own files. The input's first byte picks one, and the rest replaces its contents under
// a right checksum or seal. Then the work that made the file is done again.
#include <functional>

#include "datasets.hpp"
#include "millrace/cache.hpp"
#include "millrace/cache/detail/pack_store.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"

namespace fuzz {
namespace {

using mr::detail::bytes_of_text;
using mr::detail::entry_kind;
using mr::detail::entry_name;

/// The one file of a label and a kind that some work leaves in a cache of its own.
class cached_file {
 public:
  using work = std::function<void(const mr::any_cache&)>;

  cached_file(const std::string& label, entry_kind kind, work use)
      : cache_{mr::content_cache{{.folder = scratch() / label},
                                 mr::stat_then_hash{.settle_time = {}}}},
        use_{std::move(use)} {
    use_(cache_);
    for (const entry_name& name : store_of(cache_).names()) {
      if (name.label == label && name.kind == kind) name_ = name;
    }
    seed_ = read(path());
    if (kind != entry_kind::file) seed_.resize(seed_.size() - sizeof(mr::digest));
  }

  /// Its contents, less the checksum at their end.
  [[nodiscard]] const std::string& seed() const { return seed_; }

  void use_with(std::string_view contents) const {
    if (name_.kind == entry_kind::pack) {
      write(path(), std::string{contents} + little(checksum_of_rows(contents)));
    } else if (name_.kind == entry_kind::file) {
      const mr::detail::file_seal seal{*mr::detail::stamp_of(write(path(), contents)),
                                       mr::hash(bytes_of_text(contents))};
      write_with_checksum(name_.as(entry_kind::seal), little(seal));
    } else {
      write_with_checksum(name_, std::string{contents});
    }
    use_(cache_);
  }

 private:
  [[nodiscard]] fs::path path() const { return store_of(cache_).path_of(name_); }

  void write_with_checksum(const entry_name& name, const std::string& contents) const {
    write(store_of(cache_).path_of(name),
          contents + little(mr::hash(bytes_of_text(contents), name.id.low)));
  }

  static mr::digest checksum_of_rows(std::string_view pack) {
    if (pack.size() < sizeof(std::uint64_t)) return {};
    pack.remove_suffix(sizeof(std::uint64_t));
    const auto rows = mr::detail::load_unaligned<std::uint64_t>(pack.data() + pack.size());
    const std::size_t bytes = std::min(pack.size(), rows * sizeof(mr::detail::pack_row));
    return mr::hash(bytes_of_text(pack).last(bytes));
  }

  mr::any_cache cache_;
  work use_;
  entry_name name_;
  std::string seed_;
};

void use_pack(const mr::any_cache& cache) {
  mr::detail::pack_store packs{store_of(cache), "pack", {}};
  if (cache.entries().empty()) {
    packs.add({0, 0}, 0, bytes_of_text("one"));
    packs.add({0, 1}, 0, bytes_of_text("other"));
    packs.publish();
  }
  packs.refresh();
  for (const std::uint64_t key : {0U, 1U}) {
    const auto* where = packs.find({0, key});
    if (std::vector<std::byte> value; where != nullptr && packs.read(*where, value)) {
      require(mr::hash(value).low == where->row.checksum, "a value has its checksum");
    }
  }
}

void use_history(const mr::any_cache& cache) {
  cache.get_or_compute(mr::cache_key{"sum"}.add("a", 1).add("b", "text"),
                       [] { return std::vector<std::byte>{}; });
  require(!cache.explain_miss(mr::cache_key{"sum"}.add("a", 2).add("c", 1.5)).empty(),
          "a miss has a reason");
}

void use_seal(const mr::any_cache& cache) {
  const fs::path path = cache.get_or_compute_file(
      mr::cache_key{"sealed"}, [](const fs::path& target) { write(target, "contents"); });
  require(read(path) == "contents", "a file entry holds what was computed");
}

void use_notes(const mr::any_cache& cache) {
  using mr::detail::build_notes;
  const build_notes notes = build_notes::parse(cache.get_or_compute(mr::cache_key{"notes"}, [] {
    const std::string text = build_notes{{1, 2}, {3, 4}, {{"a.jpg", "it is cut short"}}}.text();
    return std::vector<std::byte>{bytes_of_text(text).begin(), bytes_of_text(text).end()};
  }));
  require(build_notes::parse(bytes_of_text(notes.text())).text() == notes.text(),
          "notes read back as they were written");
}

cached_file index_of(const std::string& label, const fs::path& dataset) {
  return {label, entry_kind::file, [=](const auto& cache) { check_dataset(dataset, cache); }};
}

const std::vector<cached_file>& cached_files() {
  static const auto seed_of = [](const char* name) { return target_named(name).seeds().front(); };
  static const fs::path source = write("source", "a user's file");
  static const std::vector<cached_file> files{
      {"pack", entry_kind::pack, use_pack},
      {"last-key", entry_kind::bytes, use_history},
      {"sealed", entry_kind::seal, use_seal},
      {"notes", entry_kind::bytes, use_notes},
      {"digests", entry_kind::bytes, [](const auto& cache) { (void)cache.digest_of(source); }},
      {"copies", entry_kind::bytes,
       [](const auto& cache) {
         require(fs::equivalent(mr::warmest_copy(source, cache), source), "there is one copy");
       }},
      index_of("beton-index", write_beton(seed_of("beton"))),
      index_of("recordio-index", write_recordio(seed_of("recordio"))),
      index_of("webdataset-index", write_tar(seed_of("tar")))};
  return files;
}

inputs cache_seeds() {
  inputs seeds;
  for (const cached_file& file : cached_files()) {
    seeds.push_back(static_cast<char>(seeds.size()) + file.seed());
  }
  seeds.push_back(entry_name{"name", {1, 2}, entry_kind::seal}.text());
  return seeds;
}

void run_cache(std::string_view input) {
  const std::size_t choice = input.empty() ? SIZE_MAX : static_cast<std::uint8_t>(input.front());
  if (choice < cached_files().size()) return cached_files()[choice].use_with(input.substr(1));
  // Any other input is the name of a file in the cache's folder.
  if (const auto name = entry_name::parse(input)) {
    require(name->label.find_first_of("/.") == std::string::npos, "a label is safe in a path");
  }
}

const bool cache_added = add("cache", {cache_seeds, run_cache});

}  // namespace
}  // namespace fuzz
