// millrace augment: stores transformed copies of each sample, so that training decodes nothing.
#include <optional>
#include <sstream>

#include "amounts.hpp"
#include "command.hpp"
#include "data.hpp"
#include "load_flags.hpp"

namespace {

struct augment_command {
  static constexpr const char* name = "augment";
  static constexpr const char* summary = "Augment once: store K transformed copies of each sample";
  static constexpr const char* example =
      "millrace augment train.mill -o train-x4.mill --copies 4 --crop random-resized:224 --flip";

  cli::data_flags data;
  cli::transform_flags transforms;
  std::filesystem::path output;
  std::size_t copies = 1;
  millrace::store_as store = millrace::store_as::raw;
  std::optional<int> quality;

  void declare_flags(CLI::App& app) {
    data.declare(app);
    app.add_option("-o,--output", output, "The file to write")->required()->type_name("FILE");
    app.add_option("--copies", copies, "Epoch e loads copy e mod K (default: 1)")
        ->check(cli::not_negative)
        ->type_name("K");
    cli::add_choice(app, "--store", store,
                    {{"raw", millrace::store_as::raw}, {"jpeg", millrace::store_as::jpeg}},
                    "JPEG is smaller, and must be decoded (default: raw)");
    cli::add_quality_flag(app, quality);
    transforms.declare(app);
    data.declare_reading(app);
  }

  [[nodiscard]] cli::report run(const cli::context& given) const {
    if (transforms.mixes() || transforms.scaling() != nullptr) {
      throw CLI::ValidationError{
          "--step",
          "augment stores single uint8 images, so give the steps on floats or batches to load"};
    }
    const millrace::any_source records = millrace::with_roles{data.open(given), transforms.roles};
    const millrace::augment_options options{.copies = copies,
                                            .seed = transforms.seed,
                                            .store = store,
                                            .quality = quality,
                                            .decoding = {.channels = transforms.channels},
                                            .image_field = transforms.image_field,
                                            .output = output,
                                            .progress = given.progress,
                                            .stop = given.stop,
                                            .targets = transforms.targets};
    const millrace::any_cache cache = data.chosen_cache();
    const millrace::augmented_dataset stored = transforms.decoder.with([&](const auto& codec) {
      return millrace::augment(records, transforms.pipeline(), options, cache, codec,
                               millrace::turbo_encoder{}, given.threads);
    });

    std::ostringstream text;
    text << millrace::printable(output.native()) << ": " << cli::counted(copies, "copy", "copies")
         << " of " << records.size() << " samples, " << stored.stored_bytes() << " bytes from "
         << records.stored_bytes() << (stored.reused() ? ", from the cache\n" : "\n");
    return {{{"path", output.native()},
             {"samples", records.size()},
             {"copies", copies},
             {"bytes", stored.stored_bytes()},
             {"source_bytes", records.stored_bytes()},
             {"reused", stored.reused()}},
            text.str()};
  }
};

const bool augment_added = cli::add_command<augment_command>();

}  // namespace
