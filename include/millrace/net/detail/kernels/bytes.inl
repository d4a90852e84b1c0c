// Runs of 8-bit activations: rounding to them, tables, sums and copies.

template <class... OnUse>
void quantize_run(target, const quant_params& coding, const float* values, std::size_t count,
                  std::uint8_t* bytes) {
  const vector_quantizer<OnUse...> quantizer{coding};
  const float_vector scale = all(coding.scale);
  convert_run(
      count,
      [&](std::uint8_t* to, const float* from) {
        float_vector steps[4];
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q)
          steps[q] = hn::Div(hn::LoadU(floats, from + q * float_lanes), scale);
        hn::StoreU(quantizer(steps), octets, to);
      },
      bytes, values);
}

template <class... OnUse>
void look_up_run(target, const lookup_table& table, const std::uint8_t* bytes, std::size_t count,
                 std::uint8_t* results) {
  convert_run(
      count,
      [entries = table.data()](std::uint8_t* to, const std::uint8_t* from) {
        hn::StoreU(table_lookup(entries, hn::LoadU(octets, from)), octets, to);
      },
      results, bytes);
}

template <class... OnUse>
void add_runs(target, const byte_sum& sum, const std::uint8_t* left, const std::uint8_t* right,
              std::size_t count, std::uint8_t* results) {
  const vector_quantizer<OnUse...> quantizer{sum.result, sum.low, sum.high};
  const auto steps_of = [unit = sum.result.scale](const quant_params& coding) {
    return [flip = hn::Set(ints, coding.sign_bit), zero = hn::Set(ints, coding.zero_point),
            factor = all(coding.scale / unit)](const std::uint8_t* from) {
      return optimization_barrier(
          hn::Mul(hn::ConvertTo(floats, hn::Sub(load_widened(from, flip), zero)), factor));
    };
  };
  convert_run(
      count,
      [&, a = steps_of(sum.left), b = steps_of(sum.right)](std::uint8_t* to, const std::uint8_t* x,
                                                           const std::uint8_t* y) {
        float_vector steps[4];
#pragma GCC unroll 4
        for (std::size_t q = 0; q < 4; ++q)
          steps[q] = hn::Add(a(x + q * float_lanes), b(y + q * float_lanes));
        hn::StoreU(quantizer(steps), octets, to);
      },
      results, left, right);
}

/// The sum of the levels, each from 0 to 255.
template <class... OnUse>
std::uint64_t sum_of_levels(target, std::uint8_t flip, const std::uint8_t* bytes,
                            std::size_t count) {
  const hn::FixedTag<std::uint8_t, 16> sixteen;
  const hn::FixedTag<std::uint64_t, 2> two;
  auto sums = hn::Zero(two);
  std::size_t done = 0;
  for (; done + 16 <= count; done += 16)
    sums = hn::Add(sums,
                   hn::SumsOf8(hn::Xor(hn::LoadU(sixteen, bytes + done), hn::Set(sixteen, flip))));
  std::uint64_t total = hn::GetLane(hn::SumOfLanes(two, sums));
  for (; done < count; ++done) total += static_cast<std::uint8_t>(bytes[done] ^ flip);
  return total;
}

/// A block of bytes with two columns that have no gaps, as when doubling a width.
template <class... OnUse>
void pair_bytes(target, const element_block& block) {
  const hn::FixedTag<std::uint8_t, 16> sixteen;
  const auto* const left = static_cast<const std::uint8_t*>(block.in[0].first);
  const std::uint8_t* const right = left + block.in[0].step;
  auto* const to = static_cast<std::uint8_t*>(block.out);
  const std::size_t rows = block.rows;
  for (std::size_t done = 0; done < rows && rows >= 16; done += 16) {
    const std::size_t y = std::min(done, rows - 16);
    hn::StoreInterleaved2(hn::LoadU(sixteen, left + y), hn::LoadU(sixteen, right + y), sixteen,
                          to + 2 * y);
  }
  for (std::size_t y = 0; y < rows && rows < 16; ++y) {
    to[2 * y] = left[y];
    to[2 * y + 1] = right[y];
  }
}
