// millrace load: runs the loader with no model behind it, and says how fast it went and why.
#include <iomanip>
#include <map>
#include <sstream>

#include "command.hpp"
#include "data.hpp"
#include "load_flags.hpp"

namespace {

/// What is reported of one epoch. Padding counts only as `padding`.
struct epoch_account {
  bool traced = false;
  std::size_t samples = 0;
  std::size_t padding = 0;
  std::size_t batches = 0;
  std::vector<std::int64_t> indices = {};
  millrace::hasher pixels = {};
  std::map<std::size_t, std::string> bad_records = {};

  template <class T>
  void add(const millrace::batch<T>& batch) {
    const std::size_t real = batch.size() - batch.padding;
    samples += real;
    padding += batch.padding;
    ++batches;
    for (const auto& bad : batch.substitutions)
      bad_records[bad.index] = cli::with_flags(bad.reason);
    if (!traced) return;
    indices.insert(indices.end(), batch.indices.data(), batch.indices.data() + real);
    for (std::size_t sample = 0; sample < real && batch.sizes.size() != 0; ++sample) {
      for (std::size_t view = 0; view < batch.views(); ++view) {
        pixels.update(batch.view(view).image_bytes(sample));
      }
    }
  }

  void write(cli::report& report, double seconds) const {
    const double rate = static_cast<double>(samples) / seconds;
    std::ostringstream line;
    line << "epoch " << report.data["epochs"].size() << ": " << samples << " samples in " << batches
         << " batches, " << std::fixed << std::setprecision(3) << seconds << " s, "
         << std::setprecision(0) << rate << " images/s";
    cli::json entry{{"samples", samples}, {"batches", batches},
                    {"seconds", seconds}, {"images_per_second", rate},
                    {"padding", padding}, {"substituted", cli::json::array()}};
    if (traced) {
      entry["indices"] = indices;
      entry["digest"] = pixels.result().hex();
      line << ", digest " << pixels.result().hex();
    }
    for (const auto& [index, reason] : bad_records) {
      entry["substituted"].push_back({{"index", index}, {"reason", reason}});
      line << "\n  substituted: " << reason;
    }
    report.data["epochs"].push_back(std::move(entry));
    report.text += line.str() + '\n';
  }
};

struct load_command {
  static constexpr const char* name = "load";
  static constexpr const char* summary = "Load batches, and report the speed and what limits it";
  static constexpr const char* example =
      "millrace load train.mill --crop random-resized:224 --flip --preview batch.png";

  cli::data_flags data;
  cli::load_flags loading;
  std::filesystem::path preview;
  std::filesystem::path save;
  bool trace = false;
  millrace::saver_options saving;

  void declare_flags(CLI::App& app) {
    data.declare(app);
    loading.declare(app);
    app.add_option("--repeats", loading.options.repeats,
                   "Repeated augmentation: each sample comes this often in a row")
        ->check(cli::not_negative);
    declare_collation(app);
    using enum millrace::element_type;
    cli::add_choice(app, "--dtype", loading.options.float_type,
                    {{"float32", float32}, {"float16", float16}, {"bfloat16", bfloat16}},
                    "Of normalised images (default: float32)");
    data.declare_reading(app);
    app.add_option_function<std::size_t>(
           "--views",
           [this](std::size_t count) {
             loading.views = count;
             saving.view_axis = true;
           },
           "Decode each sample once, and transform it this many times")
        ->check(CLI::Range(1, 1024).description(""));
    app.add_option("--save", save,
                   "Write the first epoch: images.npy, indices.npy, and any masks.npy, boxes.npy, "
                   "box_masks.npy, box_keypoints.npy, points.npy, sizes.npy and raster.NAME.npy")
        ->type_name("DIR");
    app.add_option("--preview", preview,
                   "Draw the first batch, with any masks, boxes, points and rasters")
        ->type_name("FILE.png");
    app.add_flag("--trace", trace, "Also report each epoch's indices and a digest of its pixels");
  }

  void declare_collation(CLI::App& app) {
    const auto add = [&](const char* flag, millrace::collation kind, const char* help) {
      return app.add_flag_callback(
          flag, [this, kind] { loading.options.collate = kind; }, help);
    };
    CLI::Option* const ragged =
        add("--ragged", millrace::collation::ragged, "Leave each image at its own size");
    CLI::Option* const padded =
        add("--padded", millrace::collation::padded, "Pad images to their batch's largest")
            ->excludes(ragged);
    app.add_option("--size-multiple", loading.options.size_multiple,
                   "Round the padded size up to a multiple of this")
        ->check(cli::not_negative)
        ->needs(padded);
  }

  [[nodiscard]] cli::report run(const cli::context& given) const {
    const millrace::dataset records = data.open(given);
    cli::check_is_not_among(preview, records.inputs());
    for (const char* file : millrace::batch_saver::file_names) {
      if (!save.empty()) cli::check_is_not_among(save / file, records.inputs());
    }
    cli::report report{{{"served_from", cli::served_from(records)}, {"epochs", cli::json::array()}},
                       cli::served_from_text(records)};
    if (loading.gives_floats()) {
      run_epochs(loading.open<float>(records, given), given, report);
    } else {
      run_epochs(loading.open<std::uint8_t>(records, given), given, report);
    }
    return report;
  }

  template <class T>
  void run_epochs(const millrace::any_loader<T>& loader, const cli::context& given,
                  cli::report& report) const {
    std::optional<millrace::image> picture;
    std::optional<millrace::batch_saver> saver;
    if (!save.empty()) saver.emplace(save, saving);
    for (std::uint64_t number = 0; number < loading.options.epochs; ++number) {
      epoch_account account{.traced = trace};
      const double seconds = cli::seconds_of([&] {
        auto epoch = loader.epoch(number, number == 0 ? loading.start : 0);
        for (const auto& batch : epoch) {
          if (given.stop.stop_requested()) {
            throw millrace::error{millrace::errc::cancelled, "loading was cancelled"};
          }
          if (!preview.empty() && !picture) picture = millrace::preview(batch, loading.scaling());
          if (saver && number == 0) saver->add(batch);
          account.add(batch);
          if (given.progress) given.progress({"loading", account.samples, epoch.samples()});
        }
      });
      account.write(report, seconds);
    }
    if (saver) saver->finish();
    write_times(loader.times(), report);
    if (picture) {
      millrace::write_png(preview, *picture);
    } else if (!preview.empty()) {
      report.failure = "there is no batch to preview in " + preview.native();
    }
  }

  static void write_times(const millrace::loader_times& times, cli::report& report) {
    report.data["time"] = {{"bottleneck", times.bottleneck()},
                           {"reading", times.reading},
                           {"decoding", times.decoding},
                           {"waiting", times.waiting},
                           {"consumer", times.consumer}};
    report.text += (std::ostringstream{} << times << '\n').str();
  }
};

const bool load_added = cli::add_command<load_command>();

}  // namespace
