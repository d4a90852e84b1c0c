// Opening datasets, and reading their samples.
#include <millrace/dataset.hpp>
#include <millrace/dataset/detail/field_choice.hpp>
#include <millrace/dataset/detail/value_range_check.hpp>
#include <millrace/formats.hpp>
#include <millrace/image/detail/targets/mask_fill.hpp>
#include <millrace/load/survey.hpp>

#include "job.hpp"

namespace binding {
namespace {

mr::any_source open_files(const job& work, nb::dict options) {
  const settings given{std::move(options)};
  const auto paths = given["paths"].as<std::vector<std::filesystem::path>>();
  mr::open_options how{.cache = cache_in(given["cache"]),
                       .copies = given["cache"] ? mr::copy_use::warmest : mr::copy_use::none,
                       .progress = work.reporter(),
                       .stop = work.token()};
  given["max_unpacked"].into(how.max_unpacked_bytes);
  given["retries"].into(how.remote.retries);
  if (given["timeout_ms"]) {
    how.remote.timeout = std::chrono::milliseconds{given["timeout_ms"].as<std::int64_t>()};
  }
  std::size_t budget = mr::streamed::default_budget;
  given["memory"].into(budget);
  const bool streamed = given["streamed"].as<bool>();
  return released([&] {
    return streamed ? mr::open_dataset(paths, how, mr::streamed{budget})
                    : mr::open_dataset(paths, how);
  });
}

mr::raster_fields rasters_of(const mr::schema& described) {
  return mr::raster_fields::of(described, mr::detail::choose_image(described, {}));
}

/// Of height, width and channels, as an image is.
nb::object decoded_raster(const mr::raster_field& field, const mr::field_value& value) {
  mr::raster scratch;
  std::vector<std::byte> values;
  const mr::raster_view planes = released([&] {
    const mr::raster_view found = field.read(value, scratch);
    values.resize(found.bytes());
    mr::write_raster(found, values.data(), mr::layout::hwc);
    return found;
  });
  return array_as(planes.element, values.data(),
                  {planes.size.height, planes.size.width, planes.channels});
}

nb::dict read_sample(const mr::any_source& data, std::size_t index, bool decode) {
  mr::read_buffer buffer;
  const mr::record_view record = released([&] {
    data.check_unchanged({&index, 1});
    if (data.is_remote()) data.prefetch({&index, 1});  // A loop over the samples then reads ahead.
    return data.read(index, buffer);
  });
  const mr::schema& described = data.schema();
  const auto targets = mr::target_fields::of(described, mr::detail::choose_image(described, {}));
  const mr::raster_fields rasters = rasters_of(described);
  nb::dict values;
  for (std::size_t position = 0; position < record.size(); ++position) {
    const mr::field_value& value = record[position];
    const bool wanted = decode && value.kind() == mr::field_kind::image;
    const nb::object name = text(described.fields[position].name);
    if (const mr::raster_field* raster = rasters.find(position); decode && raster != nullptr) {
      values[name] = decoded_raster(*raster, value);
    } else if (wanted && position == targets.mask) {
      values[name] = decoded_mask(value.image());
    } else if (decode && position == targets.box_masks) {
      std::vector<mr::instance_mask> masks;
      const mr::image_size size = mr::decode_instance_masks(value.bytes(), masks);
      values[name] = drawn_masks(masks, size);
    } else if (wanted && value.image().encoding == mr::image_encoding::encoded) {
      values[name] = pixels_of(released([&] {
        return mr::detail::decode_field(data, position, value.bytes(), mr::builtin_decoder{});
      }));
    } else {
      values[name] = to_python(value);
    }
  }
  return values;
}

/// Rows of height and width.
nb::object image_sizes(const job& work, const mr::any_source& data, const nb::dict& options) {
  const settings given{options};
  mr::survey_options how{.progress = work.reporter(), .stop = work.token()};
  given["image_field"].into(how.field);
  given["on_bad"].into(how.on_bad);
  const auto sizes = with_decoder(given["decoder"].count(), [&](const auto& codec) {
    return released([&] { return mr::image_sizes_of(data, how, codec); });
  });
  std::vector<std::int64_t> rows;
  for (const auto& [width, height] : sizes) {
    rows.insert(rows.end(), {static_cast<std::int64_t>(height), static_cast<std::int64_t>(width)});
  }
  return array(rows.data(), {sizes.size(), 2});
}

nb::object labels(const job& work, const mr::any_source& data) {
  const mr::label_array all = released(
      [&] { return mr::labels_of(data, {.progress = work.reporter(), .stop = work.token()}); });
  return all.shape.empty() ? nb::none() : array_parts(all.bytes, all.element, all.shape);
}

nb::list fields_of(const mr::any_source& data) {
  nb::list all;
  for (const mr::field& each : data.schema().fields) {
    all.append(nb::make_tuple(text(each.name), each.type_name()));
  }
  return all;
}

/// The name of the field that has each role.
nb::dict roles_of(const mr::any_source& data) {
  const mr::schema& described = data.schema();
  const auto image = mr::detail::choose_image(described, {});
  const auto targets = mr::target_fields::of(described, image);
  nb::dict names;
  for (const auto& [role, at] : {std::pair{"image", image},
                                 {"mask", targets.mask},
                                 {"boxes", targets.boxes},
                                 {"points", targets.points}}) {
    if (at) names[role] = text(described.fields[*at].name);
  }
  return names;
}

nb::list raster_names(const mr::any_source& data) {
  const mr::raster_fields rasters = rasters_of(data.schema());
  nb::list names;
  if (rasters.image) names.append(text(rasters.image->role.field));
  for (const mr::raster_field& each : rasters.further) names.append(text(each.role.field));
  return names;
}

mr::any_source with_roles(const mr::any_source& data, const nb::dict& options) {
  return mr::with_roles{data, roles_in(settings{options})};
}

mr::any_source subset_of(const mr::any_source& data, nb::handle indices) {
  return mr::subset{data, vector_of<std::size_t>(indices)};
}

mr::any_source both_in_turn(const mr::any_source& first, const mr::any_source& second) {
  return mr::concatenated<mr::any_source>{{first, second}};
}

/// A view that was regrouped, under the fingerprint that saved states know it by.
class regrouped : public mr::detail::source_adaptor {
 public:
  regrouped(const mr::any_source& data, mr::digest written)
      : source_adaptor{data}, written_{written} {}

  [[nodiscard]] mr::digest identity() const { return inner.identity(); }
  [[nodiscard]] mr::digest fingerprint() const { return written_; }
  [[nodiscard]] mr::record_view read(std::size_t index, mr::read_buffer& buffer) const {
    return inner.read(index, buffer);
  }

 private:
  mr::digest written_;
};

mr::any_source standing_for(const mr::any_source& data, const mr::any_source& written) {
  return regrouped{data, released([&] { return written.fingerprint(); })};
}

}  // namespace

void bind_dataset(nb::module_& module) {
  using mr::detail::image_keys, mr::detail::label_keys;
  nb::class_<job>(module, "Job")
      .def(nb::init<>())
      .def("progress", &job::progress)
      .def("stop", &job::stop);
  nb::class_<mr::any_source>(module, "Source")
      .def("size", &mr::any_source::size)
      .def("classes", [](const mr::any_source& data) { return texts(data.schema().classes); })
      .def("fields", fields_of)
      .def("roles", roles_of)
      .def("rasters", raster_names)
      .def("with_roles", with_roles)
      .def("class_ids", [](const mr::any_source& data) { return mr::class_ids_of(data.schema()); })
      .def("mask_fill", mr::mask_fill_of, nb::call_guard<without_gil>{})
      .def("read", read_sample)
      .def("subset", subset_of)
      .def("standing_for", standing_for)
      .def("followed_by", both_in_turn);
  module.def("open", open_files);
  module.def("fetched_bytes", mr::fetched_bytes);
  module.def("image_sizes", image_sizes);
  module.def("labels", labels);
  module.def("fill_of_lone_mask", [](nb::handle indices, bool is_wide) {
    return mr::detail::fill_of_lone_mask(
        {.values = vector_of<std::uint16_t>(indices), .bits = is_wide ? 16U : 8U});
  });
  module.def("find_mask_name", mr::detail::find_mask_name);
  module.attr("image_keys") = texts({std::begin(image_keys), std::end(image_keys)});
  module.attr("label_keys") = texts({std::begin(label_keys), std::end(label_keys)});
}

}  // namespace binding
