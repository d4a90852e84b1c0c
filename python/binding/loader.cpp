// The loader, its epochs and their batches.
#include "steps.hpp"

namespace binding {
namespace {

/// One array, or a list of them if the batch is ragged.
nb::object images_of(const mr::detail::view_contents& view, nb::handle owner) {
  if (view.samples.empty()) return nb::none();
  const auto over = [&](const std::byte* values, const auto& shape) {
    return array_as(view.element, values, {shape.begin(), shape.end()}, owner);
  };
  if (view.images != nullptr) return over(view.images, view.image_shape);
  nb::list each;
  for (const mr::detail::sample_contents& one : view.samples)
    each.append(over(one.image, mr::detail::shape_of_image(one.size, view.channels, view.layout)));
  return each;
}

/// A batch in Python's hands. Every array over it keeps it from going back to the loader.
template <class T>
struct lent_batch {
  mr::batch<T> batch;

  static nb::object part(nb::pointer_and_handle<lent_batch> self, const std::string& name,
                         std::size_t number) {
    const mr::batch<T>& batch = self.p->batch;
    const mr::batch_view<T> view = batch.view(number);
    const auto if_any = [&](const auto& tensor) {
      return tensor.size() != 0 ? array_of(tensor, self.h) : nb::none();
    };
    const auto whole_or_list = [&](const auto& whole, const auto& of_sample) {
      if (whole.size() != 0 || view.sizes.size() == 0) return if_any(whole);
      nb::list each;
      for (std::size_t at = 0; at < batch.size(); ++at) each.append(if_any(of_sample(at)));
      return nb::object{std::move(each)};
    };
    if (name == "images")
      return images_of(mr::detail::contents_of(batch.storage(), number), self.h);
    if (name == "sizes") return if_any(view.sizes);
    if (name == "labels") return if_any(batch.labels);
    if (name == "indices") return if_any(batch.indices);
    if (name == "masks")
      return whole_or_list(view.masks, [&](std::size_t at) { return view.mask(at); });
    if (name == "boxes") return array_of(view.boxes, self.h);
    if (name == "box_labels") return array_of(view.box_labels, self.h);
    if (name == "box_crowd") return array_of(view.box_crowd, self.h);
    if (name == "points") return array_of(view.points, self.h);
    std::vector<double> matrices;
    for (const mr::crop_geometry& each : view.geometry) {
      const mr::affine_map way = each.matrix();
      matrices.insert(matrices.end(), {way.xx, way.xy, way.x0, way.yx, way.yy, way.y0, 0, 0, 1});
    }
    return array(matrices.data(), {view.geometry.size(), 3, 3});
  }

  static nb::object raster(nb::pointer_and_handle<lent_batch> self, const std::string& name,
                           std::size_t number) {
    return images_of(mr::detail::raster_contents_of(self.p->batch.storage(), name, number), self.h);
  }

  [[nodiscard]] nb::object soft_labels(std::size_t classes) const {
    return array_of(mr::soft_labels(batch, classes), {});
  }

  /// A dict for each sample, under torchvision's names.
  static nb::list targets(nb::pointer_and_handle<lent_batch> self, std::size_t number) {
    const mr::batch_view<T> view = self.p->batch.view(number);
    nb::list all;
    for (std::size_t at = 0; at < self.p->batch.size(); ++at) {
      released([&] { std::ignore = view.targets(at); });  // It may have masks to draw.
      const auto found = view.targets(at);
      const nb::dict one;
      one["boxes"] = array_of(found.boxes, self.h);
      one["labels"] = array_of(found.labels, self.h);
      one["iscrowd"] = array_of(found.crowd, self.h);
      one["area"] = array_of(found.areas, self.h);
      if (found.masks.shape(1) != 0) one["masks"] = array_of(found.masks, self.h);
      if (found.keypoints.shape(1) != 0) one["keypoints"] = array_of(found.keypoints, self.h);
      one["image_id"] = to_python(found.image_id);
      all.append(one);
    }
    return all;
  }

  [[nodiscard]] nb::list values(const std::string& name) const {
    nb::list all;
    for (std::size_t at = 0; at < batch.size(); ++at) all.append(to_python(batch.value(name, at)));
    return all;
  }

  [[nodiscard]] nb::list substitutions() const {
    nb::list all;
    for (const mr::substitution& each : batch.substitutions) {
      all.append(nb::make_tuple(each.sample, each.index, message(each.reason)));
    }
    return all;
  }
};

template <class T>
struct running_epoch {
  joining<mr::epoch_range<T>> range;

  nb::object next() {
    std::optional<mr::batch<T>> taken;
    const auto take = [&] {
      if (!range->wait_for(signal_interval)) return false;
      taken = range->next();
      return true;
    };
    while (!released(take)) check_signals();
    return taken ? nb::cast(lent_batch<T>{std::move(*taken)}) : nb::none();
  }
};

std::vector<mr::image_size> sizes_of(nb::handle rows) {
  const std::vector<std::size_t> sides = vector_of<std::size_t>(rows);
  std::vector<mr::image_size> sizes;
  for (std::size_t at = 0; at < sides.size(); at += 2) sizes.emplace_back(sides[at + 1], sides[at]);
  return sizes;
}

/// An order whose epochs come from a Python function.
struct sampled {
  shared_object indices_of_epoch;
  mr::index_list first_epoch;

  [[nodiscard]] std::vector<std::size_t> arrange(const mr::epoch_key& key) const {
    const with_gil gil;
    if (!gil) throw mr::error{mr::errc::cancelled, "Python is exiting"};
    return vector_of<std::size_t>(call(indices_of_epoch, nb::make_tuple(key.epoch)));
  }
  [[nodiscard]] std::string describe() const { return "sampled " + first_epoch.describe(); }
};

template <class Work>
auto with_order(const settings& given, const Work& work) {
  const auto kind = given["kind"].as<std::string>();
  if (kind == "automatic") return work();
  if (kind == "sequential") return work(mr::sequential{});
  if (kind == "shuffled") return work(mr::shuffled{});
  if (kind == "windowed") return work(mr::windowed{given["lanes"].count(), given["block"].count()});
  if (kind == "aspect_grouped") {
    std::size_t pool = mr::aspect_grouped::default_pool;
    given["pool"].into(pool);
    return work(mr::aspect_grouped{sizes_of(given["sizes"].held), pool});
  }
  const auto listed = [&] { return mr::index_list{vector_of<std::size_t>(given["indices"].held)}; };
  if (kind == "listed") return work(listed());
  if (kind == "sampled") return work(sampled{share(given["draw"].held), listed()});
  return work(mr::weighted{vector_of<double>(given["weights"].held), given["draws"].count()});
}

mr::loader_options loader_options_of(const settings& given) {
  mr::loader_options options;
  given["batch_size"].into(options.batch_size);
  given["seed"].into(options.seed);
  given["rank"].into(options.rank);
  given["world"].into(options.world);
  given["remainder"].into(options.remainder);
  given["split"].into(options.split);
  given["drop_last"].into(options.drop_last);
  given["collate"].into(options.collate);
  given["size_multiple"].into(options.size_multiple);
  given["repeats"].into(options.repeats);
  if (const auto name = given["float_type"].as<std::string>(); name != "float32")
    options.float_type = name == "float16" ? mr::element_type::float16 : mr::element_type::bfloat16;
  given["layout"].into(options.layout);
  given["channels"].into(options.decoding.channels);
  given["on_bad"].into(options.on_bad);
  given["epochs"].into(options.epochs);
  given["batches_ahead"].into(options.batches_ahead);
  given["image_field"].into(options.image_field);
  given["label_field"].into(options.label_field);
  given["mask_fill"].into(options.targets.mask_fill);
  given["min_box_side"].into(options.targets.min_box_side);
  given["min_box_visible"].into(options.targets.min_box_visible);
  return options;
}

using view_steps = std::vector<std::vector<step>>;

template <class T>
mr::any_loader<T> make_loader(const mr::any_source& data, const view_steps& views,
                              const settings& order, const settings& given) {
  mr::multi_view<T> steps;
  for (const std::vector<step>& view : views) steps.add(pipeline_of<T>(view));
  const mr::loader_options options = loader_options_of(given);
  const mr::thread_pool threads{given["threads"].count()};
  return with_order(order, [&](const auto&... arrangement) {
    return with_decoder(given["decoder"].count(), [&](const auto& codec) {
      const without_gil scope;
      return mr::any_loader<T>{mr::loader{data, steps, options, arrangement..., codec, threads}};
    });
  });
}

template <class T>
class loader_handle {
 public:
  loader_handle(const mr::any_source& data, const view_steps& views, const nb::dict& order,
                const nb::dict& options)
      : loader_{make_loader<T>(data, views, settings{order}, settings{options})} {}

  [[nodiscard]] running_epoch<T> epoch(std::uint64_t number, std::uint64_t consumed) const {
    return {joining{released([&] { return loader_->epoch(number, consumed); })}};
  }
  [[nodiscard]] std::size_t batches(std::uint64_t number) const {
    return released([&] { return loader_->batches(number); });
  }
  [[nodiscard]] std::size_t consumed_after(std::uint64_t number, std::size_t batches) const {
    return released([&] { return loader_->consumed_after(number, batches); });
  }
  [[nodiscard]] std::string state(std::uint64_t number, std::uint64_t consumed) const {
    mr::loader_state place = loader_->state_at(number);
    place.consumed = consumed;
    return place.to_string();
  }

  [[nodiscard]] nb::tuple place_of(const std::string& state_text) const {
    const mr::loader_state saved = mr::loader_state::parse(state_text);
    // A state that does not fit is refused now.
    released([&] { std::ignore = loader_->resume(saved); });
    return nb::make_tuple(saved.epoch, saved.consumed);
  }

  [[nodiscard]] nb::tuple times() const {
    const mr::loader_times spent = loader_->times();
    return nb::make_tuple(spent.reading, spent.decoding, spent.waiting, spent.consumer,
                          text(spent.bottleneck()));
  }

 private:
  joining<mr::any_loader<T>> loader_;
};

template <class T>
void bind_classes(nb::module_& module, const char* loader_name, const char* epoch_name,
                  const char* batch_name) {
  using handle = loader_handle<T>;
  using lent = lent_batch<T>;
  nb::class_<handle>(module, loader_name)
      .def(nb::init<const mr::any_source&, const view_steps&, const nb::dict&, const nb::dict&>())
      .def("epoch", &handle::epoch)
      .def("batches", &handle::batches)
      .def("consumed_after", &handle::consumed_after)
      .def("state", &handle::state)
      .def("place_of", &handle::place_of)
      .def("times", &handle::times);
  nb::class_<running_epoch<T>>(module, epoch_name)
      .def("next", &running_epoch<T>::next)
      .def("batches", [](const running_epoch<T>& self) { return self.range->batches(); });
  nb::class_<lent>(module, batch_name)
      .def("part", &lent::part)
      .def("raster", &lent::raster)
      .def("soft_labels", &lent::soft_labels)
      .def("targets", &lent::targets)
      .def("values", &lent::values)
      .def("substitutions", &lent::substitutions)
      .def("padding", [](const lent& self) { return self.batch.padding; })
      .def("mix_weight", [](const lent& self) { return self.batch.mix_weight; })
      .def("size", [](const lent& self) { return self.batch.size(); })
      .def("consumed", [](const lent& self) { return self.batch.state.consumed; });
}

}  // namespace

void bind_loader(nb::module_& module) {
  bind_classes<std::uint8_t>(module, "Loader", "Epoch", "Filled");
  bind_classes<float>(module, "FloatLoader", "FloatEpoch", "FloatFilled");
  module.def("placement", [] {
    const mr::placement here = mr::placement_from_environment();
    return nb::make_tuple(here.rank, here.world, here.threads);
  });
}

}  // namespace binding
