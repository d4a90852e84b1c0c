// Whether targets were drawn on the upright image, or on its pixels as the file stores them.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP

#include <atomic>
#include <cstddef>
#include <utility>

#include "millrace/dataset/detail/prepare/recipe.hpp"
#include "millrace/image/detail/orientation.hpp"

namespace millrace::inline v1::detail {

/// A target's size answers that for an image whose EXIF orientation swaps width and height. Images
/// that are square, mirrored or upside down take the others' answer. Safe from many threads.
class target_alignment {
 public:
  /// `assumed` applies where sizes and options do not decide. `automatic` means as decoded.
  target_alignment(const prepare_options& options, drawn_on assumed)
      : given_{options.drawn_on},
        decoded_as_{options.decoding.apply_orientation ? drawn_on::upright : drawn_on::stored},
        assumed_{assumed == drawn_on::automatic ? decoded_as_ : assumed} {}

  [[nodiscard]] drawn_on assumed() const noexcept { return assumed_; }
  [[nodiscard]] bool is_given() const noexcept { return given_ != drawn_on::automatic; }

  /// What a target of size `drawn` was drawn on. An empty size is unknown. Counts the evidence.
  drawn_on judge(const image_frame& frame, image_size drawn) {
    const turn reorient = turn::of(frame.orientation);
    if (!reorient.any()) return decoded_as_;
    if (given_ != drawn_on::automatic) return given_;
    if (drawn.empty()) return assumed_;
    const image_size opened = frame.placed.original;
    const image_size transposed_size = reorient.upright(opened);
    if (transposed_size == opened || (drawn != opened && drawn != transposed_size)) {
      if (drawn == opened) ++ambiguous_;
      return assumed_;
    }
    const drawn_on inferred = drawn == opened ? decoded_as_ : opposite(decoded_as_);
    ++(inferred == assumed_ ? agreeing_ : disagreeing_);
    return inferred;
  }

  /// The transpose and flips that align a target drawn on `basis` with the decoded image.
  [[nodiscard]] turn turn_from(drawn_on basis, const image_frame& frame) const noexcept {
    if (basis == decoded_as_) return {};
    turn reorient = turn::of(frame.orientation);
    if (decoded_as_ == drawn_on::stored && reorient.transposed)
      std::swap(reorient.mirrored_x, reorient.mirrored_y);
    return reorient;
  }

  /// Reverses the assumption if all of a pass's evidence contradicts it. True asks for a new pass.
  bool reconsider() noexcept {
    if (ambiguous_ == 0 || disagreeing_ == 0 || agreeing_ != 0) return false;
    assumed_ = opposite(assumed_);
    ambiguous_ = disagreeing_ = 0;
    return true;
  }

  /// After the last pass: throws if some targets rest on an assumption that others contradict.
  void check_settled() const {
    if (ambiguous_ == 0 || disagreeing_ == 0) return;
    fail(errc::mismatch, "some masks or boxes have the size of ",
         assumed_ == drawn_on::upright ? "their image's stored pixels" : "the upright image",
         ", and for ", ambiguous_.load(), " more with an EXIF orientation the size cannot tell; ",
         "say what they were drawn on with `drawn_on=upright` or `drawn_on=stored`");
  }

 private:
  static drawn_on opposite(drawn_on basis) noexcept {
    return basis == drawn_on::upright ? drawn_on::stored : drawn_on::upright;
  }

  drawn_on given_;
  drawn_on decoded_as_;
  drawn_on assumed_;
  std::atomic<std::size_t> agreeing_{0};
  std::atomic<std::size_t> disagreeing_{0};
  std::atomic<std::size_t> ambiguous_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_TARGET_ALIGNMENT_HPP
