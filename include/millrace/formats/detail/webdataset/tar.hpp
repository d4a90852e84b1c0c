// The regular files of a ustar, GNU or pax archive. Their names are only ever text, never paths.
#ifndef MILLRACE_FORMATS_DETAIL_WEBDATASET_TAR_HPP
#define MILLRACE_FORMATS_DETAIL_WEBDATASET_TAR_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/formats/detail/scanner.hpp"

namespace millrace::inline v1::detail::tar {

inline constexpr std::size_t block = 512;
inline constexpr std::size_t max_extension_bytes = std::size_t{1} << 20U;

/// The parts of a header block.
struct header {
  std::string_view bytes;

  [[nodiscard]] bool has_magic() const { return bytes.size() > 262 && part(257, 5) == "ustar"; }
  [[nodiscard]] char type() const { return bytes[156]; }
  [[nodiscard]] std::optional<std::uint64_t> size() const { return number(124, 12); }

  [[nodiscard]] std::string name() const {
    const bool posix = part(257, 6) == "ustar";  // GNU keeps times where POSIX has the prefix.
    std::string prefix{posix ? part(345, 155) : ""};
    if (!prefix.empty()) prefix += '/';
    return prefix.append(part(0, 100));
  }

  [[nodiscard]] bool matches_checksum() const {
    std::uint64_t sum = 8 * std::uint64_t{' '};  // The checksum's own bytes count as spaces.
    for (const char byte : bytes.substr(0, 148)) sum += static_cast<unsigned char>(byte);
    for (const char byte : bytes.substr(156)) sum += static_cast<unsigned char>(byte);
    return number(148, 8) == sum;
  }

 private:
  [[nodiscard]] std::string_view part(std::size_t offset, std::size_t size) const {
    return before_zero_byte(bytes.substr(offset, size));
  }

  // Octal text, or from 8 GiB on GNU's marker byte and a big-endian number.
  [[nodiscard]] std::optional<std::uint64_t> number(std::size_t offset, std::size_t size) const {
    if (size == 12 && bytes.substr(offset, 4) == std::string_view{"\x80\0\0\0", 4}) {
      return __builtin_bswap64(load_unaligned<std::uint64_t>(&bytes[offset + 4]));
    }
    const std::string_view digits = without_outer_space(part(offset, size));
    return digits.empty() ? 0 : parse_number<std::uint64_t>(digits, 8);
  }
};

/// A tar with no members is only its end marker, padded to at most one 10 KiB record.
inline bool recognises(scanner& source) {
  constexpr std::size_t record = 20 * block;
  const std::string_view start = source.start(record);
  if (is_blank(start))
    return !start.empty() && source.size() <= record && start.size() % block == 0;
  const header first{start.substr(0, block)};
  return first.has_magic() || (start.size() >= block && first.matches_checksum());
}

struct member {
  std::string name;
  std::uint64_t offset = 0;  ///< Of the contents.
  std::uint64_t size = 0;
};

class reader {
 public:
  /// Looks at the end first, so that a cut download is refused without a scan.
  explicit reader(scanner& archive) : archive_{&archive} {
    const std::uint64_t size = archive.size();
    if (size % block != 0 || size < 2 * block ||
        !is_blank(archive.text(size - 2 * block, 2 * block, "the end marker"))) {
      archive.corrupt(size, "the tar ends without its end marker; it is cut short or damaged");
    }
  }

  /// The next regular file, or nothing at the end of the archive.
  std::optional<member> next() {
    for (overrides given;;) {
      archive_->reached(position_);
      const std::uint64_t at = position_;
      const header head{archive_->text(at, block, "a tar header or end marker")};
      if (is_blank(head.bytes)) {
        check_end();
        return std::nullopt;
      }
      if (!head.matches_checksum()) archive_->corrupt(at, "a tar header fails its checksum");
      if (!head.size()) archive_->corrupt(at, "a tar header's size is not a number");

      const char type = head.type();
      member found{head.name(), at + block, is_one_of(type, "123456") ? 0 : *head.size()};
      const bool describes_next = is_one_of(type, "LKxXg");
      if (!describes_next) std::exchange(given, {}).apply_to(found);
      archive_->require(found.offset, found.size, "a tar member");
      position_ = found.offset + round_up(found.size, block);

      if (type == 'L') given.name = before_zero_byte(extension(found));
      if (type == 'x' || type == 'X') read_pax(found, given);
      if (type == 'S') refuse_sparse(at);
      if (is_one_of(type, {"07\0", 3}) && !found.name.ends_with('/')) return found;
    }
  }

 private:
  // What extension headers have said about the member that follows them.
  struct overrides {
    std::optional<std::string> name;
    std::optional<std::uint64_t> size;

    void apply_to(member& found) const {
      if (name) found.name = *name;
      if (size) found.size = *size;
    }
  };

  static bool is_one_of(char type, std::string_view types) {
    return types.find(type) != std::string_view::npos;
  }

  [[noreturn]] void refuse_sparse(std::uint64_t at) const {
    archive_->unsupported(at,
                          "a sparse member cannot be read in place; make the tar without --sparse");
  }

  std::string_view extension(const member& holder) {
    if (holder.size > max_extension_bytes) {
      archive_->corrupt(holder.offset, "a long name or pax header claims ", holder.size, " bytes");
    }
    return archive_->text(holder.offset, holder.size, "a long name or pax header");
  }

  // Each attribute is "LENGTH KEY=VALUE\n", and the length counts all of it.
  void read_pax(const member& holder, overrides& given) {
    for (std::string_view rest = extension(holder); !before_zero_byte(rest).empty();) {
      const std::uint64_t at = holder.offset + holder.size - rest.size();
      const std::size_t space = rest.find(' ');
      const std::size_t equals = rest.find('=', space);
      const std::size_t length = parse_number<std::size_t>(rest.substr(0, space)).value_or(0);
      if (length > rest.size() || equals >= length || rest[length - 1] != '\n') {
        archive_->corrupt(at, "a pax attribute is malformed");
      }
      const std::string_view key = rest.substr(space + 1, equals - space - 1);
      const std::string_view value = rest.substr(equals + 1, length - equals - 2);
      if (key.starts_with("GNU.sparse.")) refuse_sparse(at);
      if (key == "path") given.name = before_zero_byte(value);
      if (key == "size") {
        given.size = parse_number<std::uint64_t>(value);
        if (!given.size) archive_->corrupt(at, "a pax size is not a number");
      }
      rest.remove_prefix(length);
    }
  }

  // Other readers stop silently at a wiped header or between joined archives, and lose samples.
  void check_end() {
    archive_->require(position_, 2 * block, "the tar's end marker");
    for (; position_ < archive_->size(); position_ += block) {
      if (!is_blank(archive_->text(position_, block, "the tar's last block"))) {
        archive_->corrupt(position_, "data follows the tar's end marker: a header is wiped, or ",
                          "tars were joined with cat and not with tar --concatenate");
      }
    }
  }

  scanner* archive_;
  std::uint64_t position_ = 0;
};

}  // namespace millrace::inline v1::detail::tar

#endif  // MILLRACE_FORMATS_DETAIL_WEBDATASET_TAR_HPP
