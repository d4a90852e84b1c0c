#include "fixture.hpp"
#include "millrace/formats/detail/gzip/unpack.hpp"

namespace {

std::string gunzip(const std::string& packed, std::optional<std::uint64_t> limit = {}) {
  std::string plain;
  mr::detail::gzip::unpack({mr::detail::bytes_of_text(packed), "packed.gz"}, limit,
                           [&](std::span<const std::byte> piece, std::size_t) {
                             plain += mr::detail::characters_of(piece);
                           });
  return plain;
}

TEST_CASE_FIXTURE(formats_fixture, "gzip of every kind of block and of several members unpacks") {
  python(R"(
import random, zlib
random.seed(1)
words = [random.randbytes(random.randrange(1, 300)) for _ in range(200)]
plain = b''.join(random.choices(words, k=20000)) + bytes(9_000_000) + random.randbytes(200_000)
open('plain', 'wb').write(plain)
for level in 0, 1, 6:
    with gzip.open(f'{level}.gz', 'wb', level) as out:
        out.write(plain)
fixed = zlib.compressobj(wbits=31, strategy=zlib.Z_FIXED)
open('fixed.gz', 'wb').write(fixed.compress(plain) + fixed.flush())
pieces = plain[:7], b'', plain[7:]
open('members.gz', 'wb').write(b''.join(gzip.compress(piece, 1) for piece in pieces) + bytes(5))
)");
  const std::string plain = test::read(folder / "plain");
  for (const char* name : {"0.gz", "1.gz", "6.gz", "fixed.gz", "members.gz"}) {
    INFO(name);
    const std::string packed = test::read(folder / name);
    CHECK(bool{gunzip(packed, plain.size()) == plain});
    test::check_error(mr::errc::limit_exceeded, {"packed.gz", "`max_unpacked_bytes`"},
                      [&] { gunzip(packed, plain.size() - 1); });
  }
}

TEST_CASE_FIXTURE(formats_fixture, "cut or altered gzip is an error, and never wrong bytes") {
  python("open('a.gz', 'wb').write(gzip.compress(str(list(range(200))).encode()))");
  const std::string packed = test::read(folder / "a.gz");
  const std::string plain = gunzip(packed);
  for (std::size_t at = 0; at < packed.size(); ++at) {
    INFO("at ", at);
    test::check_error(mr::errc::corrupt, {"packed.gz, offset"},
                      [&] { gunzip(packed.substr(0, at)); });
    std::string altered = packed;
    altered[at] ^= 0x10;
    std::string result = plain;
    mr::detail::attempt([&] { result = gunzip(altered); });
    CHECK(result == plain);
  }
}

TEST_CASE_FIXTURE(formats_fixture, "gzip that expands past the default limit leaves nothing") {
  python("open('bomb.gz', 'wb').write(gzip.compress(bytes(2**23)) * 512)");
  test::check_error(mr::errc::limit_exceeded, {"bomb.gz", "134217728"},
                    [&] { test::read_all(folder / "bomb.gz", {.cache = cache}); });
  CHECK(entries_named("unpacked").empty());
}

}  // namespace
