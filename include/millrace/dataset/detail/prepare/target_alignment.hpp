// Whether targets were drawn on the upright image, or on its pixels as the file stores them.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP

#include <atomic>
#include <cstddef>
#include <utility>

#include "millrace/dataset/detail/prepare/recipe.hpp"
#include "millrace/image/detail/orientation.hpp"

namespace millrace::inline v1::detail {

/// Sizes tell for an image that is stored on its side. For one that is square, mirrored or upside
/// down they cannot, and the rest of the dataset is the evidence. Safe from many threads.
class target_alignment {
 public:
  /// `assumed` is for where neither sizes nor the options tell: `automatic` for the image as it
  /// is opened.
  target_alignment(const prepare_options& options, drawn_on assumed)
      : given_{options.drawn_on},
        opened_{options.decoding.apply_orientation ? drawn_on::upright : drawn_on::stored},
        assumed_{assumed == drawn_on::automatic ? opened_ : assumed} {}

  [[nodiscard]] drawn_on assumed() const noexcept { return assumed_; }
  [[nodiscard]] bool is_given() const noexcept { return given_ != drawn_on::automatic; }

  /// What a target was drawn on, by its size, which may be empty if it is not known.
  drawn_on judge(const image_frame& frame, image_size drawn) {
    const turn way = turn::of(frame.orientation);
    if (!way.any()) return opened_;
    if (given_ != drawn_on::automatic) return given_;
    if (drawn.empty()) return assumed_;
    const image_size opened = frame.placed.original;
    const image_size other = way.upright(opened);
    if (other == opened || (drawn != opened && drawn != other)) {
      if (drawn == opened) ++unsure_;
      return assumed_;
    }
    const drawn_on told = drawn == opened ? opened_ : opposite(opened_);
    ++(told == assumed_ ? agreeing_ : disagreeing_);
    return told;
  }

  /// The turn from a target that was drawn on `basis` to the image as it was opened.
  [[nodiscard]] turn turn_from(drawn_on basis, const image_frame& frame) const noexcept {
    if (basis == opened_) return {};
    turn way = turn::of(frame.orientation);
    if (opened_ == drawn_on::stored && way.transposed) std::swap(way.mirrored_x, way.mirrored_y);
    return way;
  }

  /// After a pass over the dataset: takes the other assumption if all the evidence is for that.
  /// If it does, the pass must be made again.
  bool reconsider() noexcept {
    if (unsure_ == 0 || disagreeing_ == 0 || agreeing_ != 0) return false;
    assumed_ = opposite(assumed_);
    unsure_ = disagreeing_ = 0;
    return true;
  }

  /// After the last pass: throws if some targets rest on an assumption that others contradict.
  void check_settled() const {
    if (unsure_ == 0 || disagreeing_ == 0) return;
    fail(errc::mismatch, "some masks or boxes have the size of ",
         assumed_ == drawn_on::upright ? "their image's stored pixels" : "the upright image",
         ", and for ", unsure_.load(), " more with an EXIF orientation the size cannot tell; ",
         "say what they were drawn on with `drawn_on=upright` or `drawn_on=stored`");
  }

 private:
  static drawn_on opposite(drawn_on basis) noexcept {
    return basis == drawn_on::upright ? drawn_on::stored : drawn_on::upright;
  }

  drawn_on given_;
  drawn_on opened_;
  drawn_on assumed_;
  std::atomic<std::size_t> agreeing_{0};
  std::atomic<std::size_t> disagreeing_{0};
  std::atomic<std::size_t> unsure_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP
