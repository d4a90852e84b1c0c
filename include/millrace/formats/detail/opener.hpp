// Opening a dataset's files, each with the reader of its format, and joining them.
#ifndef MILLRACE_FORMATS_DETAIL_OPENER_HPP
#define MILLRACE_FORMATS_DETAIL_OPENER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/core/url.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/detail/beton/reader.hpp"
#include "millrace/formats/detail/cifar/reader.hpp"
#include "millrace/formats/detail/copy_choice.hpp"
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
  opener(std::span<const std::filesystem::path> paths, open_options options,
         const any_storage& storage)
      : paths_{paths},
        options_{std::move(options)},
        storage_{&storage},
        many_{paths.size() > many_files} {
    if (std::none_of(paths.begin(), paths.end(), is_url)) return;
    servers_.emplace(options_.remote, options_.cache, options_.stop);
    if (!options_.progress) return;
    options_.progress = [report = options_.progress,
                         mutex = std::make_shared<std::mutex>()](const progress& step) {
      if (const std::unique_lock lock{*mutex, std::try_to_lock}; lock) report(step);
    };
  }

  /// `same_as` has for each file a copy that the user vouches for, or an empty path.
  [[nodiscard]] dataset open(std::span<const std::filesystem::path> same_as) const {
    std::vector<part> parts(paths_.size());
    for_each_index(thread_pool{servers_ ? files_opened_together : 1}, parts.size(),
                   [&](std::size_t i, std::size_t /*worker*/) {
                     throw_if_stopped(options_.stop, "opening the dataset");
                     parts[i] = is_url(paths_[i]) ? open_remote(paths_[i], same_as[i])
                                                  : open_part(location{paths_[i]}, same_as[i]);
                   });
    return join(parts);
  }

 private:
  struct part {
    std::optional<any_source> records;
    data_file file;
    std::vector<std::string> inputs;
    // Readers whose fields depend on the dataset's other files.
    std::shared_ptr<webdataset::reader<>> shard;
    std::shared_ptr<recordio::reader<>> record_file;

    void add_input(const std::filesystem::path& path) {
      if (path.empty() || is_url(path)) return;
      inputs.push_back(std::filesystem::absolute(path).native());
    }
  };

  static dataset join(std::vector<part>& parts) {
    std::vector<any_source> sources;
    std::vector<data_file> files;
    std::vector<std::string> inputs;
    std::vector<std::shared_ptr<webdataset::reader<>>> shards;
    std::vector<std::shared_ptr<recordio::reader<>>> record_files;
    for (part& each : parts) {
      sources.push_back(*each.records);
      files.push_back(std::move(each.file));
      inputs = joined(std::move(inputs), each.inputs);
      if (each.shard) shards.push_back(each.shard);
      if (each.record_file) record_files.push_back(each.record_file);
    }
    webdataset::reader<>::share_fields(shards);
    recordio::reader<>::share_fields(record_files);
    const any_source records =
        sources.size() == 1 ? sources.front() : concatenated{std::move(sources)};
    return {any_source{records, inputs}, std::move(files)};
  }

  [[nodiscard]] part open_remote(const std::filesystem::path& url,
                                 const std::filesystem::path& same_as) const {
    const remote_file named = servers_->open(url);
    // Most formats start by reading both ends, which are then fetched at once.
    const std::size_t length = std::min<std::uint64_t>(named.size(), 32U << 10U);
    const auto open_it = [&] {
      named.prefetch(0, length);
      named.prefetch(named.size() - length, length);
      return open_part(location{named}, same_as);
    };
    try {
      return open_it();
    } catch (const error& failure) {
      if (failure.code() != errc::corrupt && failure.code() != errc::unsupported) throw;
    }
    evict(named);  // The damage may have been done on the way.
    return open_it();
  }

  [[nodiscard]] part open_part(const location& named, const std::filesystem::path& same_as) const {
    part opened;
    if (!same_as.empty()) {
      opened = open_served(named, vouched_for(named, same_as));
      opened.add_input(same_as);
      return opened;
    }
    // The copy may be gone by the time that it is opened.
    const std::optional<std::filesystem::path> copy = copy_from_cache(named, options_, many_);
    if (copy && cache_allows([&] { opened = open_served(named, location{*copy}); })) return opened;
    return open_served(named, named);
  }

  [[nodiscard]] part open_served(const location& named, const location& served) const {
    input_file input{named, served, options_, *storage_, many_};
    const std::optional<data_format> format = recognise(input.scan());
    if (!format) refuse_unrecognised(input.scan());
    part opened;
    opened.records = open_reader(input, *format, opened);
    if (named.remote && !input.is_unpacked()) {
      opened.records = object_of(*named.remote).as_source(*opened.records);
    }
    opened.file = {named.path,         *format,     served.path, input.unpacked_entry(),
                   input.companions(), named.remote};
    opened.add_input(named.path);
    if (served.path != named.path) opened.add_input(served.path);
    opened.add_input(input.unpacked_entry());
    for (const std::filesystem::path& companion : input.companions()) opened.add_input(companion);
    return opened;
  }

  any_source open_reader(input_file& input, data_format format, part& keeper) const {
    switch (format) {
      case data_format::mill: return open_mill(input);
      case data_format::beton: return source_of<beton::reader<>>(input);
      case data_format::recordio: return kept_in(keeper.record_file, input);
      case data_format::cifar10: return source_of<cifar::reader<>>(input, cifar::ten);
      case data_format::cifar100: return source_of<cifar::reader<>>(input, cifar::hundred);
      case data_format::idx: return source_of<idx::reader<>>(input);
      case data_format::webdataset: break;
    }
    return kept_in(keeper.shard, input);
  }

  template <class Reader, class... Arguments>
  static foreign_source source_of(Arguments&... arguments) {
    return foreign_source{std::make_shared<Reader>(arguments...)};
  }

  template <class Reader>
  static foreign_source kept_in(std::shared_ptr<Reader>& reader, input_file& input) {
    reader = std::make_shared<Reader>(input);
    return foreign_source{reader};
  }

  /// The reader opens the file through it, and so only after it has begun to watch the file.
  struct storage_of {
    [[nodiscard]] any_file open(const std::filesystem::path& /*unused*/) const {
      return input->open_stored();
    }

    const input_file* input;
  };

  any_source open_mill(input_file& input) const {
    const reader_options limits{.max_record_bytes = options_.max_record_bytes};
    const record_reader served{input.scan().source().path(), limits,
                               any_storage{storage_of{&input}}};
    if (!input.is_read_from_copy()) return served;
    // Streamed, because touching a mapping of the cold file would read far around the header.
    const record_reader named{input.named().path, limits,
                              any_storage{already_open{input.named().open(streamed{})}}};
    if (served.identity() != named.identity()) {
      fail(errc::mismatch, served.path().native(), " is not the same as ", named.path().native());
    }
    return with_fallback{served, named};
  }

  std::span<const std::filesystem::path> paths_;
  open_options options_;
  const any_storage* storage_;
  bool many_;
  std::optional<remote> servers_;  // Only if there is a URL.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_OPENER_HPP
