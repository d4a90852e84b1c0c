// Steps that decide by chance which other steps run.
#ifndef MILLRACE_LOAD_TRANSFORMS_CHOICE_HPP
#define MILLRACE_LOAD_TRANSFORMS_CHOICE_HPP

#include <string>
#include <utility>
#include <vector>

#include "millrace/load/any_step.hpp"

namespace millrace::inline v1 {

/// torchvision's RandomApply: with the given probability all of the steps in order, else none.
class random_apply {
 public:
  random_apply(double probability, std::vector<any_transform> steps);

  template <transform... Steps>
  random_apply(double probability, Steps... steps)
      : random_apply(probability, std::vector<any_transform>{any_transform(std::move(steps))...}) {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  double probability_;
  std::vector<any_transform> steps_;
};

/// torchvision's RandomChoice: runs one of the steps, drawn uniformly or by `weights`.
class one_of {
 public:
  explicit one_of(std::vector<any_transform> steps, std::vector<double> weights = {});

  template <transform First, transform Second, transform... Rest>
  one_of(First first, Second second, Rest... rest)
      : one_of(std::vector<any_transform>{any_transform(std::move(first)),
                                          any_transform(std::move(second)),
                                          any_transform(std::move(rest))...}) {}

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  std::vector<any_transform> steps_;
  std::vector<double> weights_;
  double total_ = 0;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_CHOICE_HPP
