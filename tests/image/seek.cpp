#include "image/samples.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "support/guarded.hpp"

namespace {

struct indexed_photo {
  std::string file = test::read(test::cat_photo());
  std::vector<std::byte> index = mr::make_seek_index(test::as_bytes(file));
  mr::image whole = mr::decode_image(test::as_bytes(file));
  mr::rectangle block{whole.size().width / 2, whole.size().height / 2, 60, 50};

  [[nodiscard]] mr::image crop(std::span<const std::byte> with) const {
    const mr::builtin_decoder codec;
    mr::canvas picture;
    picture.open(test::as_bytes(file), codec);
    picture.use_seek_index(with);
    picture.crop(block);
    return picture.to_image();
  }

  [[nodiscard]] bool is_right(const mr::image& found) const {
    return test::same_pixels(found, whole.view().part(block));
  }

  /// Gives the index the checksum that docs/format.md defines.
  void sign(std::span<std::byte> forged) const {
    mr::detail::store_unaligned(forged.data(), mr::hash(forged.subspan(8), mr::hash(file).low).low);
  }
};

}  // namespace

TEST_CASE_FIXTURE(indexed_photo, "with a seek index, the data above a crop are not read") {
  REQUIRE_FALSE(index.empty());
  CHECK(index.size() + 8 <= file.size() / 50);
  file.replace(file.rfind("\xFF\xDA") + 100, 2, "\xFF\xD9");
  test::check_error(mr::errc::corrupt, {"cut short"}, [&] { return crop(index); });
  sign(index);
  CHECK(is_right(crop(index)));
}

TEST_CASE_FIXTURE(indexed_photo,
                  "an index that is damaged, cut or another file's changes no pixel") {
  for (std::size_t at = 0; at < index.size(); ++at) {
    index[at] ^= std::byte{1};
    REQUIRE(is_right(crop(index)));
    index[at] ^= std::byte{1};
    REQUIRE(is_right(crop(std::span{index}.first(at))));
  }
  CHECK(is_right(crop(mr::make_seek_index(test::as_bytes(std::string{file}.insert(2, "\xFF"))))));
}

TEST_CASE_FIXTURE(indexed_photo, "a forged index gives pixels or an error, and is not overrun") {
  mr::random_stream random{4};
  const test::guarded<std::byte> copy{index.size(), test::guard::after};
  const std::span forged{copy.data(), index.size()};
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::ranges::copy(index, forged.begin());
    for (int i = 0; i < 20; ++i)
      forged[random.below(forged.size())] = static_cast<std::byte>(random.next());
    sign(forged);
    try {
      CHECK(crop(forged).size() == block.size());
    } catch (const mr::error& failure) {
      CHECK(failure.code() == mr::errc::corrupt);
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE_FIXTURE(indexed_photo, "there is no index for a damaged JPEG, or for another format") {
  CHECK(mr::make_seek_index(test::as_bytes(file.substr(0, file.size() - 50) + "\xFF\xD9")).empty());
  CHECK(mr::make_seek_index(test::as_bytes("P5 1 1 255\nx")).empty());
  CHECK(mr::make_seek_index({}).empty());
}
