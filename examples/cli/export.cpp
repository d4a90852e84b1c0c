// millrace export: writes a dataset's images, labels, masks and boxes as NumPy files.
#include <filesystem>
#include <millrace/dataset.hpp>
#include <string>

#include "amounts.hpp"
#include "command.hpp"
#include "data.hpp"
#include "image_flags.hpp"

namespace {

struct export_command {
  static constexpr const char* name = "export";
  static constexpr const char* summary =
      "Write a dataset's images, labels, masks and boxes as .npy files";
  static constexpr const char* example = "millrace export train.mill -o arrays";

  cli::data_flags data;
  cli::decoder_flag decoder;
  std::filesystem::path folder;
  std::string image_field;
  std::string label_field;

  void declare_flags(CLI::App& app) {
    data.declare(app);
    app.add_option("-o,--output", folder, "The folder for 0.npy, 1.npy, labels.npy and index.csv")
        ->required()
        ->type_name("DIR");
    cli::add_image_field_flag(app, image_field);
    cli::add_label_field_flag(app, label_field);
    decoder.declare(app);
  }

  [[nodiscard]] cli::report run(const cli::context& given) const {
    const millrace::dataset records = data.open(given);
    const millrace::export_options options{.image_field = image_field,
                                           .label_field = label_field,
                                           .progress = given.progress,
                                           .stop = given.stop};
    decoder.with([&](const auto& codec) {
      millrace::export_dataset(records, folder, options, codec, given.threads);
    });
    return {{{"path", folder.native()}, {"samples", records.size()}},
            millrace::printable(folder.native()) + ": " +
                cli::counted(records.size(), "sample", "samples") + "\n"};
  }
};

const bool export_added = cli::add_command<export_command>();

}  // namespace
