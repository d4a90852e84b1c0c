// The definitions behind choice.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_CHOICE_IPP
#define MILLRACE_LOAD_TRANSFORMS_CHOICE_IPP

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/transforms/choice.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE random_apply::random_apply(double probability, std::vector<any_transform> steps)
    : probability_{detail::checked_probability(probability, "random_apply")},
      steps_(std::move(steps)) {}

MILLRACE_INLINE void random_apply::operator()(canvas& picture, random_stream& random) const {
  if (!random.chance(probability_)) return;
  for (const any_transform& step : steps_) step(picture, random);
}

MILLRACE_INLINE std::string random_apply::describe() const {
  std::string text = "random_apply(" + detail::exact_text(probability_);
  for (const any_transform& step : steps_) text += ", " + step.describe();
  return text + ")";
}

MILLRACE_INLINE one_of::one_of(std::vector<any_transform> steps, std::vector<double> weights)
    : steps_(std::move(steps)), weights_{std::move(weights)} {
  if (weights_.empty()) weights_.assign(steps_.size(), 1);
  if (weights_.size() != steps_.size()) {
    detail::fail(errc::invalid_argument, "one_of has ", steps_.size(), " steps but ",
                 weights_.size(), " weights");
  }
  for (const double weight : weights_) {
    total_ += detail::checked(weight, 0, 1e100, "one_of", "weights");
  }
  if (total_ == 0) detail::fail(errc::invalid_argument, "one_of needs a step of weight above 0");
}

MILLRACE_INLINE void one_of::operator()(canvas& picture, random_stream& random) const {
  double place = random.uniform(0, total_);
  std::size_t picked = 0;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    if (place >= 0 && weights_[at] > 0) picked = at;
    place -= weights_[at];
  }
  steps_[picked](picture, random);
}

MILLRACE_INLINE std::string one_of::describe() const {
  std::string text = "one_of(";
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    text += detail::concat(at == 0 ? "" : ", ", detail::exact_text(weights_[at]), ": ",
                           steps_[at].describe());
  }
  return text + ")";
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_CHOICE_IPP
