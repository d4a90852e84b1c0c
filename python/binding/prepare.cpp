// Preparing from files, from a dataset, and from rows that Python hands over.
#include <millrace/formats/detail/file_names.hpp>
#include <millrace/sources.hpp>
#include <millrace/turbo_encoder.hpp>
#include <variant>

#include "job.hpp"

namespace binding {
namespace {

using std::filesystem::path;

std::optional<mr::resize> resize_of(const settings& given) {
  const mr::resize_options how{.filter = given["filter"].as<mr::filter>(),
                               .enlarge = static_cast<bool>(given["size"])};
  if (given["min_side"]) return mr::resize::shorter_side(given["min_side"].count(), how);
  if (given["max_side"]) return mr::resize::longer_side(given["max_side"].count(), how);
  if (!given["size"]) return std::nullopt;
  constexpr std::array fits{mr::resize::exact, mr::resize::crop_to_fit, mr::resize::pad_to_fit};
  return fits.at(given["fit"].count())(given["size"].size(), how);
}

/// Names need not be UTF-8, so they come as bytes.
std::string string_of(nb::handle name) {
  const auto bytes = nb::cast<nb::bytes>(name);
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> classes_of(const settings& given) {
  std::vector<std::string> classes;
  if (!given["classes"]) return classes;
  for (const nb::handle name : given["classes"].held) classes.push_back(string_of(name));
  return classes;
}

/// `samples` is called with no GIL, and passes what `mr::prepare` takes to its argument.
template <class Samples>
nb::tuple prepare_with(const job& work, const settings& given, const Samples& samples) {
  mr::prepare_options options{
      .resize = resize_of(given), .progress = work.reporter(), .stop = work.token()};
  given["store"].into(options.store);
  given["quality"].into(options.quality);
  given["channels"].into(options.decoding.channels);
  given["max_value"].into(options.decoding.max_value);
  given["image_field"].into(options.image_field);
  given["on_bad"].into(options.on_bad);
  given["output"].into(options.output);
  given["drawn_on"].into(options.drawn_on);
  given["mask_fill"].into(options.mask_fill);
  const mr::any_cache cache = cache_in(given["cache"]);
  const mr::thread_pool threads{given["threads"].count()};

  const mr::prepared_dataset made = with_decoder(given["decoder"].count(), [&](const auto& codec) {
    const without_gil scope;
    return samples([&](const auto& data) {
      return mr::prepare(data, options, cache, codec, mr::turbo_encoder{}, threads);
    });
  });
  const mr::prepare_report& done = made.report();
  return nb::make_tuple(mr::any_source{made}, text(made.path().native()), done.decoded, done.reused,
                        done.source_bytes_read, pairs_of(done.skipped), texts(done.changes),
                        made.file_bytes(), done.source_bytes);
}

/// `source` is an open dataset, or a list of paths.
nb::tuple prepare_source(const job& work, nb::dict options, nb::handle source) {
  const settings given{std::move(options)};
  mr::source_options how{.listing = {classes_of(given), work.reporter(), work.token()},
                         .yolo = given["yolo"].as<bool>(),
                         .opening = {.cache = cache_in(given["cache"]),
                                     .copies = mr::copy_use::none,
                                     .progress = work.reporter(),
                                     .stop = work.token()}};
  given["masks"].into(how.listing.masks);
  given["captions"].into(how.captions);
  given["yolo_yaml"].into(how.listing.yolo_yaml);
  given["yolo_rows"].into(how.listing.yolo_rows);
  given["root"].into(how.table.root);
  given["encoding"].into(how.table.encoding);
  given["path_column"].into(how.table.path_column);
  given["label_column"].into(how.table.label_column);
  given["mask_column"].into(how.table.mask_column);
  how.roles = roles_in(given);
  given["boxes_only"].into(how.boxes_only);
  if (std::vector<path> paths; nb::isinstance<nb::list>(source) && nb::try_cast(source, paths)) {
    return prepare_with(work, given, [&](auto prepare) {
      return std::visit(prepare, mr::open_source(paths, how));
    });
  }
  const auto data = nb::cast<mr::any_source>(source);
  return prepare_with(work, given,
                      [&](auto prepare) { return prepare(mr::open_source(data, how)); });
}

/// From (name, kind, element, shape), with each kind and element under the library's name for it.
mr::field field_of(nb::handle described) {
  mr::field made{nb::cast<std::string>(described[0])};
  const auto named = [](auto first, auto last, nb::handle name) {
    for (auto each = first; each <= last; each = decltype(each)(static_cast<int>(each) + 1)) {
      if (to_string(each) == nb::cast<std::string>(name)) return each;
    }
    throw nb::type_error("a field cannot hold values of that type");
  };
  made.kind = named(mr::field_kind::integer, mr::field_kind::image, described[1]);
  made.element = named(mr::element_type::uint8, mr::element_type::boolean, described[2]);
  for (const nb::handle extent : described[3]) {
    made.shape.push_back(extent.is_none() ? mr::varying : nb::cast<std::size_t>(extent));
  }
  return made;
}

/// Takes rows from Python a run at a time, and gives them out one by one with no GIL.
class row_feed {
 public:
  row_feed(mr::sample_stream& samples, nb::object take)
      : samples_{&samples}, take_{share(std::move(take))} {}

  bool next(std::vector<mr::field_value>& values) {
    if (given_ == rows_.size()) refill();
    if (rows_.empty()) return false;
    const auto& row = rows_[given_++];
    if (const auto* reason = std::get_if<std::string>(&row)) throw mr::bad_sample{*reason};
    values = std::get<sample>(row).values;
    return true;
  }

  [[nodiscard]] std::span<const std::byte> file_of(std::size_t field) const {
    return std::get<sample>(rows_[given_ - 1]).files[field];
  }

 private:
  struct sample {
    std::vector<mr::field_value> values;
    std::vector<std::span<const std::byte>> files;  // For each value, or empty.
  };

  void refill() {
    const with_gil gil;
    if (!gil) throw mr::error{mr::errc::cancelled, "Python is exiting"};
    given_ = 0;
    rows_.clear();
    wide_masks_.clear();
    run_ = call(take_, nb::tuple{});
    for (const nb::handle input : run_[1]) samples_->inputs.push_back(string_of(input));
    for (const nb::handle row : run_[0]) {
      if (nb::isinstance<nb::bytes>(row)) {
        rows_.emplace_back(string_of(row));
        continue;
      }
      auto& [values, files] = std::get<sample>(rows_.emplace_back());
      for (const mr::field& each : samples_->schema.fields) {
        const nb::object given = row[values.size()];
        const bool has_file = nb::isinstance<nb::tuple>(given);  // Pixels, and their likely file.
        values.push_back(value_of(each, has_file ? nb::object{given[0]} : given));
        files.emplace_back();
        if (has_file) files.back() = bytes_of(nb::cast<nb::bytes>(given[1]));
      }
    }
  }

  mr::field_value value_of(const mr::field& described, const nb::object& given) {
    if (described.kind == mr::field_kind::integer) return nb::cast<std::int64_t>(given);
    if (described.kind == mr::field_kind::real) return nb::cast<double>(given);
    if (nb::isinstance<nb::bytes>(given)) {
      const auto file = nb::borrow<nb::bytes>(given);
      if (described.kind == mr::field_kind::text)
        return std::string_view{file.c_str(), file.size()};
      if (described.kind == mr::field_kind::image) return mr::stored_image{bytes_of(file)};
      return bytes_of(file);
    }
    const auto values = nb::cast<array_in<>>(given, false);
    const extents shape(values.shape_ptr(), values.shape_ptr() + values.ndim());
    const std::span bytes{static_cast<const std::byte*>(values.data()), values.nbytes()};
    if (described.kind == mr::field_kind::array) {
      return mr::field_value::array(described.element, shape, bytes);
    }
    if (values.itemsize() == 1) {
      return mr::stored_image{bytes, mr::image_encoding::raw, shape.at(1), shape.at(0),
                              shape.at(2)};
    }
    const mr::index_mask mask{{shape.at(1), shape.at(0)}, vector_of<std::uint16_t>(given), 16};
    return mr::stored_image{wide_masks_.emplace_back(mr::encode_mask(mask))};
  }

  mr::sample_stream* samples_;
  shared_object take_;
  nb::object run_;  // Owns what `rows_` point to, with `wide_masks_`.
  std::vector<std::vector<std::byte>> wide_masks_;
  std::vector<std::variant<sample, std::string>> rows_;  // Or why it is bad.
  std::size_t given_ = 0;
};

nb::tuple prepare_rows(const job& work, nb::dict options, const nb::list& fields, nb::object take) {
  const settings given{std::move(options)};
  mr::sample_stream samples{.schema = {.classes = classes_of(given)},
                            .expected_size = given["expected"].count()};
  for (const nb::handle each : fields) samples.schema.fields.push_back(field_of(each));
  mr::assign_roles(samples.schema, roles_in(given));
  if (given["points_are_indices"].as<bool>()) {
    samples.schema.metadata[mr::detail::points_are_indices_key] = "1";
  }
  if (given["key"])
    samples.key = mr::cache_key{"python"}.add("key", given["key"].as<std::string>());
  samples.size_is_exact = samples.expected_size != 0;
  for (const nb::handle input : given["inputs"].held) samples.inputs.push_back(string_of(input));
  row_feed feed{samples, std::move(take)};
  samples.next = [&](std::vector<mr::field_value>& values) { return feed.next(values); };
  samples.file_of = [&](std::size_t field) { return feed.file_of(field); };
  return prepare_with(work, given, [&](auto prepare) { return prepare(samples); });
}

}  // namespace

void bind_prepare(nb::module_& module) {
  module.def("is_dataset", mr::is_dataset, nb::call_guard<without_gil>{});
  module.def("has_image_extension",
             [](const path& name) { return mr::detail::has_image_extension(name.native()); });
  module.def("prepare_source", prepare_source);
  module.def("prepare_rows", prepare_rows);
}

}  // namespace binding
