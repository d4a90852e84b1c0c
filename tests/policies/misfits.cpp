// Code that must not compile, and what its one error must say. check_misfits.py compiles this
// twice: with the first argument of each FIT_OR_NOT, which must pass, and then with the second.
#include "millrace/millrace.hpp"

#ifdef MISFITS
#define FIT_OR_NOT(fit, misfit) misfit
#else
#define FIT_OR_NOT(fit, misfit) fit
#endif

// NOLINTBEGIN(bugprone-unused-raii, bugprone-derived-method-shadowing-base-method)
using namespace millrace;

// Each model has a likely mistake as its base, and adds what that lacks.

struct no_concurrency {
  void parallel_for(std::size_t count, const auto& task) const { task(count); }
};
struct own_executor : no_concurrency {
  std::size_t concurrency() const;
};

struct file_without_prefetch {
  std::uint64_t size() const;
  std::span<const std::byte> read(std::uint64_t, std::size_t, read_buffer&) const;
};
struct own_file : file_without_prefetch {
  void prefetch(std::uint64_t, std::size_t) const;
};
template <class File>
struct storage_of {
  File open(const std::filesystem::path&) const;
};

struct trusts_not_const {
  bool trusts(std::chrono::nanoseconds);
};
struct own_freshness : trusts_not_const {
  bool trusts(std::chrono::nanoseconds) const;
};

struct one_victim {
  cache_entry victims(std::vector<cache_entry>, std::uint64_t) const;
};
struct own_eviction : one_victim {
  std::vector<cache_entry> victims(std::vector<cache_entry>, std::uint64_t) const;
};

struct nameless_decoder {
  image_info probe(std::span<const std::byte>) const;
  decoded_region decode(std::span<const std::byte>, const decode_request&, image&) const;
};
struct own_decoder : nameless_decoder {
  std::string describe() const;
};

struct no_identity {
  std::size_t size() const;
  const millrace::schema& schema() const;
  record_view read(std::size_t, read_buffer&) const;
};
struct own_source : no_identity {
  digest identity() const;
};

struct nameless_order {
  std::vector<std::size_t> arrange(const epoch_key&) const;
};
struct own_order : nameless_order {
  std::string describe() const;
};

struct step_not_const {
  void operator()(canvas&);
};
struct nameless_step : step_not_const {
  void operator()(canvas&) const;
};
struct own_step : nameless_step {
  std::string describe() const;
};

struct returns_nothing {
  void operator()(float&) const;
};
struct own_epilogue : returns_nothing {
  float operator()(float) const;
};

void policies(const any_source& data, const any_cache& cache, const tensor<float, 4>& weights,
              const graph& model) {
  // error: millrace::copier: after the options
  copier({}, FIT_OR_NOT(own_executor, no_concurrency){});
  // error: millrace::network: after the options
  network(model, {}, FIT_OR_NOT(own_executor, no_concurrency){});
  // error: millrace::record_reader: after the options
  record_reader("a", {}, storage_of<FIT_OR_NOT(own_file, file_without_prefetch)>{});
  // error: millrace::content_cache: after the options
  content_cache({}, FIT_OR_NOT(own_freshness, trusts_not_const){});
  // error: millrace::content_cache: after the options
  content_cache({}, FIT_OR_NOT(own_eviction, one_victim){});
  // error: millrace::prepare, augment and export_dataset: after the options
  prepare(data, {}, cache, FIT_OR_NOT(own_decoder, nameless_decoder){});
  // error: millrace::loader: after the options
  loader(data, pipeline{}, {}, FIT_OR_NOT(own_decoder, nameless_decoder){});
  // error: millrace::loader: after the options
  loader(data, pipeline{}, {}, FIT_OR_NOT(own_order, nameless_order){});
  // error: millrace::loader: after the options
  loader(data, pipeline{}, {}, shuffled{}, FIT_OR_NOT(serial, sequential){});
  // error: millrace::loader: its first argument must be a source
  loader(FIT_OR_NOT(own_source, no_identity){}, pipeline{});
  // error: millrace::conv2d: after the options
  conv2d(weights, {}, FIT_OR_NOT(own_epilogue, returns_nothing){});
}

void pipelines(const any_source& data, const normalize& scale, const image_view& frame) {
  const random_flip flip;
  const mixup mix;
  // error: a step must be callable, as const
  pipeline{FIT_OR_NOT(nameless_step, step_not_const){}};
  // error: each step needs describe()
  (void)pipeline{FIT_OR_NOT(own_step, nameless_step){}}.describe();
  // error: must come before normalize
  pipeline{scale, FIT_OR_NOT(mix, flip)};
  // error: normalize can appear only once
  pipeline{FIT_OR_NOT(flip, scale), scale};
  // error: must come last
  pipeline{FIT_OR_NOT(flip, mix), scale};
  // error: normalize cannot be switched off
  pipeline{std::optional{FIT_OR_NOT(flip, scale)}};
  // error: needs a loader
  pipeline{FIT_OR_NOT(flip, mix)}(frame, {});
  // error: must come last
  loader(data, pipeline{FIT_OR_NOT(flip, mix), mix});
  // error: mosaic can appear only once
  pipeline{FIT_OR_NOT(random_flip, mosaic){}, mosaic{}};
}

// Each case has a type of its own, since a compiler reports a failed assertion once.
void tensors(const tensor<float, 4>& floats, tensor<float, 4> output, const conv2d<>& layer,
             const network<>& model, graph parts) {
  tensor<double, 4> doubles;
  tensor<int, 4> integers;
  xt::xarray<double> any_rank;
  const tensor<double, 1> double_bias;
  const tensor<float, 1> bias;
  const std::vector<float> values;
  const std::vector<double> double_values;
  const std::vector<int> whole_values;
  // error: Convert other numbers with xt::cast<float>
  conv2d(FIT_OR_NOT(floats, doubles), {.stride = 2}, relu{});
  // error: Convert other numbers with xt::cast<float>
  conv2d(floats, FIT_OR_NOT(bias, double_bias));
  // error: view a std::vector or a pointer with millrace::as_tensor
  conv2d(FIT_OR_NOT(floats, values), bias);
  // error: view a std::vector or a pointer with millrace::as_tensor
  (void)layer(FIT_OR_NOT(floats, values));
  // error: are xtensor expressions of float
  layer(FIT_OR_NOT(floats, doubles), output);
  // error: are xtensor expressions of float
  layer(floats, FIT_OR_NOT(output, doubles));
  const tensor<std::uint8_t, 4> bytes;
  // error: the tensors of a quantized<Input, Output> layer
  (void)conv2d(floats, {}, quantized<std::uint8_t>{})(FIT_OR_NOT(bytes, floats));
  // error: view a std::vector or a pointer with millrace::as_tensor
  (void)model(FIT_OR_NOT(floats, whole_values));
  // error: are xtensor expressions of float
  (void)model.profile(FIT_OR_NOT(floats, double_values));
  // error: are xtensor expressions of float
  prune(FIT_OR_NOT(output, integers), 0.9);
  // error: are xtensor expressions of float
  parts.conv(graph::input(), FIT_OR_NOT(floats, any_rank));
}

void values(const any_cache& cache, cache_key key, loader_options options) {
  // error: for contents use add_bytes or add_file
  key.add("photo", FIT_OR_NOT(std::string, std::filesystem::path){"a.jpg"});
  // error: use get_or_compute_file
  (void)cache.get_or_compute(key, [] { return std::vector<FIT_OR_NOT(float, std::string)>{}; });

  // These two are plain types and no concepts, so the compiler's own line names what is wanted.
  // error: std::function<void(millrace::v1::canvas&)>
  preprocessing_step{key, [](FIT_OR_NOT(canvas, image)&) {}};
  // error: std::pmr::memory_resource*
  options.memory = FIT_OR_NOT(std::pmr::new_delete_resource(), new std::allocator<float>);
}
// NOLINTEND(bugprone-unused-raii, bugprone-derived-method-shadowing-base-method)
