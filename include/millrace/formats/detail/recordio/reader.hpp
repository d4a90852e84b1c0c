// MXNet's RecordIO. A record is any bytes; those of im2rec are a header, labels and an image.
#ifndef MILLRACE_FORMATS_DETAIL_RECORDIO_READER_HPP
#define MILLRACE_FORMATS_DETAIL_RECORDIO_READER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "millrace/formats/detail/foreign_file.hpp"
#include "millrace/formats/detail/recordio/frames.hpp"
#include "millrace/formats/detail/recordio/scan.hpp"
#include "millrace/formats/detail/scan_index.hpp"

namespace millrace::inline v1::detail::recordio {

template <class... OnUse>
class reader final : public foreign_file {
 public:
  explicit reader(input_file& input) : foreign_file{input} {
    if (const auto list_place = find_list(input.named())) {
      input_file list = input.companion(*list_place);
      depend_on(list);
      index_ = index_once(input, cache_key{"recordio-index"}.add("idx", list.content()),
                          [&] { return scan(input.scan(), &list.scan()); });
    } else {
      index_ = index_once(input, cache_key{"recordio-index"},
                          [&] { return scan(input.scan(), nullptr); });
    }
    samples_ = index_.array<entry>(0);
    expect_of_index(index_.array<summary>(1).size() == 1);
    all_ = index_.array<summary>(1).front();
    describe({fields_for(all_)}, samples_.size());
  }

  /// Labels are reals in all of the files if they are in one.
  static void share_fields(std::span<const std::shared_ptr<reader>> files) {
    if (std::none_of(files.begin(), files.end(),
                     [](const auto& each) { return each->all_.has_fractions != 0; })) {
      return;
    }
    for (const auto& each : files) {
      each->all_.has_fractions = 1;
      each->describe({fields_for(each->all_)}, each->samples_.size());
    }
  }

 private:
  /// The .idx of train.rec or train.rec.gz, which may be gzipped too.
  static std::optional<location> find_list(const location& place) {
    const std::filesystem::path records = place.path.filename();
    std::filesystem::path plain = records;
    if (plain.extension() == ".gz" || plain.extension() == ".GZ") plain.replace_extension();
    for (const std::filesystem::path& name : {plain, records}) {
      for (const char* extension : {".idx", ".idx.gz"}) {
        auto list = std::filesystem::path{name}.replace_extension(extension);
        if (auto found = list == records ? std::nullopt : place.beside(list)) return found;
      }
      if (plain == records) break;
    }
    return std::nullopt;
  }

  static std::vector<field> fields_for(const summary& all) {
    std::vector<field> list{all.has_images ? field::image("image") : field::bytes("data")};
    if (!all.has_headers) return list;
    list.push_back(all.has_fractions ? field::real("label") : field::integer("label"));
    list.push_back(field::integer("id"));
    if (all.label_count != 0) list.push_back(field::array<float>("labels", {all.label_count}));
    return list;
  }

  byte_range range_of(std::size_t index, read_buffer& /*unused*/) const override {
    return {samples_[index].offset, samples_[index].stored_size};
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    const entry& record = samples_[index];
    auto contents = contents_of(record, bytes(range_of(index, buffer), buffer), buffer);
    if (all_.has_headers) {
      const auto header = image_header::of(contents, contents.size());
      if (!header || !all_.allows(*header)) {
        damaged(index, record.offset, "it has changed since the file was opened");
      }
      values[1] = all_.has_fractions ? field_value{double{header->label}}
                                     : field_value{std::llround(header->label)};
      values[2] = header->id;
      if (all_.label_count != 0) {
        const std::size_t count = std::max<std::size_t>(header->label_count, 1);
        const std::size_t at = header->label_count == 0 ? 4 : sizeof(image_header);
        values[3] = aligned_array(element_type::float32, {&count, 1},
                                  contents.subspan(at, count * sizeof(float)), buffer);
      }
      contents = contents.subspan(header->size_with_labels());
    }
    values[0] = all_.has_images ? field_value{stored_image{contents}} : field_value{contents};
  }

  scan_index index_;
  std::span<const entry> samples_;
  summary all_;
};

}  // namespace millrace::inline v1::detail::recordio

#endif  // MILLRACE_FORMATS_DETAIL_RECORDIO_READER_HPP
