#include "millrace/dataset/image_folder.hpp"

#include "dataset/fixture.hpp"

TEST_CASE_FIXTURE(list_fixture, "classes and files come in torchvision's order") {
  touch({"2/b.png", "2/B.png", "2/a/z.png", "2/a-b/y.png", "2/a/b/x.png", "10/9.png", "10/10.png",
         "1/z.png", "1-b/a.png"});
  const mr::image_folder images{folder.path()};
  CHECK(images.classes == texts{"1", "1-b", "10", "2"});
  CHECK(images.names == texts{"1/z.png", "1-b/a.png", "10/10.png", "10/9.png", "2/B.png", "2/b.png",
                              "2/a/z.png", "2/a-b/y.png", "2/a/b/x.png"});
  CHECK(images.labels == numbers{0, 1, 2, 2, 3, 3, 3, 3, 3});
}

TEST_CASE_FIXTURE(list_fixture, "clutter is no image and no class") {
  touch({"cat/a.jpg", "cat/._a.jpg", "cat/.DS_Store", "cat/Thumbs.db", "cat/a.txt", "README",
         "cat/.ipynb_checkpoints/a-checkpoint.jpg", ".ipynb_checkpoints/b.jpg",
         "__MACOSX/cat/a.jpg", "my-cache/millrace-cache-v1/locks"});
  const mr::image_folder images{folder.path()};
  CHECK(images.names == texts{"cat/a.jpg"});
  CHECK(images.classes == texts{"cat"});
  CHECK(images.rejected.empty());
}

TEST_CASE_FIXTURE(list_fixture, "an image is listed whatever its name, even if we cannot read it") {
  touch({"猫/A B.JPG", "猫/ünï.Jpeg", "猫/phone.HEIC", "猫/notes"});
  test::write(folder / "猫/download", "\xFF\xD8\xFF\xE0 and so on");
  CHECK(mr::image_folder{folder.path()}.names ==
        texts{"猫/A B.JPG", "猫/download", "猫/phone.HEIC", "猫/ünï.Jpeg"});
}

TEST_CASE_FIXTURE(list_fixture, "links are followed, and each folder is read once") {
  touch({"set/cat/z/a.jpg", "elsewhere/b.jpg", "single.jpg"});
  fs::create_directory_symlink("../elsewhere", folder / "set/dog");
  fs::create_symlink("../../single.jpg", folder / "set/cat/c.jpg");
  fs::create_directory_symlink("z", folder / "set/cat/alias");
  fs::create_directory_symlink(".", folder / "set/loop");
  fs::create_directory_symlink("..", folder / "set/cat/z/up");
  fs::create_directory_symlink("../..", folder / "set/cat/out");
  fs::create_symlink("itself", folder / "set/itself");
  const mr::image_folder images{folder / "set"};
  CHECK(images.names == texts{"cat/c.jpg", "cat/z/a.jpg", "dog/b.jpg"});
  CHECK(images.classes == texts{"cat", "dog"});
  CHECK(images.rejected.empty());
}

TEST_CASE_FIXTURE(list_fixture, "a flat folder has no labels; beside classes, an image is bad") {
  touch({"b.png", "a.png", "notes/todo.txt"});
  const mr::image_folder flat{folder.path()};
  CHECK(flat.names == texts{"a.png", "b.png"});
  CHECK(flat.labels.empty());
  CHECK(flat.classes.empty());

  touch({"cat/c.png"});
  fs::create_directory_symlink("unmounted/dog", folder / "dog");
  const mr::image_folder mixed{folder.path()};
  CHECK(mixed.names == texts{"cat/c.png"});
  REQUIRE(mixed.rejected.size() == 3);
  CHECK(mixed.rejected[0].file == "dog");
  CHECK(mixed.rejected[1].file == "a.png");
}

TEST_CASE_FIXTURE(list_fixture, "a given class list keeps labels right when a class is lacking") {
  touch({"ant/a.png", "cat/c.png"});
  const mr::image_folder images{folder.path(), {.classes = {"cat", "bee", "ant"}}};
  CHECK(images.labels == numbers{2, 0});
  CHECK(images.classes == texts{"cat", "bee", "ant"});
  test::check_error(mr::errc::mismatch, {"/cat", "class list"},
                    [&] { mr::image_folder(folder.path(), {.classes = {"ant"}}); });
  test::check_error(mr::errc::invalid_argument, {"ant", "twice"}, [&] {
    mr::image_folder(folder.path(), {.classes = {"ant", "cat", "ant"}});
  });
}

TEST_CASE_FIXTURE(list_fixture, "a missing folder and one without images are named") {
  test::check_error(mr::errc::not_found, {"absent", "No such file"},
                    [&] { mr::image_folder{folder / "absent"}; });
  touch({"empty/cat/notes.txt"});
  test::check_error(mr::errc::invalid_argument, {"empty", "no images"},
                    [&] { mr::image_folder{folder / "empty"}; });
}
