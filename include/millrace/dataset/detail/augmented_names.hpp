// What `augment` adds to a schema: one field, and metadata.
#ifndef MILLRACE_DATASET_DETAIL_AUGMENTED_NAMES_HPP
#define MILLRACE_DATASET_DETAIL_AUGMENTED_NAMES_HPP

namespace millrace::inline v1::detail::augmented {

inline constexpr const char* geometry_field = "millrace.augment.geometry";
inline constexpr const char* channels = "millrace.augment.channels";
inline constexpr const char* copies = "millrace.augment.copies";
inline constexpr const char* image_field = "millrace.augment.image_field";
inline constexpr const char* samples = "millrace.augment.samples";
inline constexpr const char* seed = "millrace.augment.seed";
inline constexpr const char* source = "millrace.augment.source";
inline constexpr const char* steps = "millrace.augment.steps";
/// If the targets were moved with the images, it is one of the two values below.
inline constexpr const char* targets = "millrace.augment.targets";
inline constexpr const char* with_mask = "mask and shapes";
inline constexpr const char* without_mask = "shapes";

}  // namespace millrace::inline v1::detail::augmented

#endif  // MILLRACE_DATASET_DETAIL_AUGMENTED_NAMES_HPP
