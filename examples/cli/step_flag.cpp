#include "step_flag.hpp"

#include <charconv>
#include <cmath>
#include <vector>

#include "command.hpp"
#include "image_flags.hpp"

namespace cli {
namespace {

std::vector<std::string> pieces_of(const std::string& text, char separator) {
  std::vector<std::string> pieces{""};
  for (const char letter : text) {
    if (letter == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

[[noreturn]] void refuse_step(const std::string& cause) {
  throw mr::error{mr::errc::invalid_argument, cause};
}

/// What follows a step's name.
struct step_arguments {
  std::vector<std::string> words;

  [[nodiscard]] bool has(std::size_t at) const { return at < words.size(); }

  [[nodiscard]] double number(std::size_t at, double otherwise = 0) const {
    if (!has(at)) return otherwise;
    const char* const end = words[at].data() + words[at].size();
    double value = 0;
    const auto [stop, failure] = std::from_chars(words[at].data(), end, value);
    if (stop == end && failure == std::errc{} && std::isfinite(value)) return value;
    refuse_step('"' + words[at] + "\" is not a number");
  }

  [[nodiscard]] std::size_t count(std::size_t at, double otherwise = 0) const {
    const double value = number(at, otherwise);
    if (value >= 0 && value <= 65535 && value == std::floor(value)) {
      return static_cast<std::size_t>(value);
    }
    refuse_step('"' + words[at] + "\" is not a whole number from 0 to 65535");
  }

  [[nodiscard]] mr::image_size size(std::size_t at) const {
    if (const auto found = size_in(words[at])) return *found;
    refuse_step('"' + words[at] + "\" is not N or WIDTHxHEIGHT, from 1");
  }

  /// `step`, left to chance if there is a probability at `at`.
  [[nodiscard]] mr::any_transform maybe(std::size_t at, const mr::any_transform& step) const {
    return has(at) ? mr::random_apply{number(at), step} : step;
  }
};

struct step_form {
  std::string text;                 ///< The name, then the arguments.
  std::vector<std::size_t> counts;  ///< How many arguments it may have.
  chosen_step (*make)(const step_arguments&);

  [[nodiscard]] std::string name() const { return text.substr(0, text.find_first_of(":[")); }
};

std::vector<step_form> forms_that_move() {
  using given = const step_arguments&;
  return {
      {"resize:S",
       {1},
       [](given all) -> chosen_step {
         const bool exact = all.words[0].find_first_of("xX") != std::string::npos;
         return exact ? mr::resize::exact(all.size(0)) : mr::resize{all.size(0).width};
       }},
      {"center-crop:S", {1}, [](given all) -> chosen_step { return mr::center_crop{all.size(0)}; }},
      {"random-crop:S[:PAD]",
       {1, 2},
       [](given all) -> chosen_step {
         return mr::random_crop{all.size(0), {.padding = all.count(1), .pad_if_needed = true}};
       }},
      {"random-resized-crop:S[:MIN:MAX]",
       {1, 3},
       [](given all) -> chosen_step {
         return mr::random_resized_crop{all.size(0), {all.number(1, 0.08), all.number(2, 1)}};
       }},
      {"scale-jitter:S[:MIN:MAX]",
       {1, 3},
       [](given all) -> chosen_step {
         return mr::scale_jitter{all.size(0), {{all.number(1, 0.1), all.number(2, 2)}}};
       }},
      {"flip[:P]",
       {0, 1},
       [](given all) -> chosen_step { return mr::random_flip{all.number(0, 0.5)}; }},
      {"vertical-flip[:P]",
       {0, 1},
       [](given all) -> chosen_step { return mr::random_vertical_flip{all.number(0, 0.5)}; }},
      {"rotate:DEGREES[:MAX]",
       {1, 2},
       [](given all) -> chosen_step {
         if (!all.has(1)) return mr::random_rotation{all.number(0)};
         return mr::random_rotation{mr::interval{all.number(0), all.number(1)}};
       }},
      {"affine:DEGREES[:SHIFT[:MIN:MAX[:SHEAR]]]",
       {1, 2, 4, 5},
       [](given all) -> chosen_step {
         return mr::random_affine{{.degrees = mr::interval::around(all.number(0)),
                                   .translate = {all.number(1), all.number(1)},
                                   .scale = {all.number(2, 1), all.number(3, 1)},
                                   .shear_x = mr::interval::around(all.number(4))}};
       }},
  };
}

std::vector<step_form> forms_that_paint() {
  using given = const step_arguments&;
  return {
      {"jitter:S[:CONTRAST:SATURATION:HUE[:P]]",
       {1, 4, 5},
       [](given all) -> chosen_step {
         const double each = all.number(0);
         return all.maybe(
             4, mr::color_jitter{{each, all.number(1, each), all.number(2, each), all.number(3)}});
       }},
      {"grayscale[:P]",
       {0, 1},
       [](given all) -> chosen_step { return mr::random_grayscale{all.number(0, 1)}; }},
      {"blur:SIGMA[:MAX[:P]]",
       {1, 2, 3},
       [](given all) -> chosen_step {
         return all.maybe(2, mr::gaussian_blur{{{all.number(0), all.number(1, all.number(0))}}});
       }},
      {"sharpness:FACTOR[:P]",
       {1, 2},
       [](given all) -> chosen_step { return all.maybe(1, mr::sharpness{all.number(0)}); }},
      {"solarize[:THRESHOLD[:P]]",
       {0, 1, 2},
       [](given all) -> chosen_step { return all.maybe(1, mr::solarize{all.number(0, 128)}); }},
      {"posterize:BITS[:P]",
       {1, 2},
       [](given all) -> chosen_step {
         return all.maybe(1, mr::posterize{static_cast<int>(all.count(0))});
       }},
      {"equalize[:P]",
       {0, 1},
       [](given all) -> chosen_step { return all.maybe(0, mr::equalize{}); }},
      {"autocontrast[:P]",
       {0, 1},
       [](given all) -> chosen_step { return all.maybe(0, mr::autocontrast{}); }},
      {"invert[:P]", {0, 1}, [](given all) -> chosen_step { return all.maybe(0, mr::invert{}); }},
      {"erase[:P]",
       {0, 1},
       [](given all) -> chosen_step { return mr::random_erasing{{all.number(0, 0.5)}}; }},
      {"cutout:S[:P]",
       {1, 2},
       [](given all) -> chosen_step {
         return mr::cutout{all.size(0), {all.number(1, 1)}};
       }},
  };
}

std::vector<step_form> forms_that_combine() {
  using given = const step_arguments&;
  return {
      {"randaugment[:N:M]",
       {0, 2},
       [](given all) -> chosen_step {
         return mr::rand_augment{all.count(0, 2), all.count(1, 9)};
       }},
      {"trivialaugment", {0}, [](given) -> chosen_step { return mr::trivial_augment_wide{}; }},
      {"mosaic[:S[:P]]",
       {0, 1, 2},
       [](given all) -> chosen_step {
         return mr::mosaic{all.has(0) ? all.size(0) : mr::image_size{}, {all.number(1, 1)}};
       }},
      {"mixup[:ALPHA]",
       {0, 1},
       [](given all) -> chosen_step {
         return mr::mixup_or_cutmix{mr::mixup{all.number(0, 1)}, mr::cutmix{}, 0};
       }},
      {"cutmix[:ALPHA]",
       {0, 1},
       [](given all) -> chosen_step {
         return mr::mixup_or_cutmix{mr::mixup{}, mr::cutmix{all.number(0, 1)}, 1};
       }},
      {"mixup-or-cutmix[:ALPHA:ALPHA]",
       {0, 2},
       [](given all) -> chosen_step {
         return mr::mixup_or_cutmix{mr::mixup{all.number(0, 0.2)}, mr::cutmix{all.number(1, 1)}};
       }},
  };
}

std::vector<step_form> all_forms() {
  std::vector<step_form> all;
  for (const auto& some : {forms_that_move(), forms_that_paint(), forms_that_combine()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

/// So that `RandAugment`, `rand_augment` and `randaugment` are one name.
std::string plain_name(std::string name) {
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  return CLI::detail::to_lower(name);
}

chosen_step single_step_in(const std::string& text) {
  const std::vector<std::string> pieces = pieces_of(text, ':');
  const step_arguments given{{pieces.begin() + 1, pieces.end()}};
  for (const step_form& form : all_forms()) {
    if (plain_name(form.name()) != plain_name(pieces.front())) continue;
    if (std::count(form.counts.begin(), form.counts.end(), given.words.size()) == 0) {
      refuse_step("its form is " + form.text);
    }
    return form.make(given);
  }
  refuse_step("there is no such step. The steps are:" + step_forms());
}

}  // namespace

chosen_step step_in(const std::string& text) {
  try {
    if (text.find('|') == std::string::npos) return single_step_in(text);
    std::vector<mr::any_transform> choices;
    for (const std::string& piece : pieces_of(text, '|')) {
      const chosen_step step = single_step_in(piece);
      if (!std::holds_alternative<mr::any_transform>(step)) {
        refuse_step(piece + " takes other samples, so it cannot be one of a choice");
      }
      choices.push_back(std::get<mr::any_transform>(step));
    }
    return mr::one_of{choices};
  } catch (const mr::error& cause) {
    throw CLI::ValidationError{"--step", '"' + text + "\": " + cause.what()};
  }
}

std::string step_forms() {
  std::string text;
  for (const step_form& form : all_forms()) text += "\n  " + form.text;
  return text;
}

}  // namespace cli
