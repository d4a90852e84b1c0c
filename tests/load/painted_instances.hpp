// The painted source, with a mask and keypoints for its box.
#ifndef MILLRACE_TESTS_LOAD_PAINTED_INSTANCES_HPP
#define MILLRACE_TESTS_LOAD_PAINTED_INSTANCES_HPP

#include "painted.hpp"

namespace test {

/// The keypoints lie in the block: a head above a left hand and a right hand.
struct painted_instances {
  painted_source plain;
  mr::schema described = plain.schema();

  painted_instances() {
    described.fields.push_back(mr::field_for(mr::role::box_masks));
    described.fields.push_back(mr::keypoints_field(3));
    mr::assign_roles(described, {.flip_pairs = mr::joint_pairs{{1, 2}}});
  }

  [[nodiscard]] std::size_t size() const { return plain.size(); }
  [[nodiscard]] const mr::schema& schema() const { return described; }
  [[nodiscard]] mr::digest identity() const { return {plain.size(), 1000}; }

  mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    const auto kept = [&]<class Value>(const std::vector<Value>& all) {
      auto* const room =
          reinterpret_cast<Value*>(buffer.allocate(all.size() * sizeof(Value)).data());
      return std::span<const Value>{room, std::uninitialized_copy(all.begin(), all.end(), room)};
    };
    const mr::record_view record = plain.read(index, buffer);
    std::vector<mr::field_value> values{record.values().begin(), record.values().end()};
    const auto indices = record["mask"].bytes();
    const mr::instance_mask mask = mr::mask_from_pixels(
        {reinterpret_cast<const std::uint8_t*>(indices.data()), indices.size()},
        painted_source::size_of(index));
    values.emplace_back(kept(mr::encode_instance_masks({&mask, 1}, mask.size)));
    const auto middle = record["points"].elements<float>();
    const float x = middle[0];
    const float y = middle[1];
    values.push_back(mr::keypoints_value(
        kept(std::vector<mr::joint>{{x, y - 3, 2}, {x - 3, y + 3, 2}, {x + 3, y + 3, 2}}), 3));
    return {described, kept(values)};
  }
};

}  // namespace test

#endif  // MILLRACE_TESTS_LOAD_PAINTED_INSTANCES_HPP
