#include "record/system_calls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace {

std::atomic<test::system_calls*> watcher{nullptr};

int fail_with(int cause) {
  errno = cause;
  return -1;
}

bool change_fails() {
  test::system_calls* const calls = watcher;
  return calls != nullptr && ++calls->changes == calls->failing_change;
}

/// Begins a transfer: shortens `count`, or says that the call is to be interrupted.
bool is_interrupted(std::size_t& count) {
  test::system_calls* const calls = watcher;
  if (calls != nullptr && calls->before_transfer) calls->before_transfer();
  if (calls == nullptr || !calls->stutter) return false;
  count = count / 3 + 1;
  return ++calls->transfers % 2 == 1;
}

}  // namespace

test::system_calls::system_calls() noexcept { watcher = this; }
test::system_calls::~system_calls() { watcher = nullptr; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
ssize_t pread(int descriptor, void* into, std::size_t count, off_t offset) {
  if (is_interrupted(count)) return fail_with(EINTR);
  if (test::system_calls* const calls = watcher) {
    const off_t end = offset + static_cast<off_t>(count);
    if (offset <= calls->bad_byte && calls->bad_byte < end) return fail_with(EIO);
    ++calls->reads;
    calls->bytes_read += count;
  }
  return ::syscall(SYS_pread64, descriptor, into, count, offset);
}

ssize_t preadv2(int descriptor, const iovec* into, int count, off_t offset, int flags) {
  const test::system_calls* const calls = watcher;
  if (calls != nullptr && calls->empty_probes) return 0;
  if (calls != nullptr && calls->instant_disk) flags &= ~RWF_NOWAIT;
  return ::syscall(SYS_preadv2, descriptor, into, count, offset, 0, flags);
}

ssize_t pwrite(int descriptor, const void* from, std::size_t count, off_t offset) {
  if (is_interrupted(count)) return fail_with(EINTR);
  if (change_fails()) return fail_with(ENOSPC);
  return ::syscall(SYS_pwrite64, descriptor, from, count, offset);
}

int fsync(int descriptor) {
  return change_fails() ? fail_with(EIO) : static_cast<int>(::syscall(SYS_fsync, descriptor));
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  if (change_fails()) return fail_with(ENOSPC);
  return static_cast<int>(::syscall(SYS_linkat, from_folder, from, to_folder, to, flags));
}

int rename(const char* from, const char* to) noexcept {
  return change_fails() ? fail_with(EIO) : ::renameat(AT_FDCWD, from, AT_FDCWD, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
