// millrace pack: turns a folder, a manifest or a dataset of any format into a .mill file.
#include <filesystem>
#include <iomanip>
#include <millrace/coco.hpp>
#include <millrace/dataset.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "amounts.hpp"
#include "classes.hpp"
#include "command.hpp"
#include "data.hpp"
#include "image_flags.hpp"

namespace {

namespace mr = millrace;

/// The flags that say which images there are.
struct list_flags {
  std::filesystem::path class_file;
  mr::manifest_options table;
  std::filesystem::path masks;
  bool finds_boxes = true;
  std::filesystem::path yolo_yaml;
  std::string yolo_rows;
  std::optional<double> validation_share;
  std::string part = "train";
  std::uint64_t seed = 0;

  void declare(CLI::App& app) {
    app.add_option("--classes", class_file,
                   "A class on each line, or a folder or DATA to copy the list from")
        ->type_name("FILE");
    app.add_option("--path-column", table.path_column, "The manifest's column of paths");
    app.add_option("--label-column", table.label_column, "Its column of labels, or none");
    app.add_option("--mask-column", table.mask_column, "Its column of masks, or none");
    app.add_option("--encoding", table.encoding, "Its encoding, such as cp1251 (default: UTF-8)")
        ->type_name("NAME");
    app.add_option("--root", table.root,
                   "Where its or COCO's paths start (default: its own folder)")
        ->type_name("DIR");
    app.add_option("--masks", masks, "A PNG of indices for each image, at its path less extension")
        ->type_name("DIR");
    CLI::Option* no_boxes =
        app.add_flag("!--no-boxes", finds_boxes, "Do not look for files of boxes, such as YOLO's");
    app.add_option("--yolo-yaml", yolo_yaml, "The dataset's YAML, or none (default: one nearby)")
        ->type_name("FILE")
        ->excludes(no_boxes);
    app.add_option("--yolo-rows", yolo_rows, "What rows of over five numbers start with")
        ->check(CLI::IsMember({"boxes", "polygons"}))
        ->excludes(no_boxes);
    CLI::Option* split =
        app.add_option("--split", validation_share, "Hold out this share of each class")
            ->check(CLI::Range(0.0, 1.0).description(""))
            ->type_name("SHARE");
    app.add_option("--part", part, "Which side of the split to pack (default: train)")
        ->check(CLI::IsMember({"train", "validation"}))
        ->needs(split);
    app.add_option("--seed", seed, "Of the split (default: 0)")
        ->check(cli::not_negative)
        ->needs(split);
  }

  [[nodiscard]] bool describes_text() const {
    return !(table.path_column + table.label_column + table.mask_column + table.encoding).empty();
  }
  [[nodiscard]] bool describes_table() const { return describes_text() || !table.root.empty(); }

  [[nodiscard]] mr::yolo_rows row_format() const {
    if (yolo_rows.empty()) return mr::yolo_rows::automatic;
    return yolo_rows == "boxes" ? mr::yolo_rows::boxes : mr::yolo_rows::polygons;
  }

  [[nodiscard]] mr::image_list read_file(const std::filesystem::path& source,
                                         const cli::context& given) const {
    if (source.extension() == ".json" || source.extension() == ".JSON") {
      if (describes_text()) throw CLI::ValidationError{"COCO's JSON has no columns or --encoding"};
      return mr::coco{source,
                      {cli::classes_in(class_file), table.root, given.progress, given.stop}};
    }
    mr::manifest_options options = table;
    options.classes = cli::classes_in(class_file);
    return mr::manifest{source, options};
  }

  [[nodiscard]] mr::image_list read(const std::filesystem::path& source,
                                    const cli::context& given) const {
    mr::image_list images;
    if (std::filesystem::is_directory(source)) {
      if (describes_table())
        throw CLI::ValidationError{"a folder has no columns, --root or --encoding"};
      const mr::folder_options options{
          cli::classes_in(class_file), given.progress, given.stop, masks, yolo_yaml, row_format()};
      if (finds_boxes && mr::is_yolo_folder(source, options)) {
        images = mr::yolo_folder{source, options};
      } else {
        images = mr::image_folder{source, options};
      }
    } else {
      images = read_file(source, given);
      if (!masks.empty()) images = mr::with_masks(std::move(images), masks);
      if (finds_boxes) {
        images = mr::with_yolo_boxes(std::move(images),
                                     {given.progress, given.stop, yolo_yaml, row_format()});
      }
    }
    if (!validation_share) return images;
    mr::split_lists sides = mr::split(images, {*validation_share, seed});
    return std::move(part == "train" ? sides.train : sides.validation);
  }
};

/// The flags that say what becomes of each image.
struct recipe_flags {
  std::string size;
  std::optional<std::size_t> min_side;
  std::optional<std::size_t> max_side;
  std::string fit = "stretch";
  std::string filter = "bilinear";
  std::string store;
  std::string on_bad = "fail";
  std::string drawn_on;
  std::optional<std::uint16_t> mask_fill;
  mr::decode_options decoding;
  std::string image_field;

  void declare(CLI::App& app) {
    const auto positive = CLI::Range(1, INT32_MAX).description("");
    CLI::Option* exact = app.add_option("--size", size, "Resize to N or WIDTHxHEIGHT")
                             ->check(cli::is_size)
                             ->type_name("SIZE");
    CLI::Option* shorter = app.add_option("--min-side", min_side, "Shrink the shorter side to N")
                               ->check(positive)
                               ->excludes(exact);
    app.add_option("--max-side", max_side, "Shrink the longer side to N")
        ->check(positive)
        ->excludes(exact, shorter);
    app.add_option("--fit", fit, "How --size meets other proportions (default: stretch)")
        ->check(CLI::IsMember({"stretch", "crop", "pad"}))
        ->needs(exact);
    app.add_option("--filter", filter, "For resizing (default: bilinear)")
        ->check(CLI::IsMember({"bilinear", "bicubic", "nearest"}));
    app.add_option("--store", store, "Default: raw if the pixels change, otherwise original")
        ->check(CLI::IsMember({"raw", "original"}));
    app.add_option("--channels", decoding.channels, "Grey or RGB (default: 3)")
        ->check(CLI::IsMember({1, 3}));
    app.add_option("--max-value", decoding.max_value,
                   "The value of white in 16-bit files, such as 4095 for 12-bit scans")
        ->check(CLI::Range(1, 65535).description(""));
    app.add_flag("!--ignore-orientation", decoding.apply_orientation, "Do not turn images upright");
    app.add_option(
           "--drawn-on", drawn_on,
           "What masks and boxes fit in an image with an EXIF orientation (default: by size)")
        ->check(CLI::IsMember({"upright", "stored"}));
    app.add_option("--mask-fill", mask_fill,
                   "The index of padding in masks (default: 255, or 65535 if any has 16 bits)")
        ->check(CLI::Range(0, 65535).description(""));
    app.add_flag("!--full-decode", decoding.scaled_decoding, "Never shrink while decoding");
    app.add_option("--max-pixels", decoding.max_pixels, "Refuse larger images (default: 2^28)")
        ->check(cli::not_negative);
    cli::add_image_field_flag(app, image_field);
    app.add_option("--on-bad", on_bad, "What an unusable image does (default: fail)")
        ->check(CLI::IsMember({"fail", "skip"}));
  }

  [[nodiscard]] std::optional<mr::resize> resize() const {
    mr::resize_options how{.enlarge = !size.empty()};
    if (filter == "bicubic") how.filter = mr::filter::bicubic;
    if (filter == "nearest") how.filter = mr::filter::nearest;
    if (min_side) return mr::resize::shorter_side(*min_side, how);
    if (max_side) return mr::resize::longer_side(*max_side, how);
    if (size.empty()) return std::nullopt;
    if (fit == "crop") return mr::resize::crop_to_fit(*cli::size_in(size), how);
    if (fit == "pad") return mr::resize::pad_to_fit(*cli::size_in(size), how);
    return mr::resize::exact(*cli::size_in(size), how);
  }

  [[nodiscard]] mr::prepare_options options() const {
    mr::prepare_options chosen{.resize = resize(),
                               .decoding = decoding,
                               .image_field = image_field,
                               .mask_fill = mask_fill};
    if (store == "raw") chosen.store = mr::store_as::raw;
    if (store == "original") chosen.store = mr::store_as::original;
    if (on_bad == "skip") chosen.on_bad = mr::on_bad_image::skip;
    if (drawn_on == "upright") chosen.drawn_on = mr::drawn_on::upright;
    if (drawn_on == "stored") chosen.drawn_on = mr::drawn_on::stored;
    return chosen;
  }
};

struct pack_command {
  static constexpr const char* name = "pack";
  static constexpr const char* summary = "Turn a folder, a manifest or DATA into a .mill file";
  static constexpr const char* example = "millrace pack photos --size 128 -o photos.mill";

  cli::data_flags source;
  std::filesystem::path output;
  list_flags list;
  recipe_flags recipe;
  mr::role_options roles;
  cli::decoder_flag decoder;

  void declare_flags(CLI::App& app) {
    source.declare(app, "SOURCE")
        ->type_name("PATH")
        ->description(
            "A folder of images or of YOLO's images/ and labels/, a CSV, TSV or \"path label\" "
            "list, "
            "COCO's .json, or DATA to convert");
    app.get_option("--cache")->description("The cache (default: $XDG_CACHE_HOME/millrace)");
    app.add_option("-o,--output", output, "Default: a file in the cache, which may be evicted")
        ->type_name("FILE");
    recipe.declare(app);
    cli::add_role_flags(app, roles);
    decoder.declare(app);
    list.declare(app);
  }

  [[nodiscard]] cli::report run(const cli::context& given) const {
    const mr::any_cache cache = source.cache_for(output);
    std::optional<mr::prepared_dataset> packed;
    const double seconds = cli::seconds_of([&] { packed = pack(cache, given); });
    cli::report report = describe(*packed, seconds);
    if (output.empty() && packed->file_bytes() > cache.max_bytes()) {
      report.text += "It is over the cache's limit, and will soon be evicted: keep it with -o.\n";
    }
    return report;
  }

  [[nodiscard]] mr::prepared_dataset pack(const mr::any_cache& cache,
                                          const cli::context& given) const {
    const std::vector<std::filesystem::path> files = source.files();
    cli::check_is_not_among(output, {list.class_file});
    mr::prepare_options options = recipe.options();
    options.output = output;
    options.progress = given.progress;
    options.stop = given.stop;
    const auto prepare = [&](const auto& samples) {
      return decoder.with([&](const auto& codec) {
        return mr::prepare(samples, options, cache, codec, given.threads);
      });
    };

    if (files.size() == 1 && !mr::is_dataset(files[0])) {
      if (!roles.mask_field.empty() || !roles.still.empty())
        throw CLI::ValidationError{"--mask-field and --still apply only to DATA"};
      return prepare(list.read(files[0], given));
    }
    if (list.validation_share || list.describes_table() || !list.masks.empty()) {
      throw CLI::ValidationError{
          "--split, --masks, --root, --encoding and the column flags do not apply to DATA"};
    }
    const mr::dataset opened = source.open(given, mr::copy_use::none);
    const mr::any_source data = mr::with_roles{opened, roles};
    return prepare(
        list.class_file.empty() ? data : mr::with_classes{data, cli::classes_in(list.class_file)});
  }

  static cli::report describe(const mr::prepared_dataset& packed, double seconds) {
    const mr::prepare_report& done = packed.report();
    const std::vector<std::string>& classes = packed.schema().classes;
    cli::json data{{"path", packed.path().native()},
                   {"samples", packed.size()},
                   {"classes", classes},
                   {"decoded", done.decoded},
                   {"reused", done.reused},
                   {"source_bytes_read", done.source_bytes_read},
                   {"skipped", cli::json::array()},
                   {"changes", done.changes},
                   {"digest", packed.identity().hex()},
                   {"seconds", seconds}};
    std::string labels = packed.schema().find("label") ? "numbers as labels" : "no labels";
    if (!classes.empty())
      labels = cli::counted(classes.size(), "class", "classes") + " (" +
               cli::first_classes(classes) + ")";
    const mr::schema& stored = packed.schema();
    const auto targets = mr::target_fields::of(stored, stored.find("image"));
    if (targets.any() && !stored.find("label") && classes.empty()) labels = "no class names";
    labels += std::string{targets.mask ? ", masks" : ""} + (targets.boxes ? ", boxes" : "");

    std::ostringstream text;
    for (const mr::bad_file& bad : done.skipped) {
      data["skipped"].push_back({{"file", bad.file}, {"reason", bad.reason}});
      text << "Skipped " << mr::printable(bad.file + ": " + bad.reason) << '\n';
    }
    text << mr::printable(packed.path().native()) << ": "
         << cli::counted(packed.size(), "sample", "samples") << ", " << labels << ", "
         << cli::in_bytes(packed.file_bytes()) << '\n'
         << "Decoded " << done.decoded << " and reused " << done.reused << " in " << std::fixed
         << std::setprecision(3) << seconds << " s\n";
    for (const std::string& change : done.changes)
      text << "  because " << mr::printable(change) << '\n';
    return {data, text.str()};
  }
};

const bool pack_added = cli::add_command<pack_command>();

}  // namespace
