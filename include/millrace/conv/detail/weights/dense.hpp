// Weights in the order that the dense microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_WEIGHTS_DENSE_HPP
#define MILLRACE_CONV_DETAIL_WEIGHTS_DENSE_HPP

#include <cstddef>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// For each group, block and band: a few rows at a time, interleaved, and padded with zeros.
class dense_weights {
 public:
  struct section {
    const float* values;
    std::size_t columns;
  };

  dense_weights(const float* oihw, const layer_geometry& layer, const target_facts& target,
                std::size_t threads)
      : cuts_{layer, dense_tile(target), target, threads} {
    const std::size_t together = dense_tile(target).rows;
    values_.resize(layer.groups * round_up(layer.rows, together) * layer.columns());
    float* next = values_.data();
    for (std::size_t group = 0; group < layer.groups; ++group) {
      const float* matrix = oihw + group * layer.rows * layer.columns();
      for (const column_block& block : cuts_.blocks) {
        starts_.push_back(static_cast<std::size_t>(next - values_.data()));
        for (std::size_t first = 0; first < layer.rows; first += together) {
          const std::size_t count = std::min(together, layer.rows - first);
          block.for_each_column(layer.taps(), [&](std::size_t column) {
            for (std::size_t i = 0; i < count; ++i) {
              next[i] = matrix[(first + i) * layer.columns() + column];
            }
            next += together;
          });
        }
      }
    }
  }

  [[nodiscard]] const blocking& cuts() const noexcept { return cuts_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return values_.size() * sizeof(float); }

  [[nodiscard]] section at(std::size_t group, std::size_t block, std::size_t band) const noexcept {
    const std::size_t columns = cuts_.blocks[block].size();
    const std::size_t start = starts_[group * cuts_.blocks.size() + block];
    return {values_.data() + start + cuts_.band(band).first * columns, columns};
  }

 private:
  blocking cuts_;
  std::vector<float, aligned_allocator<float>> values_;
  std::vector<std::size_t> starts_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_WEIGHTS_DENSE_HPP
