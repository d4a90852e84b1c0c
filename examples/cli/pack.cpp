// millrace pack: turns a folder, a manifest or a dataset of any format into a .mill file.
#include <filesystem>
#include <iomanip>
#include <millrace/sources.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <variant>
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
  mr::source_options source;
  std::optional<double> validation_share;
  std::string part = "train";
  std::uint64_t seed = 0;

  void declare(CLI::App& app) {
    mr::manifest_options& table = source.table;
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
    app.add_option("--masks", source.listing.masks,
                   "A PNG or TIFF of indices for each image, at its path less extension")
        ->type_name("DIR");
    app.add_option("--captions", source.captions,
                   "Whether a .txt beside each image is its caption (default: in a folder)")
        ->type_name("true|false");
    app.add_flag("!--no-boxes", source.yolo,
                 "Do not look for files of boxes: YOLO's or Pascal VOC's");
    app.add_flag("--boxes-only", source.boxes_only, "Leave out the masks and keypoints of boxes");
    app.add_option("--yolo-yaml", source.listing.yolo_yaml,
                   "The dataset's YAML, or none (default: one nearby)")
        ->type_name("FILE");
    cli::add_choice(app, "--yolo-rows", source.listing.yolo_rows,
                    {{"boxes", mr::yolo_rows::boxes}, {"polygons", mr::yolo_rows::polygons}},
                    "What rows of over five numbers start with");
    cli::add_role_flags(app, source.roles);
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

  [[nodiscard]] mr::opened_source open(const cli::data_flags& data,
                                       const cli::context& given) const {
    mr::source_options options = source;
    options.listing.classes = cli::classes_in(class_file);
    options.listing.progress = given.progress;
    options.listing.stop = given.stop;
    options.opening = data.opening(given);
    mr::opened_source opened = mr::open_source(data.paths, options);
    if (!validation_share) return opened;
    const auto* images = std::get_if<mr::image_list>(&opened);
    if (images == nullptr) throw CLI::ValidationError{"--split cannot be used with a dataset"};
    mr::split_lists sides = mr::split(*images, {*validation_share, seed});
    return std::move(part == "train" ? sides.train : sides.validation);
  }
};

/// The flags that say what becomes of each image.
struct recipe_flags {
  std::string size;
  std::optional<std::size_t> min_side;
  std::optional<std::size_t> max_side;
  std::string fit = "stretch";
  mr::filter filter = mr::filter::bilinear;
  mr::prepare_options options;  ///< All but the `resize`.

  void declare(CLI::App& app) {
    mr::decode_options& decoding = options.decoding;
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
    cli::add_filter_flag(app, filter, "For resizing (default: bilinear)");
    cli::add_choice(app, "--store", options.store,
                    {{"raw", mr::store_as::raw},
                     {"original", mr::store_as::original},
                     {"jpeg", mr::store_as::jpeg}},
                    "Default: raw if the pixels change, otherwise original");
    cli::add_quality_flag(app, options.quality);
    app.add_option("--channels", decoding.channels, "Grey or RGB (default: 3)")
        ->check(CLI::IsMember({1, 3}));
    app.add_option("--max-value", decoding.max_value,
                   "The value of white in 16-bit files, such as 4095 for 12-bit scans")
        ->check(CLI::Range(1, 65535).description(""));
    app.add_flag("!--ignore-orientation", decoding.apply_orientation, "Do not turn images upright");
    cli::add_choice(
        app, "--drawn-on", options.drawn_on,
        {{"upright", mr::drawn_on::upright}, {"stored", mr::drawn_on::stored}},
        "What masks and boxes fit in an image with an EXIF orientation (default: by size)");
    app.add_option("--mask-fill", options.mask_fill,
                   "Pads masks (default: 255; 65535 for 16 bits; 0 for masks of 0 and 255)")
        ->check(CLI::Range(0, 65535).description(""));
    app.add_flag("!--full-decode", decoding.scaled_decoding, "Never shrink while decoding");
    app.add_option("--max-pixels", decoding.max_pixels, "Refuse larger images (default: 2^28)")
        ->check(cli::not_negative);
    cli::add_image_field_flag(app, options.image_field);
    cli::add_choice(app, "--on-bad", options.on_bad,
                    {{"fail", mr::on_bad_image::fail}, {"skip", mr::on_bad_image::skip}},
                    "What an unusable image does (default: fail)");
  }

  [[nodiscard]] std::optional<mr::resize> resize() const {
    const mr::resize_options how{.filter = filter, .enlarge = !size.empty()};
    if (min_side) return mr::resize::shorter_side(*min_side, how);
    if (max_side) return mr::resize::longer_side(*max_side, how);
    if (size.empty()) return std::nullopt;
    if (fit == "crop") return mr::resize::crop_to_fit(*mr::parse_image_size(size), how);
    if (fit == "pad") return mr::resize::pad_to_fit(*mr::parse_image_size(size), how);
    return mr::resize::exact(*mr::parse_image_size(size), how);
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
  cli::decoder_flag decoder;

  void declare_flags(CLI::App& app) {
    source.declare(app, "SOURCE")
        ->type_name("PATH")
        ->description(
            "A folder of images, with any boxes in YOLO's or Pascal VOC's form; a CSV, TSV or "
            "\"path label\" list; COCO's .json; or DATA to convert");
    app.get_option("--cache")->description("The cache (default: $XDG_CACHE_HOME/millrace)");
    app.add_option("-o,--output", output, "Default: a file in the cache, which may be evicted")
        ->type_name("FILE");
    recipe.declare(app);
    decoder.declare(app);
    list.declare(app);
  }

  [[nodiscard]] cli::report run(const cli::context& given) const {
    const mr::any_cache cache = source.chosen_cache();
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
    cli::check_is_not_among(output, {list.class_file});
    mr::prepare_options options = recipe.options;
    options.resize = recipe.resize();
    options.output = output;
    options.progress = given.progress;
    options.stop = given.stop;
    const auto prepare = [&](const auto& samples) {
      return decoder.with([&](const auto& codec) {
        return mr::prepare(samples, options, cache, codec, mr::turbo_encoder{}, given.threads);
      });
    };
    return std::visit(prepare, list.open(source, given));
  }

  static cli::report describe(const mr::prepared_dataset& packed, double seconds) {
    const mr::prepare_report& done = packed.report();
    const std::vector<std::string>& classes = packed.schema().classes;
    cli::json data{{"path", packed.path().native()},
                   {"samples", packed.size()},
                   {"classes", classes},
                   {"decoded", done.decoded},
                   {"reused", done.reused},
                   {"bytes", packed.file_bytes()},
                   {"source_bytes", done.source_bytes},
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
    if (targets.box_masks) labels += ", instance masks";
    if (targets.box_keypoints)
      labels += ", " + cli::counted(targets.joints, "keypoint", "keypoints");

    std::ostringstream text;
    for (const mr::bad_file& bad : done.skipped) {
      data["skipped"].push_back({{"file", bad.file}, {"reason", cli::with_flags(bad.reason)}});
      text << "Skipped " << mr::printable(bad.file + ": " + cli::with_flags(bad.reason)) << '\n';
    }
    text << mr::printable(packed.path().native()) << ": "
         << cli::counted(packed.size(), "sample", "samples") << ", " << labels << ", "
         << cli::in_bytes(packed.file_bytes())
         << (done.source_bytes != 0 ? " from " + cli::in_bytes(done.source_bytes) : "") << '\n'
         << "Decoded " << done.decoded << " and reused " << done.reused << " in " << std::fixed
         << std::setprecision(3) << seconds << " s\n";
    for (const std::string& change : done.changes)
      text << "  because " << mr::printable(change) << '\n';
    return {data, text.str()};
  }
};

const bool pack_added = cli::add_command<pack_command>();

}  // namespace
