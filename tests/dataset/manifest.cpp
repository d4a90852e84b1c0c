#include "millrace/dataset/manifest.hpp"
#include "millrace/dataset/detail/lists.hpp"

#include "dataset/fixture.hpp"
#include "millrace/core/random.hpp"

namespace {

struct manifest_fixture : list_fixture {
  mr::image_list read(std::string_view text, const mr::manifest_options& options = {}) {
    test::write(folder / "list.csv", text);
    return mr::manifest{folder / "list.csv", options};
  }

  void check_refused(std::string_view text, std::initializer_list<std::string_view> words,
                     mr::errc code = mr::errc::corrupt, const mr::manifest_options& options = {}) {
    test::check_error(code, words, [&] { read(text, options); });
  }

  static std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
      bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
    }
    return bytes;
  }
};

}  // namespace

TEST_CASE_FIXTURE(manifest_fixture, "a manifest as saved or typed gives the clean file's result") {
  const texts spellings{
      "path,label\nd/a b.jpg,dog\né.png,cat\n",
      "\xEF\xBB\xBFpath,label\r\nd/a b.jpg,dog\r\né.png,cat",
      "path,label\rd/a b.jpg,dog\ré.png,cat\r\x1A",
      "sep=;\npath;label\nd/a b.jpg;dog\né.png;cat\n",
      "path\tlabel\nd/a b.jpg\tdog\né.png\tcat\n",
      "\"path\",\"label\"\n\"d/a b.jpg\", \"dog\" \n\"é.png\",\"cat\"\n",
      "\n\npath,label\n,\nd/a b.jpg,dog\n  \né.png,cat\n,\n\n",
      "Pets, by image\nImage,\n\npath,label\nd/a b.jpg,dog\né.png,cat\n",
      " File Name , CLASS \n d/a b.jpg\u00A0,dog \né.png , cat\n",
      "path,label\nd\\a b.jpg,dog\n.\\é.png,cat\n",
      "label,path,,\ndog,d/a b.jpg,,\ncat,é.png,,\n",
      ",path,label\n0,d/a b.jpg,dog\n1,é.png,cat\n",
      "# path,label\nd/a b.jpg,dog\n# old.jpg,cat\n#note\npath,label\né.png,cat\n",
      "snapshot,label\nd/a b.jpg,dog\né.png,cat\n",
      "d/a b.jpg,dog\né.png,cat\n",
      "```csv\npath,label\nd/a b.jpg,dog\né.png,cat\nTotal,2\n```\n",
      "My pets\nd/a b.jpg;dog\né.png;cat\n",
      "path label\nd/a b.jpg  dog\né.png\tcat\n",
      utf16(u"\uFEFFpath\tlabel\r\nd/a b.jpg\tdog\r\né.png\tcat\r\n", false),
      utf16(u"\uFEFFpath,label\nd/a b.jpg,dog\né.png,cat\n", true)};
  for (const std::string& text : spellings) {
    INFO(text);
    const mr::image_list images = read(text);
    CHECK(images.root == folder.path());
    CHECK(images.names == texts{"d/a b.jpg", "é.png"});
    CHECK(images.labels == numbers{1, 0});
    CHECK(images.classes == texts{"cat", "dog"});
    CHECK(images.columns.empty());
  }
  CHECK(read(utf16(u"\uFEFF猫🐈.jpg", false)).names == texts{"猫🐈.jpg"});
}

TEST_CASE_FIXTURE(manifest_fixture, "a manifest that is not in UTF-8 needs a mark or the option") {
  const std::string western = "a.jpg\n\x80\x9F.jpg";
  check_refused(western, {"line 2", "encoding"}, mr::errc::unsupported);
  CHECK(read(western, {.encoding = "cp1252"}).names == texts{"a.jpg", "€Ÿ.jpg"});
  const std::string unmarked = utf16(u"é.jpg", false);
  check_refused(unmarked, {"line 1", "encoding"}, mr::errc::unsupported);
  CHECK(read(unmarked, {.encoding = "UTF-16LE"}).names == texts{"é.jpg"});
}

TEST_CASE_FIXTURE(manifest_fixture, "Caffe's lists may have blanks and commas in paths") {
  const mr::image_list images = read("n01/a, b 2.JPEG 7\n\"c d.png\" 0\nno extension -1\n");
  CHECK(images.names == texts{"n01/a, b 2.JPEG", "c d.png", "no extension"});
  CHECK(images.labels == numbers{7, 0, -1});
  CHECK(images.classes.empty());
  CHECK(read("a 1.jpg\n#2.jpg\n").names == texts{"a 1.jpg", "#2.jpg"});
  touch({"0001"});
  CHECK(read("0001 5\n").labels == numbers{5});
}

TEST_CASE_FIXTURE(manifest_fixture, "labels are numbers if all are, and otherwise names") {
  CHECK(read("path;label\na.jpg;10\nb.jpg;2.0\nc.jpg;3,00\n").labels == numbers{10, 2, 3});
  CHECK(read("a.jpg;12\nb.jpg;1\u202F200\nc.jpg;−1\n").labels == numbers{12, 1200, -1});
  CHECK(read("path,label\na.jpg,b\nb.jpg,7\nc.jpg,B\n").labels == numbers{2, 0, 1});
  const std::string two_and_one = "path,label\na.jpg,2\nb.jpg,1\n";
  CHECK(read(two_and_one, {.classes = {"1", "2", "3"}}).labels == numbers{1, 0});
  CHECK(read(two_and_one, {.classes = {"ant", "bee", "cat"}}).labels == numbers{2, 1});
  check_refused(two_and_one, {"line 2", "outside", "2 classes"}, mr::errc::corrupt,
                {.classes = {"ant", "bee"}});
  check_refused("path,label\na.jpg,cow\n", {"line 2", "cow", "class list"}, mr::errc::corrupt,
                {.classes = {"ant"}});
}

TEST_CASE_FIXTURE(manifest_fixture, "other columns are kept, as integers, floats or text") {
  const mr::image_list images = read(
      "Name;File;Age;Weight kg;Code;Caption;Price\n"
      "Rex;a.jpg;3;1,5;007;\"a \"\"b\"\";\nc\";1,250\n"
      "Tom;b.jpg;-4;2;12;\"big\" cat;3\n");
  const std::vector<mr::list_column> expected{{"name_1", texts{"Rex", "Tom"}},
                                              {"age", numbers{3, -4}},
                                              {"weight_kg", std::vector{1.5, 2.0}},
                                              {"code", texts{"007", "12"}},
                                              {"caption", texts{"a \"b\";\nc", "\"big\" cat"}},
                                              {"price", texts{"1,250", "3"}}};
  CHECK(images.labels.empty());
  CHECK(images.columns == expected);
  const auto values_of = [&](const std::string& first, const std::string& second) {
    return read("path;x\na.jpg;" + first + "\nb.jpg;" + second).columns.at(0).values;
  };
  using values = decltype(mr::list_column::values);
  CHECK(values_of("1,200.5", "−2") == values{std::vector{1200.5, -2.0}});
  CHECK(values_of("1.200,5", "1.000") == values{std::vector{1200.5, 1000.0}});
  CHECK(values_of("0.125", "1.250") == values{std::vector{0.125, 1.25}});
  CHECK(values_of("3.0", "1 000 000") == values{numbers{3, 1000000}});
  CHECK(values_of("12.000", "3") == values{texts{"12.000", "3"}});
  CHECK(values_of("1234 567", "3") == values{texts{"1234 567", "3"}});
  const mr::image_list gaps = read("path,age\na.jpg\nb.jpg,4\n");
  CHECK(std::isnan(std::get<std::vector<double>>(gaps.columns.at(0).values).at(0)));
}

TEST_CASE_FIXTURE(manifest_fixture, "the columns and the root can be given") {
  const std::string text = "path,Mask File,label,breed\na.jpg,m.png,0.5,pug\n";
  const mr::image_list images =
      read(text, {.path_column = "mask file", .label_column = "Breed", .root = "/data"});
  CHECK(images.root == "/data");
  CHECK(images.names == texts{"m.png"});
  CHECK(images.classes == texts{"pug"});
  CHECK(read(text, {.label_column = "none"}).masks == texts{"m.png"});
  CHECK(read(text, {.label_column = "none", .mask_column = "none"}).columns.at(1) ==
        mr::list_column{"label_3", std::vector{0.5}});
  check_refused(text, {"list.csv", "\"kind\"", "path, Mask File, label, breed"},
                mr::errc::not_found, {.label_column = "kind"});
}

TEST_CASE_FIXTURE(manifest_fixture, "what cannot be read one way only names the line and cause") {
  const std::string start = "path,label\n\na.jpg,1\n";
  check_refused(start + "b.jpg,\n", {"list.csv, line 4", "label is missing"});
  check_refused(start + ",2\n", {"line 4", "path is missing"});
  check_refused(start + "./,2\n", {"line 4", "path is missing"});
  check_refused(start + "b,c.jpg,2\n", {"line 4", "3 cells", "quotes"});
  check_refused(start + "\"b.jpg,2\nc.jpg,3\n", {"line 4", "quote"});
  check_refused(start + "\"b.jpg,2\n\"c.jpg\",3\n", {"line 4", "quote"});
  check_refused(start + "b.jpg,0.5\n", {"line 4", "0.5", "whole number"});
  check_refused(start + "b.jpg,\"1,000\"\n", {"line 4", "ambiguous"});
  check_refused(start + "b.jpg,N/A\n", {"line 4", "N/A", "no number"});
  check_refused(start + "b.jpg,#DIV/0!\n", {"line 4", "no number"});
  check_refused(start + "b.jpg,2\nc.jpg,3\nd.jpg,about 4\n", {"line 6", "no number"});
  for (const std::string twin : {"CAFé", "café."}) {
    check_refused("a.jpg,café\nb.jpg," + twin, {"line 1", "line 2", "nearly", twin});
    CHECK(read("a.jpg,café\nb.jpg," + twin, {.classes = {"bar", "café"}}).labels == numbers{1, 1});
  }
  check_refused("a.jpg,1,2\n", {"line 1", "no header"});
  check_refused("x,y\n1,2\n", {"list.csv", "no column of image paths"});
  check_refused("path,label\n", {"no images"}, mr::errc::invalid_argument);
  check_refused("", {"is empty"}, mr::errc::invalid_argument);
  check_refused("PK\x03\x04...", {"workbook", "CSV"}, mr::errc::unsupported);
  check_refused("PAR1\x15\x04", {"Parquet", "Python"}, mr::errc::unsupported);
}

TEST_CASE_FIXTURE(manifest_fixture, "any jumble of a manifest's pieces is a list or an error") {
  const texts pieces{",",    ";",     "\t",    " ",    "\n",    "\n",
                     "\r",   "\"",    "#",     "\\",   "./",    "1",
                     "\xFF", "a.jpg", "a.jpg", "path", "label", std::string(1, '\0')};
  int lists = 0;
  for (int seed = 0; seed < 1500; ++seed) {
    mr::random_stream draws{1, seed};
    std::string text;
    for (auto left = draws.below(14); left > 0; --left) text += pieces[draws.below(pieces.size())];
    mr::image_list images;
    try {
      images = read(text);
    } catch (const mr::error&) {
      continue;
    }
    CHECK_NOTHROW(mr::detail::check_consistent(images));
    ++lists;
  }
  CHECK(lists > 50);
}

TEST_CASE_FIXTURE(manifest_fixture, "a class list has a name on each line") {
  test::write(folder / "classes.txt", "\xEF\xBB\xBFtench, Tinca tinca\r\n\r\n\"a, b\"\r\n cat");
  CHECK(mr::read_class_list(folder / "classes.txt") == texts{"tench, Tinca tinca", "a, b", "cat"});
}
