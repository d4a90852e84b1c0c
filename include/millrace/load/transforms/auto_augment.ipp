// The definitions behind auto_augment.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_IPP
#define MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_IPP

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/detail/transforms/draws.hpp"
#include "millrace/load/detail/transforms/operations.hpp"
#include "millrace/load/detail/transforms/sub_policies.hpp"
#include "millrace/load/detail/transforms/weighted_sum.hpp"
#include "millrace/load/transforms/auto_augment.hpp"

namespace millrace::inline v1 {

namespace detail {

inline constexpr std::size_t most_chains = 64;

inline void check_auto_augment(const auto_augment_options& options, const char* owner) {
  check_warp_filter(options.filter, owner);
  if (options.bins >= 2) return;
  fail(errc::invalid_argument, owner, " needs at least 2 bins, not ", options.bins);
}

inline std::string auto_augment_text(const auto_augment_options& options) {
  return concat(options.bins, " bins, ", to_string(options.filter), ", fill ",
                color_text(options.fill), ")");
}

}  // namespace detail

MILLRACE_INLINE rand_augment::rand_augment(std::size_t operations, std::size_t magnitude,
                                           const auto_augment_options& options)
    : operations_{operations}, magnitude_{magnitude}, options_{options} {
  detail::check_auto_augment(options, "rand_augment");
  if (magnitude < options.bins) return;
  detail::fail(errc::invalid_argument, "rand_augment needs a magnitude from 0 to ",
               options.bins - 1, ", not ", magnitude);
}

MILLRACE_INLINE void rand_augment::operator()(canvas& picture, random_stream& random) const {
  const detail::largest_magnitudes most = detail::auto_augment_magnitudes(picture.size());
  for (std::size_t done = 0; done < operations_; ++done) {
    detail::apply_operation(picture, random, detail::draw_operation(random), magnitude_, most,
                            options_);
  }
}

MILLRACE_INLINE std::string rand_augment::describe() const {
  return detail::concat("rand_augment(", operations_, " at magnitude ", magnitude_, " of ",
                        detail::auto_augment_text(options_));
}

MILLRACE_INLINE trivial_augment_wide::trivial_augment_wide(const auto_augment_options& options)
    : options_{options} {
  detail::check_auto_augment(options, "trivial_augment_wide");
}

MILLRACE_INLINE void trivial_augment_wide::operator()(canvas& picture,
                                                      random_stream& random) const {
  constexpr detail::largest_magnitudes most{
      .shear = 0.99, .translate = {32, 32}, .degrees = 135, .factor = 0.99, .dropped_bits = 6};
  const std::size_t bin = random.below(options_.bins);
  detail::apply_operation(picture, random, detail::draw_operation(random), bin, most, options_);
}

MILLRACE_INLINE std::string trivial_augment_wide::describe() const {
  return "trivial_augment_wide(" + detail::auto_augment_text(options_);
}

MILLRACE_INLINE auto_augment::auto_augment(auto_augment_policy policy,
                                           const auto_augment_policy_options& options)
    : policy_{policy}, options_{detail::policy_bins, options.filter, options.fill} {
  detail::check_auto_augment(options_, "auto_augment");
}

MILLRACE_INLINE void auto_augment::operator()(canvas& picture, random_stream& random) const {
  const auto& choices = detail::sub_policies_of(policy_);
  const detail::largest_magnitudes most = detail::auto_augment_magnitudes(picture.size());
  for (const detail::policy_step& step : choices[random.below(std::size(choices))]) {
    if (!random.chance(step.probability)) continue;
    detail::apply_operation(picture, random, step.operation, step.bin, most, options_);
  }
}

MILLRACE_INLINE std::string auto_augment::describe() const {
  return detail::concat("auto_augment(", to_string(policy_), ", ",
                        detail::auto_augment_text(options_));
}

MILLRACE_INLINE aug_mix::aug_mix(const aug_mix_options& options) : options_{options} {
  const auto check = [](std::size_t count, std::size_t least, std::size_t most, const char* name) {
    detail::checked(static_cast<double>(count), static_cast<double>(least),
                    static_cast<double>(most), "aug_mix", name);
  };
  check(options.severity, 1, detail::policy_bins, "severity");
  check(options.mixture_width, 1, detail::most_chains, "mixture_width");
  check(options.chain_depth, 0, 1000, "chain_depth");
  detail::checked(options.alpha, 1e-6, 1e6, "aug_mix", "alpha");
  detail::check_warp_filter(options.filter, "aug_mix");
}

MILLRACE_INLINE void aug_mix::run_chain(canvas& chain, bool may_move, random_stream& random) const {
  using enum detail::auto_operation;
  // Five that move pixels, four that every chain has, and four for `all_operations`.
  static constexpr std::array operations{
      shear_x,      shear_y,  translate_x, translate_y, rotate,   posterize, solarize,
      autocontrast, equalize, brightness,  saturation,  contrast, sharpness};
  const std::size_t first = may_move ? 0 : 5;
  const std::size_t end = options_.all_operations ? operations.size() : 9;
  detail::largest_magnitudes most = detail::auto_augment_magnitudes(chain.size());
  most.translate = {static_cast<double>(chain.size().width) / 3,
                    static_cast<double>(chain.size().height) / 3};
  most.most_bits = 4;
  const std::size_t depth = options_.chain_depth != 0 ? options_.chain_depth : 1 + random.below(3);
  for (std::size_t done = 0; done < depth; ++done) {
    const detail::auto_operation picked = operations[first + random.below(end - first)];
    detail::apply_operation(chain, random, picked, random.below(options_.severity), most,
                            {detail::policy_bins, options_.filter, options_.fill});
  }
}

MILLRACE_INLINE void aug_mix::operator()(canvas& picture, random_stream& random) const {
  std::array<double, 2> own_and_rest{};
  std::array<double, detail::most_chains> room{};
  const std::span shares{room.data(), options_.mixture_width};
  detail::draw_dirichlet(options_.alpha, own_and_rest, random);
  detail::draw_dirichlet(options_.alpha, shares, random);

  const mutable_image_view original = picture.pixels();
  detail::weighted_sum sum{detail::values_of(original)};
  thread_local canvas chain;
  for (const double share : shares) {
    chain.open(original, original.channels());
    run_chain(chain, !picture.has_targets(), random);
    sum.add(chain.pixels().data(), share * own_and_rest[1]);
  }
  sum.finish();
}

MILLRACE_INLINE std::string aug_mix::describe() const {
  return detail::concat(
      "aug_mix(", options_.mixture_width, " chains of depth ", options_.chain_depth, ", alpha ",
      detail::exact_text(options_.alpha), options_.all_operations ? ", all operations" : "",
      ", severity ", options_.severity, " of ",
      detail::auto_augment_text({detail::policy_bins, options_.filter, options_.fill}));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_IPP
