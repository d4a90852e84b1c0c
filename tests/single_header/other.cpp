#include <millrace.hpp>

namespace mr = millrace;

mr::tensor<float, 4> first_batch(const char* folder) {
  const mr::loader loader{mr::prepare(mr::image_folder{folder}),
                          mr::pipeline{mr::random_resized_crop{32}, mr::normalize::imagenet()},
                          {.batch_size = 2}};
  for (const auto& batch : loader.epoch(0)) return batch.images;
  return {};
}
