// Carries out a canvas's plan in one pass: decoding, resizing, flipping and padding.
#ifndef MILLRACE_IMAGE_DETAIL_RENDERER_HPP
#define MILLRACE_IMAGE_DETAIL_RENDERER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "millrace/image/detail/encoded_image.hpp"
#include "millrace/image/detail/limits.hpp"
#include "millrace/image/detail/render_plan.hpp"
#include "millrace/image/detail/resample/resampler.hpp"
#include "millrace/image/detail/sink.hpp"

namespace millrace::inline v1::detail {

/// Has a source of pixels, and working memory that it keeps from one source to the next.
class renderer {
 public:
  void open(const image_view& frame) noexcept {
    file_.reset();
    frame_ = frame;
    times_settled_ = 0;
  }

  void open(const encoded_image& file) noexcept {
    file_ = file;
    times_settled_ = 0;
  }

  void use_seek_index(std::span<const std::byte> index) noexcept {
    if (file_) file_->use_seek_index(index);
  }

  void verify() {
    if (file_) file_->verify(decoded_);
  }

  void render(const render_plan& plan, const pixel_sink& out) {
    const axis_plan& x = plan.x;
    const axis_plan& y = plan.y;
    if (x.count == 0 || y.count == 0) return out.fill(plan.size(), plan.fill);
    const placed_pixels source = fetch(plan);
    if (plan.pads()) {
      out.fill({x.size(), y.before}, plan.fill);
      out.at(0, y.before).fill({x.before, y.count}, plan.fill);
      out.at(x.before + x.count, y.before).fill({x.after, y.count}, plan.fill);
      out.at(0, y.before + y.count).fill({x.size(), y.after}, plan.fill);
    }
    const pixel_sink inside = out.at(x.before, y.before);
    if (!plan.resizes()) return inside.write(source.pixels, x.flipped, y.flipped);
    resampler_.run(source.pixels, source_size(), plan.kind,
                   x.seen_from(source.origin.x, source.shrink),
                   y.seen_from(source.origin.y, source.shrink), inside);
  }

  void render(const render_plan& plan, image& result) {
    const std::size_t channels = plan.options.channels;
    check_pixels(plan.size(), std::max(plan.options.max_pixels, decode_options{}.max_pixels));
    render(plan, {result.reset(plan.size(), plain_order(channels)).data(), nullptr, plan.size(),
                  channels, layout::hwc});
  }

  /// Renders into an image of its own, which becomes the source.
  void settle(const render_plan& plan) {
    replace([&](image& next) { render(plan, next); });
  }

  /// The image that `make` fills becomes the source. Until then the present one stays as it is.
  template <class Make>
  void replace(const Make& make) {
    image& next = settled_[(times_settled_ + 1) % 2];
    make(next);
    file_.reset();
    frame_ = next;
    ++times_settled_;
  }

  /// Whether `settled()` is already what `plan` would give.
  [[nodiscard]] bool has_settled(const render_plan& plan) const noexcept {
    return times_settled_ != 0 && !plan.resizes() && !plan.pads() && !plan.flips() &&
           plan.size() == frame_.size() && plan.options.channels == frame_.channels();
  }

  [[nodiscard]] mutable_image_view settled() noexcept {
    return settled_[times_settled_ % 2].view();
  }

 private:
  [[nodiscard]] image_size source_size() const noexcept {
    return file_ ? file_->size() : frame_.size();
  }

  /// The part of the source that the output is made of, in grey if the output is.
  placed_pixels fetch(const render_plan& plan) {
    const auto [left, width] = plan.x.needed(plan.kind);
    const auto [top, height] = plan.y.needed(plan.kind);
    const rectangle region{left, top, width, height};
    placed_pixels source =
        file_ ? file_->decode(region, plan.max_shrink(), plan.options, decoded_, turned_)
              : placed_pixels{frame_.part(region),
                              {static_cast<double>(left), static_cast<double>(top)}};
    if (plan.options.channels == 1 && source.pixels.channels() != 1) {
      grey_.reset(source_size(), channel_order::gray);  // Room for any other crop.
      convert_to_grey(source.pixels, grey_.reset(source.pixels.size(), channel_order::gray));
      source.pixels = grey_;
    }
    return source;
  }

  // The source is `file_` if there is one, otherwise `frame_`.
  std::optional<encoded_image> file_;
  image_view frame_;
  std::size_t times_settled_ = 0;

  image decoded_;
  image turned_;
  image grey_;
  std::array<image, 2> settled_;  ///< They take turns, so that one can be made from the other.
  resampler resampler_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RENDERER_HPP
