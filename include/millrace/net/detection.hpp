// Detections, and non-maximum suppression.
#ifndef MILLRACE_NET_DETECTION_HPP
#define MILLRACE_NET_DETECTION_HPP

#include <algorithm>
#include <cstddef>
#include <vector>

namespace millrace::inline v1 {

struct detection {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;
  float score = 0;
  std::size_t label = 0;

  friend bool operator==(const detection&, const detection&) = default;
};

/// The area that two boxes have in common, over the area that either covers.
inline float intersection_over_union(const detection& a, const detection& b) noexcept {
  const auto area = [](float width, float height) {
    return std::max(width, 0.0F) * std::max(height, 0.0F);
  };
  const float common = area(std::min(a.right, b.right) - std::max(a.left, b.left),
                            std::min(a.bottom, b.bottom) - std::max(a.top, b.top));
  return common == 0 ? 0
                     : common / (area(a.right - a.left, a.bottom - a.top) +
                                 area(b.right - b.left, b.bottom - b.top) - common);
}

struct suppression_options {
  float min_score = 0.25F;
  float max_overlap = 0.45F;  ///< As `intersection_over_union`.
  bool by_label = true;       ///< A box suppresses only those of its own label.
  std::size_t max_detections = 300;
};

/// The indices of the boxes that survive non-maximum suppression, highest score first. Equal scores
/// keep their order, and NaN scores are dropped.
template <class... OnUse>
std::vector<std::size_t> unsuppressed_indices(const std::vector<detection>& found,
                                              const suppression_options& options = {}) {
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i].score >= options.min_score) ranked.push_back(i);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](std::size_t a, std::size_t b) { return found[a].score > found[b].score; });
  std::vector<std::size_t> kept;
  for (const std::size_t next : ranked) {
    if (kept.size() == options.max_detections) break;
    const auto suppresses = [&](std::size_t better) {
      return (!options.by_label || found[better].label == found[next].label) &&
             intersection_over_union(found[better], found[next]) > options.max_overlap;
    };
    if (std::none_of(kept.begin(), kept.end(), suppresses)) kept.push_back(next);
  }
  return kept;
}

/// The boxes at `unsuppressed_indices`.
template <class... OnUse>
std::vector<detection> non_max_suppression(const std::vector<detection>& found,
                                           const suppression_options& options = {}) {
  std::vector<detection> kept;
  for (const std::size_t index : unsuppressed_indices<OnUse...>(found, options))
    kept.push_back(found[index]);
  return kept;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_DETECTION_HPP
