#include "fixture.hpp"

namespace {

TEST_CASE_FIXTURE(formats_fixture, "ustar, GNU and pax tars with long names read alike") {
  python(R"(
for name in 'USTAR', 'GNU', 'PAX':
    with tarfile.open(name, 'w', format=getattr(tarfile, name + '_FORMAT')) as tar:
        for i in range(3):
            key = 'd.e' * 40 * i if i < 2 else 'é'
            add(tar, f'{key}/{i}.CLS', b'%d\n' % (i - 1))
            add(tar, f'{key}/{i}.jpg', b'x' * 512 * i)
            add(tar, f'{key}/{i}.a.txt', b'text')
)");
  std::string long_folder;
  for (int i = 0; i < 40; ++i) long_folder += "d.e";
  const std::vector<std::string> keys{"/0", long_folder + "/1", "é/2"};
  for (const char* name : {"USTAR", "GNU", "PAX"}) {
    check_records(folder / name, 3, [&](const mr::record_view& record, std::size_t i) {
      CHECK(record["name"].text() == keys[i]);
      CHECK(record["label"].integer() + 1 == i);
      CHECK(test::contents(record["image"].image()) == std::string(512 * i, 'x'));
      CHECK(record["a.txt"].text() == "text");
    });
  }
}

TEST_CASE_FIXTURE(formats_fixture, "sizes in GNU's binary form and in pax headers are read") {
  python(R"(
info = tarfile.TarInfo('a.bin')
info.size = 2**33
for name in 'GNU', 'PAX':
    with open(name, 'wb') as tar:
        tar.write(info.tobuf(getattr(tarfile, name + '_FORMAT')))
        tar.truncate(tar.tell() + info.size + 1024)
)");
  for (const char* name : {"GNU", "PAX"}) {
    test::check_error(mr::errc::limit_exceeded, {"8589934592 bytes", "max_record_bytes"},
                      [&] { test::read_all(folder / name); });
  }
}

TEST_CASE_FIXTURE(formats_fixture, "only neighbouring regular files with a suffix are a sample") {
  python(R"(
with tarfile.open('a.tar', 'w') as tar:
    for name in 'a.x', 'README', '__meta__/b.x', '._a.y', 'd/._a.y', 'a.y', 'b.x', 'a.x':
        add(tar, name, name.encode())
    for kind in tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE:
        info = tarfile.TarInfo('c.x')
        info.type, info.linkname = kind, 'a' * 200
        tar.addfile(info)
)");
  check_records(folder / "a.tar", 3, [](const mr::record_view& record, std::size_t i) {
    CHECK(record.size() == 3);
    CHECK(test::contents(record["x"]) == (i == 1 ? "b.x" : "a.x"));
    CHECK(test::contents(record["y"]) == (i == 0 ? "a.y" : ""));
  });
}

TEST_CASE_FIXTURE(formats_fixture, "shards in a brace range share every field that any has") {
  python(R"(
import numpy as np
def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()
with tarfile.open('s-08.tar', 'w') as tar:
    add(tar, 'a.png', b'mask')
    add(tar, 'a.jpg', b'photo')
    add(tar, 'a.cls', b'4')
    add(tar, 'a.id', b'17')
    add(tar, 'a.npy', npy(np.int32([[1, 2], [3, 4]])))
tarfile.open('s-09.tar', 'w').close()
with tarfile.open('s-10.tar.gz', 'w:gz') as tar:
    add(tar, 'b.png', b'drawing')
    add(tar, 'b.cls', b'-1')
    add(tar, 'b.id', b'uuid')
    add(tar, 'b.npy', npy(np.int32([[5, 6]])))
    add(tar, 'b.txt.gz', gzip.compress(b'words'))
    add(tar, 'b.name', b'own')
)");
  fs::rename(folder / "s-10.tar.gz", folder / "s-10.tar");
  const fs::path shards = folder / "s-{08..10}.tar";
  CHECK(mr::open_dataset(shards).schema().summary() ==
        "(image: image, label: integer, name: text, .name: bytes, id: bytes, npy: int32[?, 2], "
        "png: image, txt: text)");
  check_records(shards, 2, [](const mr::record_view& record, std::size_t i) {
    CHECK(test::contents(record["image"]) == (i == 0 ? "photo" : "drawing"));
    CHECK(test::contents(record["png"].image()) == (i == 0 ? "mask" : ""));
    CHECK(record["label"].integer() == (i == 0 ? 4 : -1));
    CHECK(test::contents(record["id"]) == (i == 0 ? "17" : "uuid"));
    CHECK(test::elements<int>(record["npy"]) ==
          (i == 0 ? std::vector{1, 2, 3, 4} : std::vector{5, 6}));
    CHECK(record["txt"].text() == (i == 0 ? "" : "words"));
  });
  const fs::path first = folder / "s-08.tar";
  test::check_noise_is_survived(first, test::read(first).find("\x93NUMPY"), 80);
}

TEST_CASE_FIXTURE(formats_fixture, "a shard that would lose or confuse samples is refused") {
  python(R"(
for name, members in ('twice', ['a.txt', 'a.TXT']), ('class', ['a.cls']), ('good', ['a.txt']):
    with tarfile.open(name, 'w') as tar:
        for member in members:
            add(tar, member, b'0.5')
)");
  write("joined", test::read(folder / "good") + test::read(folder / "good"));
  const auto check = [&](const char* name, std::string_view words) {
    test::check_error(mr::errc::corrupt, {name, "offset", words},
                      [&] { test::read_all(folder / name); });
  };
  check("twice", "a.TXT is in its sample twice");
  check("class", "a.cls should hold one class");
  check("joined", "--concatenate");
}

TEST_CASE_FIXTURE(formats_fixture, "a cut or altered tar is refused") {
  python(R"(
with tarfile.open('shard.tar', 'w', format=tarfile.PAX_FORMAT) as tar:
    add(tar, 'a.bin', b'x' * 600)
    add(tar, 'b.bin', b'y')
)");
  const fs::path path = folder / "shard.tar";
  constexpr std::size_t end = (5 + 4 + 2) * 512;
  test::check_changes_are_refused(path, 512, 2);  // The length of a pax attribute.
  test::check_changes_are_refused(path, 1024, 148);
  test::check_noise_is_survived(path, 512, 16);
  test::check_cuts_are_refused(path, [](std::size_t length) { return length < end; });
}

TEST_CASE_FIXTURE(formats_fixture, "webdataset's own test shards are read") {
  const fs::path shared = test::shared_data("formats/webdataset");
  if (test::missing(shared)) return;
  check_records(shared / "sample.tgz", 90, [](const mr::record_view& record, std::size_t i) {
    CHECK(record["name"].text() == std::to_string(10 + i));
    CHECK(test::contents(record["image"]).starts_with("\x89PNG"));
    CHECK(record["label"].integer() >= 0);
  });
  check_records(shared / "compressed.tar", 3, [](const mr::record_view& record, std::size_t i) {
    CHECK(record["name"].text() == "compressed/000" + std::to_string(i + 1));
    if (i == 0) CHECK(record["txt"].text() == "hello\n");
  });
  CHECK(mr::open_dataset(shared / "mpdata.tar").size() == 100);
}

TEST_CASE_FIXTURE(formats_fixture, "a WebDataset index that has decayed causes no stray access") {
  python(R"py(
text = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2,)}\n"
with tarfile.open('shard', 'w') as tar:
    for key in 'ab':
        add(tar, key + '.cls', b'1')
        add(tar, key + '.npy', b'\x93NUMPY\1\0' + bytes([len(text), 0]) + text + b'xy')
)py");
  check_index_decay_is_survived(folder / "shard", "webdataset-index");
}

TEST_CASE_FIXTURE(formats_fixture, "a pax name ends at a zero byte, so no member hides another") {
  python(R"(
with tarfile.open('shard', 'w', format=tarfile.PAX_FORMAT) as tar:
    add(tar, 'é.bin\0one', b'1')
    add(tar, 'é.bin\0two', b'2')
)");
  test::check_error(mr::errc::corrupt, {"é.bin is in its sample twice"},
                    [&] { test::read_all(folder / "shard"); });
}

}  // namespace
