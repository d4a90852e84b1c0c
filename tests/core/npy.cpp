#include "millrace/core/npy.hpp"

#include "support/test.hpp"

namespace {

// A file as numpy.save lays it out.
std::string npy_file(std::string header, std::string_view data) {
  header.resize(117, ' ');
  return std::string{"\x93NUMPY\x01\x00\x76\x00", 10} + header + '\n' + std::string{data};
}

}  // namespace

TEST_CASE("npy files are read in either order, and written in NumPy's layout") {
  const test::scratch_folder folder;
  const mr::tensor<std::uint8_t, 2> expected{{'a', 'b', 'c'}, {'d', 'e', 'f'}};
  test::write(folder / "f.npy",
              npy_file("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "adbecf"));
  CHECK((mr::read_npy<std::uint8_t, 2>(folder / "f.npy") == expected));

  mr::write_npy(folder / "c.npy", expected);
  CHECK(test::read(folder / "c.npy") ==
        npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': (2,3,), }", "abcdef"));
  CHECK((mr::read_npy<std::uint8_t, 2>(folder / "c.npy") == expected));
}

TEST_CASE("an npy file of another type or rank, or cut anywhere, is refused") {
  const test::scratch_folder folder;
  const fs::path path = folder / "x.npy";
  mr::write_npy(path, mr::tensor<double, 1>{1, 2});
  test::check_error(mr::errc::mismatch, {"x.npy", "<f8", "astype('<f4')"},
                    [&] { mr::read_npy<float, 1>(path); });
  test::check_error(mr::errc::mismatch, {"(2)", "rank 4"}, [&] { mr::read_npy<double, 4>(path); });
  for (auto length = fs::file_size(path); length-- > 0;) {
    fs::resize_file(path, length);
    test::check_error(mr::errc::corrupt, {"x.npy"}, [&] { mr::read_npy<double, 1>(path); });
  }
  test::write(path, npy_file("{'descr': '<f8', 'shape': (4294967296, 4294967296), }", ""));
  test::check_error(mr::errc::limit_exceeded, {"x.npy"}, [&] { mr::read_npy<double, 2>(path); });
}
