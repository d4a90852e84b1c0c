// Ways to make, read and damage datasets, and the checks that hold for every format.
#ifndef MILLRACE_TESTS_FORMATS_FIXTURE_HPP
#define MILLRACE_TESTS_FORMATS_FIXTURE_HPP

#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "millrace/cache/detail/sealed_file.hpp"
#include "millrace/core/random.hpp"
#include "millrace/formats.hpp"
#include "millrace/record/residency.hpp"
#include "support/allocations.hpp"
#include "support/test.hpp"

namespace test {

template <class T>
std::string little(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string big(T value) {
  const std::string bytes = little(value);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string contents(const mr::field_value& value) {
  return std::string{mr::detail::characters_of(value.bytes())};
}

template <class T>
std::vector<T> elements(const mr::field_value& value) {
  return {value.elements<T>().begin(), value.elements<T>().end()};
}

/// Bytes that differ from place to place and from seed to seed.
inline std::string noise(std::size_t size, std::uint64_t seed = 0) {
  std::string bytes;
  while (bytes.size() < size) {
    bytes += little(mr::hash(mr::detail::bytes_of_value(bytes.size()), seed).low);
  }
  return bytes.substr(0, size);
}

inline void overwrite(const fs::path& path, std::uint64_t offset, std::string_view bytes) {
  std::fstream file{path, std::ios::binary | std::ios::in | std::ios::out};
  file.seekp(static_cast<std::streamoff>(offset)) << bytes;
}

inline void read_all(const fs::path& path, const mr::open_options& options = {}) {
  const mr::dataset data = mr::open_dataset(path, options);
  mr::read_buffer buffer;
  for (std::size_t index = 0; index < data.size(); ++index) {
    for (const mr::field_value& value : data.read(index, buffer).values()) (void)contents(value);
  }
}

/// The message of the error from reading all of `path`; empty if there is none.
inline std::string problem_with(const fs::path& path) {
  try {
    read_all(path);
    return {};
  } catch (const mr::error& thrown) {
    return thrown.what();
  }
}

inline void check_refused_at_an_offset(const fs::path& path) {
  const std::string message = problem_with(path);
  CHECK_MESSAGE(message.find(path.stem()) != std::string::npos, message);
  CHECK_MESSAGE(message.find(", offset ") != std::string::npos, message);
}

/// Cuts `path` at each length that `matters`, and so destroys it.
inline void check_cuts_are_refused(const fs::path& path,
                                   const std::function<bool(std::size_t)>& matters = {}) {
  for (std::size_t length = fs::file_size(path); length-- > 0;) {
    if (matters && !matters(length)) continue;
    INFO("cut at ", length);
    fs::resize_file(path, length);
    check_refused_at_an_offset(path);
  }
}

/// Changes each of `size` bytes from `offset` on, one at a time, in its lowest and highest bit.
inline void check_changes_are_refused(const fs::path& path, std::size_t offset, std::size_t size) {
  const std::string whole = read(path);
  for (std::size_t at = offset; at < offset + size; ++at) {
    for (const int bit : {0x01, 0x80}) {
      INFO("byte ", at, " ^ ", bit);
      overwrite(path, at, std::string(1, static_cast<char>(whole[at] ^ bit)));
      check_refused_at_an_offset(path);
    }
    overwrite(path, at, whole.substr(at, 1));
  }
}

/// Writes seeded noise over a few of `size` bytes from `offset` on, many times. Whatever is then
/// read must be an error that names the file, or values in memory that can be touched.
inline void check_noise_is_survived(const fs::path& path, std::size_t offset, std::size_t size) {
  const std::string part = read(path).substr(offset, size);
  mr::random_stream random{size};
  for (std::uint64_t trial = 0; trial < 500; ++trial) {
    for (std::uint64_t spot = 0; spot <= trial % 3; ++spot) {
      overwrite(path, offset + random.below(size - 1), noise(1 + trial % 2, random.next()));
    }
    const std::string message = problem_with(path);
    CHECK_MESSAGE((message.empty() || message.find(path.stem()) != std::string::npos), message);
    overwrite(path, offset, part);
  }
}

}  // namespace test

struct formats_fixture {
  using record_check = std::function<void(const mr::record_view&, std::size_t)>;

  fs::path write(const fs::path& name, std::string_view bytes) const {
    test::write(folder / name, bytes);
    return folder / name;
  }

  /// Runs Python in the folder. `add(tar, name, bytes)` adds a member to a `tarfile`.
  void python(const std::string& script) const {
    write("script.py",
          "import gzip, io, tarfile\n"
          "def add(tar, name, data):\n"
          "    info = tarfile.TarInfo(name)\n"
          "    info.size, info.mtime = len(data), 1.5\n"
          "    tar.addfile(info, io.BytesIO(data))\n" +
              script);
    const std::string command = "cd '" + folder.path().native() + "' && /usr/bin/python3 script.py";
    REQUIRE(std::system(command.c_str()) == 0);
  }

  /// Checks every record under each Storage, with a fresh index and a kept one.
  void check_records(const fs::path& path, std::size_t count, const record_check& check) const {
    const mr::open_options cached{.cache = cache, .copies = mr::copy_use::none};
    for (const mr::any_storage& storage : {mr::any_storage{}, mr::any_storage{mr::streamed{}}}) {
      for (const mr::open_options& options : {mr::open_options{}, cached}) {
        const mr::dataset data = mr::open_dataset(path, options, storage);
        REQUIRE(data.size() == count);
        std::vector<std::size_t> indices(count + 1);
        std::iota(indices.begin(), indices.end(), std::size_t{0});
        data.prefetch(indices);
        mr::read_buffer buffer;
        for (std::size_t index = 0; index < count; ++index) {
          INFO("record ", index);
          check(data.read(index, buffer), index);
        }
        CHECK(test::allocations_during([&] {
                for (std::size_t index = 0; index < count; ++index) (void)data.read(index, buffer);
              }) == 0);
        test::check_error(mr::errc::invalid_argument, {"no record"},
                          [&] { (void)data.read(count, buffer); });
      }
    }
  }

  [[nodiscard]] std::vector<fs::path> entries_named(std::string_view name) const {
    std::vector<fs::path> paths;
    for (const mr::cache_entry& entry : cache.entries()) {
      if (entry.name == name) paths.push_back(entry.path);
    }
    return paths;
  }

  /// Changes each byte of the cache's index of `path`, as decay would: its seal still holds.
  /// Whatever is then read must be an error, or values that fit their fields.
  void check_index_decay_is_survived(const fs::path& path, std::string_view index_name) const {
    const mr::open_options cached{.cache = cache, .copies = mr::copy_use::none};
    test::read_all(path, cached);
    const fs::path index = entries_named(index_name).at(0);
    const std::string sound = test::read(index);
    int blamed = 0;
    for (std::size_t trial = 0; trial < 2 * sound.size(); ++trial) {
      std::string decayed = sound;
      decayed[trial / 2] = static_cast<char>(sound[trial / 2] ^ (trial % 2 == 0 ? 0x01 : 0x80));
      replace_under_seal(index, decayed);
      try {
        const mr::dataset data = mr::open_dataset(path, cached);
        mr::read_buffer buffer;
        for (std::size_t number = 0; number < data.size(); ++number) {
          data.prefetch({&number, 1});
          const mr::record_view record = data.read(number, buffer);
          for (std::size_t i = 0; i < record.size(); ++i) {
            CHECK(mr::detail::mill::misfit(data.schema().fields[i], record[i]) == "");
          }
        }
      } catch (const mr::error& thrown) {
        if (std::string_view{thrown.what()}.ends_with("clear the cache")) ++blamed;
      }
    }
    CHECK(blamed >= 15);  // Of the first eight bytes, a length, only the lowest bit can go unseen.
  }

  void replace_under_seal(const fs::path& entry, const std::string& bytes) const {
    using namespace mr::detail;
    test::write(entry, bytes);
    const entry_name name = entry_name::parse(entry.filename().native())->as(entry_kind::seal);
    const std::string seal = test::little(file_seal{*stamp_of(entry), {}});
    test::write(store_of(cache).path_of(name),
                seal + test::little(mr::hash(bytes_of_text(seal), name.id.low)));
  }

  test::scratch_folder folder;
  mr::any_cache cache =
      mr::content_cache{{.folder = folder / "cache"}, mr::stat_then_hash{.settle_time = {}}};
};

#endif  // MILLRACE_TESTS_FORMATS_FIXTURE_HPP
