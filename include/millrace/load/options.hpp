// The loader's run-time settings.
#ifndef MILLRACE_LOAD_OPTIONS_HPP
#define MILLRACE_LOAD_OPTIONS_HPP

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string>

#include "millrace/image/annotations.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/image.hpp"
#include "millrace/record/element_type.hpp"

namespace millrace::inline v1 {

/// What happens when an epoch's samples do not divide by the number of ranks.
enum class rank_remainder {
  pad,     ///< A rank that is one short repeats a sample, and marks it as padding.
  drop,    ///< The samples left over, fewer than there are ranks, are not loaded.
  uneven,  ///< Some ranks get one sample more, and so perhaps one batch more.
};

/// How the samples of one step are shared among the ranks.
enum class rank_split {
  interleaved,  ///< One to each rank in turn, as by PyTorch's DistributedSampler.
  contiguous,   ///< A run to each rank, so an all-gather gives the epoch's order, then any padding.
};

/// What happens to a record that is damaged or cannot be decoded.
enum class on_bad_record {
  fail,        ///< Its batch is an error that names it.
  substitute,  ///< Another sample takes its place, and the batch reports that.
};

/// How the images of a batch are put together. Masks go as their images do.
enum class collation {
  stacked,  ///< In one tensor, so all must come out at one size.
  ragged,   ///< Each in a tensor of its own size.
  padded,   ///< In one tensor, padded on the right and at the bottom to the batch's largest.
};

struct loader_options {
  std::size_t batch_size = 64;  ///< For each rank.
  std::uint64_t seed = 0;
  std::size_t rank = 0;
  std::size_t world = 1;
  rank_remainder remainder = rank_remainder::pad;
  bool drop_last = false;  ///< Leaves out a last batch that is short.
  millrace::layout layout = millrace::layout::chw;
  decode_options decoding = {};  ///< 1 or 3 channels, the pixel limit, EXIF orientation.
  on_bad_record on_bad = on_bad_record::fail;
  /// How many epochs will run. Each one below this is begun during the last step of the one before.
  std::uint64_t epochs = 0;
  /// Batches made ahead of the caller. 0 chooses 3, or enough to keep all threads busy.
  std::size_t batches_ahead = 0;
  /// Supplies the buffers of images, labels and fixed-size fields, such as pinned memory. It must
  /// outlive the loader and its batches. Worker threads never call it.
  std::pmr::memory_resource* memory = nullptr;
  std::string image_field = {};  ///< By default the augmented one, "image", or the first image.
  std::string label_field = {};  ///< By default "label", or a name such as "target".
  /// For JPEGs that come with no seek index, the loader makes one when it first meets each, and
  /// keeps up to this much. It makes none if `epochs` is 1.
  std::size_t max_seek_index_bytes = std::size_t{512} << 20U;
  target_options targets = {};  ///< For records with a mask, boxes, points or rasters.
  rank_split split = rank_split::interleaved;
  collation collate = collation::stacked;
  std::size_t size_multiple = 1;  ///< A padded batch's height and width are rounded up to this.
  /// Repeated augmentation: each sample of the order comes this many times in a row, augmented
  /// differently. An epoch keeps its length, so one pass of the order lasts this many epochs.
  std::size_t repeats = 1;
  /// What a pipeline's floats are stored as: float32, float16 or bfloat16. See `batch::images_as`.
  element_type float_type = element_type::float32;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_OPTIONS_HPP
