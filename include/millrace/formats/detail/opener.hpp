// Opening a dataset's files one by one: choosing a copy, then a reader.
#ifndef MILLRACE_FORMATS_DETAIL_OPENER_HPP
#define MILLRACE_FORMATS_DETAIL_OPENER_HPP

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/copies.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/detail/beton/reader.hpp"
#include "millrace/formats/detail/cifar/reader.hpp"
#include "millrace/formats/detail/idx/reader.hpp"
#include "millrace/formats/detail/input.hpp"
#include "millrace/formats/detail/recognise.hpp"
#include "millrace/formats/detail/recordio/reader.hpp"
#include "millrace/formats/detail/webdataset/reader.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/record/streamed.hpp"
#include "millrace/record/with_fallback.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class opener {
 public:
  opener(const open_options& options, const any_storage& storage, std::size_t files)
      : options_{&options}, storage_{&storage}, many_{files > many_files} {}

  /// `same_as` is a copy that the user vouches for, or empty.
  void add(const std::filesystem::path& path, const std::filesystem::path& same_as) {
    throw_if_stopped(options_->stop, "opening the dataset");
    if (!same_as.empty()) {
      add_input(same_as);
      return add_served(path, vouched_copy(path, same_as));
    }
    // The copy may be gone by the time that it is opened.
    const std::filesystem::path copy = copy_from_cache(path);
    if (copy == path || !cache_allows([&] { add_served(path, copy); })) add_served(path, path);
  }

  dataset finish() && {
    webdataset::reader<>::share_fields(shards_);
    recordio::reader<>::share_fields(record_files_);
    const any_source records =
        parts_.size() == 1 ? parts_.front() : concatenated{std::move(parts_)};
    return {any_source{records, inputs_}, std::move(files_)};
  }

 private:
  void add_input(const std::filesystem::path& path) {
    inputs_.push_back(std::filesystem::absolute(path).native());
  }

  void add_served(const std::filesystem::path& path, const std::filesystem::path& served) {
    input_file input{path, served, *options_, *storage_, many_};
    const std::optional<data_format> format = recognise(input.scan());
    if (!format) refuse_unrecognised(input.scan());
    parts_.push_back(open(input, *format));
    files_.push_back({path, *format, served, input.unpacked_entry(), input.companions()});
    add_input(path);
    if (served != path) add_input(served);
    if (!input.unpacked_entry().empty()) add_input(input.unpacked_entry());
    for (const std::filesystem::path& companion : input.companions()) add_input(companion);
  }

  [[nodiscard]] std::filesystem::path copy_from_cache(const std::filesystem::path& path) const {
    if (!options_->cache || options_->copies == copy_use::none) return path;
    // Identical gzip files share one unpacked entry, and what is no dataset is not worth a hash.
    const file named{path};
    if (many_ && options_->copies == copy_use::warmest && named.size() <= small_file_bytes)
      return path;
    advise_exact_reads(named);
    if (scanner start{named, path}; is_gzip(named) || !recognise(start)) return path;
    const copy_search_options search{options_->progress, options_->stop};
    if (options_->copies == copy_use::staged) millrace::staged_copy(path, *options_->cache, search);
    return warmest_copy(path, *options_->cache, search);
  }

  any_source open(input_file& input, data_format format) {
    switch (format) {
      case data_format::mill: return open_mill(input);
      case data_format::beton: return source_of<beton::reader<>>(input);
      case data_format::recordio: return kept_in(record_files_, input);
      case data_format::cifar10: return source_of<cifar::reader<>>(input, cifar::ten);
      case data_format::cifar100: return source_of<cifar::reader<>>(input, cifar::hundred);
      case data_format::idx: return source_of<idx::reader<>>(input);
      case data_format::webdataset: break;
    }
    return kept_in(shards_, input);
  }

  template <class Reader, class... Arguments>
  static foreign_source source_of(Arguments&... arguments) {
    return foreign_source{std::make_shared<Reader>(arguments...)};
  }

  /// For readers whose fields depend on the dataset's other files.
  template <class Reader>
  static foreign_source kept_in(std::vector<std::shared_ptr<Reader>>& readers, input_file& input) {
    return foreign_source{readers.emplace_back(std::make_shared<Reader>(input))};
  }

  struct storage_of {
    [[nodiscard]] any_file open(const std::filesystem::path& /*unused*/) const {
      return input->open_stored();
    }

    const input_file* input;
  };

  any_source open_mill(input_file& input) const {
    const reader_options limits{.max_record_bytes = options_->max_record_bytes};
    const record_reader served{input.scan().source().path(), limits,
                               any_storage{storage_of{&input}}};
    if (!input.is_read_from_copy()) return served;
    // Streamed, because touching a mapping of the cold file would read far around the header.
    const record_reader named{input.named(), limits, any_storage{streamed{}}};
    if (served.identity() != named.identity()) {
      fail(errc::mismatch, served.path().native(), " is not the same as ", named.path().native());
    }
    return with_fallback{served, named};
  }

  const open_options* options_;
  const any_storage* storage_;
  bool many_;
  std::vector<data_file> files_;
  std::vector<std::string> inputs_;
  std::vector<any_source> parts_;
  std::vector<std::shared_ptr<webdataset::reader<>>> shards_;
  std::vector<std::shared_ptr<recordio::reader<>>> record_files_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_OPENER_HPP
