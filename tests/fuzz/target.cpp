#include "target.hpp"

#include <cstdlib>
#include <iostream>

#include "millrace/core/hash.hpp"
#include "millrace/core/os/file.hpp"

namespace fuzz {
namespace {

constexpr std::string_view separator = "<|>";

struct scratch_folder {
  scratch_folder() {
    std::string name = "/dev/shm/millrace-fuzz-XXXXXX";
    require(::mkdtemp(name.data()) != nullptr, "a folder can be made in /dev/shm");
    ::setenv("TMPDIR", name.c_str(), 1);
    path = name;
  }
  ~scratch_folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

std::map<std::string_view, target>& targets() {
  static std::map<std::string_view, target> all;
  return all;
}

bool add(std::string_view name, target added) { return targets().emplace(name, added).second; }

const target& target_named(std::string_view name) {
  if (targets().contains(name)) return targets().at(name);
  std::cerr << "There is no target \"" << name << "\". The targets are:";
  for (const auto& each : targets()) std::cerr << ' ' << each.first;
  std::cerr << '\n';
  std::exit(2);
}

void require(bool holds, std::string_view invariant) {
  if (holds) return;
  std::cerr << "ERROR: this does not hold: " << invariant << '\n';
  std::abort();
}

const fs::path& scratch() {
  static const scratch_folder folder;
  return folder.path;
}

fs::path write(const fs::path& name, std::string_view bytes) {
  fs::path path = scratch() / name;
  const mr::detail::file output{::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), {}};
  require(output.descriptor() >= 0, "the input can be written to a file");
  output.write(0, mr::detail::bytes_of_text(bytes));
  return path;
}

std::string read(const fs::path& path) {
  const std::vector<std::byte> bytes = mr::detail::read_file(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string joined(std::initializer_list<std::string_view> parts) {
  std::string input;
  for (const std::string_view part : parts) input.append(separator).append(part);
  return input.substr(separator.size());
}

std::vector<std::string_view> parts_of(std::string_view input) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at <= input.size(); at += parts.back().size() + separator.size()) {
    parts.push_back(input.substr(at, input.find(separator, at) - at));
  }
  return parts;
}

}  // namespace fuzz
