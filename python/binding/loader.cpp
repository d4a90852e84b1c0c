// The loader, its epochs and their batches.
#include "steps.hpp"

namespace binding {
namespace {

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
    if (name == "images") return if_any(view.images);
    if (name == "labels") return if_any(batch.labels);
    if (name == "indices") return if_any(batch.indices);
    if (name == "mixed_labels") return if_any(batch.mixed_labels);
    if (name == "masks") return if_any(view.masks);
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

/// A loader whose policies were chosen at run time.
struct any_loader {
  virtual ~any_loader() = default;
  /// Called with the GIL.
  [[nodiscard]] virtual nb::object resume(const mr::loader_state& from) const = 0;
  [[nodiscard]] virtual mr::loader_state state_at(std::uint64_t epoch) const = 0;
  [[nodiscard]] virtual std::size_t batches() const = 0;
  [[nodiscard]] virtual mr::loader_times times() const = 0;
};

template <class Loader>
struct chosen_loader final : any_loader {
  using value = Loader::value_type;
  Loader loader;

  explicit chosen_loader(const Loader& made) : loader{made} {}
  nb::object resume(const mr::loader_state& from) const override {
    return nb::cast(running_epoch<value>{joining{released([&] { return loader.resume(from); })}});
  }
  mr::loader_state state_at(std::uint64_t epoch) const override { return loader.state_at(epoch); }
  std::size_t batches() const override { return loader.batches(0); }
  mr::loader_times times() const override { return loader.times(); }
};

template <class Work>
auto with_order(const settings& given, const Work& work) {
  const auto kind = given["kind"].as<std::string>();
  if (kind == "sequential") return work(mr::sequential{});
  if (kind == "shuffled") return work(mr::shuffled{});
  if (kind == "windowed") return work(mr::windowed{given["lanes"].count(), given["block"].count()});
  if (kind == "listed") return work(mr::index_list{vector_of<std::size_t>(given["indices"].held)});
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
std::unique_ptr<any_loader> make_loader(const mr::any_source& data, const view_steps& views,
                                        const settings& order, const settings& given) {
  mr::multi_view<T> steps;
  for (const std::vector<step>& view : views) steps.add(pipeline_of<T>(view));
  const mr::loader_options options = loader_options_of(given);
  const mr::thread_pool threads{given["threads"].count()};
  return with_order(order, [&](const auto& arrangement) {
    return with_decoder(given["decoder"].count(), [&](const auto& codec) {
      const without_gil scope;
      return std::unique_ptr<any_loader>{
          new chosen_loader{mr::loader{data, steps, options, arrangement, codec, threads}}};
    });
  });
}

class loader_handle {
 public:
  loader_handle(const mr::any_source& data, const view_steps& views, bool floats,
                const nb::dict& order, const nb::dict& options)
      : held_{(floats ? make_loader<float> : make_loader<std::uint8_t>)(data, views,
                                                                        settings{order},
                                                                        settings{options})} {}

  [[nodiscard]] nb::object epoch(std::uint64_t number, std::uint64_t consumed) const {
    return loader().resume(state_at(number, consumed));
  }
  [[nodiscard]] std::size_t batches() const {
    return released([this] { return loader().batches(); });
  }
  [[nodiscard]] std::string state(std::uint64_t number, std::uint64_t consumed) const {
    return state_at(number, consumed).to_string();
  }

  [[nodiscard]] nb::tuple place_of(const std::string& state_text) const {
    const mr::loader_state saved = mr::loader_state::parse(state_text);
    std::ignore = loader().resume(saved);  // A state that does not fit is refused now.
    return nb::make_tuple(saved.epoch, saved.consumed);
  }

  [[nodiscard]] nb::tuple times() const {
    const mr::loader_times spent = loader().times();
    return nb::make_tuple(spent.reading, spent.decoding, spent.waiting, spent.consumer,
                          text(spent.bottleneck()));
  }

 private:
  [[nodiscard]] const any_loader& loader() const noexcept { return **held_; }

  [[nodiscard]] mr::loader_state state_at(std::uint64_t number, std::uint64_t consumed) const {
    mr::loader_state state = loader().state_at(number);
    state.consumed = consumed;
    return state;
  }

  joining<std::unique_ptr<any_loader>> held_;
};

template <class T>
void bind_batches(nb::module_& module, const char* epoch_name, const char* batch_name) {
  using lent = lent_batch<T>;
  nb::class_<running_epoch<T>>(module, epoch_name)
      .def("next", &running_epoch<T>::next)
      .def("batches", [](const running_epoch<T>& self) { return self.range->batches(); });
  nb::class_<lent>(module, batch_name)
      .def("part", &lent::part)
      .def("values", &lent::values)
      .def("substitutions", &lent::substitutions)
      .def("padding", [](const lent& self) { return self.batch.padding; })
      .def("mix_weight", [](const lent& self) { return self.batch.mix_weight; })
      .def("size", [](const lent& self) { return self.batch.size(); })
      .def("consumed", [](const lent& self) { return self.batch.state.consumed; });
}

}  // namespace

void bind_loader(nb::module_& module) {
  bind_batches<std::uint8_t>(module, "Epoch", "Filled");
  bind_batches<float>(module, "FloatEpoch", "FloatFilled");
  nb::class_<loader_handle>(module, "Loader")
      .def(nb::init<const mr::any_source&, const view_steps&, bool, const nb::dict&,
                    const nb::dict&>())
      .def("epoch", &loader_handle::epoch)
      .def("batches", &loader_handle::batches)
      .def("state", &loader_handle::state)
      .def("place_of", &loader_handle::place_of)
      .def("times", &loader_handle::times);
  module.def("placement", [] {
    const mr::placement here = mr::placement_from_environment();
    return nb::make_tuple(here.rank, here.world, here.threads);
  });
}

}  // namespace binding
