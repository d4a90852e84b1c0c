// Each image's result under a recipe: taken from the cache, or made and put there.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULTS_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULTS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/cache/detail/pack_store.hpp"
#include "millrace/dataset/detail/prepare/recipe.hpp"
#include "millrace/dataset/detail/prepare/source_files.hpp"

namespace millrace::inline v1::detail {

/// The bytes of one image's file and of its result.
struct image_buffers {
  std::vector<std::byte> original;
  image_result result;
};

class image_results {
 public:
  image_results(const image_list& images, source_files& files, const recipe& steps,
                const prepare_options& options, const cache_store& store, executor_ref threads)
      : images_{&images},
        files_{&files},
        recipe_{&steps},
        options_{&options},
        store_{&store},
        threads_{threads},
        packs_{store, "images", steps.id()},
        workers_(worker_count(threads, images.size())),
        was_decoded_(images.size()) {}

  /// Sees that each image has a result in the cache, or is known to be bad. Processes that do so
  /// together share the work, a chunk each at a time.
  void make_all() {
    bad_.clear();
    store_->clear_litter_now_and_then();
    packs_.refresh();
    std::vector<chunk> chunks = unfinished_chunks();
    std::size_t total = 0;
    for (const chunk& work : chunks) total += work.indices.size();
    progress_meter preparing{"preparing", total, *options_};
    std::erase_if(chunks, [&](const chunk& work) {
      work_claim claim = store_->claim(work.id);
      if (!claim.try_take()) return false;
      make_chunk(work, preparing);
      return true;
    });
    for (const chunk& work : chunks) {
      work_claim claim = store_->claim(work.id);
      claim.take(options_->stop);
      make_chunk(work, preparing);
    }
  }

  /// Fills `into` with what the record of a good image needs. Returns false if its file has
  /// changed.
  bool fetch(std::size_t index, std::size_t worker, image_buffers& into) {
    const digest expected = files_->content_of(index);
    const pack_store::location* where = find(index);
    const bool has_result = where != nullptr && packs_.read(*where, into.result.bytes);
    if (has_result && !recipe_->keeps_file(into.result)) return true;
    if (!read(index, into) || files_->content_of(index) != expected) return false;
    return has_result || make(index, worker, into);
  }

  /// The size of an image's record, roughly.
  [[nodiscard]] std::uint64_t stored_size(std::size_t index) const {
    const pack_store::location* where = find(index);
    constexpr std::uint64_t guess_if_evicted = std::uint64_t{1} << 20U;
    if (recipe_->keeps_originals()) return files_->size_of(index);
    const std::uint64_t if_kept = recipe_->stores_jpeg() ? files_->size_of(index) : 0;
    return if_kept + (where != nullptr ? where->row.size : guess_if_evicted);
  }

  /// The reason for each bad image, by its index.
  [[nodiscard]] const std::map<std::size_t, std::string>& bad() const noexcept { return bad_; }
  [[nodiscard]] std::size_t decoded() const noexcept {
    return static_cast<std::size_t>(std::count(was_decoded_.begin(), was_decoded_.end(), 1));
  }
  [[nodiscard]] const pack_store& packs() const noexcept { return packs_; }

  [[nodiscard]] std::vector<std::uint64_t> packs_in_use() const {
    std::set<std::uint64_t> used;
    for (std::size_t index = 0; index < images_->size(); ++index) {
      if (const pack_store::location* where = find(index)) used.insert(where->pack);
    }
    return {used.begin(), used.end()};
  }

  /// Puts the results so far in the cache for good.
  void keep() {
    recipe_->check_step_files();
    write_to_cache([&] { packs_.publish(); });
  }

 private:
  struct chunk {
    digest id;
    std::vector<std::size_t> indices;  // Of its images that have no result.
  };
  struct worker_memory {
    canvas picture;
    image_buffers buffers;
  };

  // A chunk is the most that a killed process loses, and each costs a sync and a file. Its bounds
  // depend on the files alone, so that all processes agree on them.
  [[nodiscard]] std::size_t end_of_chunk(std::size_t begin) const {
    constexpr std::size_t min_images = 256;
    constexpr std::size_t max_images = 16384;
    constexpr std::uint64_t enough_bytes = std::uint64_t{128} << 20U;
    const std::size_t last = std::min(images_->size(), begin + max_images);
    std::size_t end = begin;
    for (std::uint64_t bytes = 0;
         end < last && (end - begin < min_images || bytes < enough_bytes);) {
      bytes += files_->size_of(end++);
    }
    return end;
  }

  [[nodiscard]] std::vector<chunk> unfinished_chunks() const {
    std::vector<chunk> chunks;
    for (std::size_t begin = 0, end = 0; begin < images_->size(); begin = end) {
      end = end_of_chunk(begin);
      const digest names = digest_of_values(std::span{images_->names}.subspan(begin, end - begin));
      chunk work{hash(bytes_of_value(names), recipe_->id().low), {}};
      for (std::size_t index = begin; index < end; ++index) {
        if (find(index) == nullptr) work.indices.push_back(index);
      }
      if (!work.indices.empty()) chunks.push_back(std::move(work));
    }
    return chunks;
  }

  void make_chunk(const chunk& work, progress_meter& preparing) {
    packs_.refresh();
    for_each_index(threads_, work.indices.size(), [&](std::size_t position, std::size_t worker) {
      const std::size_t index = work.indices[position];
      image_buffers& buffers = workers_[worker].buffers;
      // Reading may show that the file holds bytes whose result is known.
      if (find(index) == nullptr && read(index, buffers) && find(index) == nullptr) {
        make(index, worker, buffers);
      }
      preparing.advance();
    });
    keep();
    packs_.refresh();
  }

  // A result's note is its original's pixel count, so that the limit binds cached images too.
  [[nodiscard]] const pack_store::location* find(std::size_t index) const {
    const pack_store::location* where = packs_.find(files_->content_of(index));
    return where != nullptr && where->row.note <= options_->decoding.max_pixels ? where : nullptr;
  }

  bool read(std::size_t index, image_buffers& into) {
    return succeeds(index, [&] { files_->read(index, into.original); });
  }

  bool make(std::size_t index, std::size_t worker, image_buffers& buffers) {
    std::size_t pixels = 0;
    const auto apply = [&] {
      read_buffer unused;  // Only raw images need one.
      pixels = recipe_->apply({buffers.original}, unused, workers_[worker].picture, buffers.result);
    };
    if (!succeeds(index, apply)) return false;
    write_to_cache([&] { packs_.add(files_->content_of(index), pixels, buffers.result.bytes); });
    was_decoded_[index] = 1;
    return true;
  }

  // With an output of its own the build can do without the cache: `fetch` makes a result again.
  void write_to_cache(function_ref<void()> write) const {
    if (options_->output.empty()) return write();
    attempt(write);
  }

  template <class Work>
  bool succeeds(std::size_t index, const Work& work) {
    const std::optional<std::string> reason = failure_of(work);
    if (!reason) return true;
    const std::scoped_lock lock{bad_mutex_};
    bad_[index] = *reason;
    return false;
  }

  const image_list* images_;
  source_files* files_;
  const recipe* recipe_;
  const prepare_options* options_;
  const cache_store* store_;
  executor_ref threads_;
  pack_store packs_;
  std::vector<worker_memory> workers_;
  std::vector<std::uint8_t> was_decoded_;
  std::mutex bad_mutex_;
  std::map<std::size_t, std::string> bad_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_IMAGE_RESULTS_HPP
