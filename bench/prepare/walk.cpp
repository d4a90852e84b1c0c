// The least that any check for changes must do: list a folder's tree, and stat each file.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdio>

namespace {

std::size_t count_files(int parent, const char* name) {
  DIR* folder = ::fdopendir(::openat(parent, name, O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return 0;
  std::size_t count = 0;
  while (const dirent* entry = ::readdir(folder)) {
    struct stat status {};
    if (entry->d_name[0] == '.' || ::fstatat(::dirfd(folder), entry->d_name, &status, 0) != 0) {
      continue;
    }
    count += S_ISDIR(status.st_mode) ? count_files(::dirfd(folder), entry->d_name) : 1;
  }
  ::closedir(folder);
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("{\"samples\": %zu}\n", count_files(AT_FDCWD, argv[1]));
}
