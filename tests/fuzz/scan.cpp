// All of `builtin_decoder`, against libjpeg. For "scan" the input is a JPEG, and its checksum picks
// a crop, a scale and an instruction set. For "seek" it is a JPEG and the stops of a forged index.
#include "image/libjpeg.hpp"
#include "millrace/image.hpp"
#include "millrace/image/detail/crc32.hpp"
#include "target.hpp"

namespace fuzz {
namespace {

/// No image has larger coefficients. With them sums overflow, and libjpeg's own kernels disagree.
bool has_real_coefficients(std::span<const std::byte> file) {
  test::libjpeg_reader reader{file};
  jpeg_decompress_struct& state = reader.state;
  jvirt_barray_ptr* planes = jpeg_read_coefficients(&state);
  for (const jpeg_component_info& part :
       std::span{state.comp_info, static_cast<std::size_t>(state.num_components)}) {
    for (JDIMENSION y = 0; y < part.height_in_blocks; ++y) {
      JBLOCKROW row = *state.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&state),
                                                     planes[part.component_index], y, 1, FALSE);
      for (const JBLOCK& block : std::span{row, part.width_in_blocks}) {
        double energy = 0;
        for (std::size_t i = 0; i < 64; ++i) {
          const double value = 1.0 * block[i] * part.quant_table->quantval[i];
          energy += value * value;
        }
        if (energy > 1400.0 * 1400.0) return false;  // An image's own is at most 1024 squared.
      }
    }
  }
  return true;
}

/// Nothing if the file is no small JPEG.
std::optional<mr::decode_request> request_for(std::span<const std::byte> file) {
  if (!mr::detail::characters_of(file).starts_with("\xFF\xD8\xFF")) return std::nullopt;
  const mr::image_size size = mr::builtin_decoder{}.probe(file).size;
  if (size.area() > 20'000) return std::nullopt;
  mr::random_stream random{mr::detail::crc32(file)};
  const std::vector<mr::isa> sets = mr::supported_isas();
  mr::use_isa(sets[random.below(4) == 0 ? random.below(sets.size()) : 0]);
  mr::rectangle crop{random.below(size.width), random.below(size.height), 0, 0};
  crop.width = 1 + random.below(size.width - crop.left);
  crop.height = 1 + random.below(size.height - crop.top);
  return mr::decode_request{crop, std::size_t{1} << random.below(4)};
}

inputs scan_seeds() {
  mr::random_stream random{1};
  inputs seeds;
  while (seeds.size() < 100) {
    std::string file = test::random_jpeg(random, seeds.size() % 4 == 0 ? 110 : 36);
    if (file.size() < 6000) seeds.push_back(std::move(file));
  }
  return seeds;
}

void run_scan(std::string_view input) {
  const std::span<const std::byte> file = mr::detail::bytes_of_text(input);
  std::optional<mr::decode_request> request = request_for(file);
  if (!request) return;
  const mr::builtin_decoder codec;
  const mr::image_size size = codec.probe(file).size;
  const mr::rectangle everything{0, 0, size.width, size.height};
  mr::image all;
  mr::image part;
  const std::vector<std::byte> index = mr::make_seek_index(file);
  mr::decoded_region whole;
  try {
    whole = codec.decode(file, {everything, request->max_shrink}, all);
  } catch (const mr::error&) {
    require(index.empty(), "a file that is refused has no index");
    codec.decode(file, *request, part);  // The damage may lie below the crop.
    throw;
  }
  require(test::agrees(codec.decode(file, *request, part), request->region, whole.pixels),
          "a crop is part of the whole");
  request->seek_index = index;
  require(test::agrees(codec.decode(file, *request, part), request->region, whole.pixels),
          "an index changes no pixel");

  // There libjpeg's fast path starts again, and keeps coefficients from its first try.
  if (input.find(std::string_view{"\xFF\xFF\0", 3}) != std::string_view::npos) return;
  try {
    require(!has_real_coefficients(file) ||
                test::agrees(whole, everything, test::read_by_libjpeg(file, whole.shrink)),
            "the pixels are libjpeg's");
  } catch (const test::libjpeg_reader::refusal&) {
    // It is stricter about segments that do not shape the pixels.
  }
}

inputs seek_seeds() {
  mr::random_stream random{2};
  inputs seeds;
  while (seeds.size() < 24) {
    const std::string file = test::random_jpeg(random, 140);
    const std::vector<std::byte> index = mr::make_seek_index(mr::detail::bytes_of_text(file));
    if (!index.empty() && file.size() < 20'000)
      seeds.push_back(joined({mr::detail::characters_of(index).substr(8), file}));
  }
  return seeds;
}

void run_seek(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  if (parts.size() != 2) return;
  const std::span<const std::byte> file = mr::detail::bytes_of_text(parts[1]);
  std::optional<mr::decode_request> request = request_for(file);
  if (!request) return;
  const std::string index = little(mr::hash(parts[0], mr::hash(file).low).low).append(parts[0]);
  request->seek_index = mr::detail::bytes_of_text(index);
  mr::image scratch;
  const mr::decoded_region found = mr::builtin_decoder{}.decode(file, *request, scratch);
  require(found.pixels.height() == mr::detail::shrunk(request->region, found.shrink).height,
          "a crop has its rows");
}

const bool added = add("scan", {scan_seeds, run_scan}) && add("seek", {seek_seeds, run_seek});

}  // namespace
}  // namespace fuzz
