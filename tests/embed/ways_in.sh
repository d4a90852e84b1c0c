# The ways in. To save time only the first is optimised, and only cmake_subproject builds every
# source of the compiled library. The others that offer it build one.

case_single_header() {
  cp "$millrace/single_include/millrace.hpp" .
  run_snippet 'One header'
  ./a.out
}

case_compiled_once() {
  cp "$millrace/single_include/millrace.hpp" .
  snippet 'Compiling once' cpp >millrace.cpp
  append_to_compiler -O0 -DMILLRACE_WITH_ONNX -DMILLRACE_WITH_TURBO -ljpeg
  run_snippet 'Compiling once'
  ./a.out

  if g++ -std=c++20 -I. -DMILLRACE_SEPARATE_COMPILATION main.cpp &>refusal; then
    fail "Linked without the implementation"
  fi
  grep -m 1 'undefined reference to .millrace::v1::' refusal
}

case_one_part() {
  local part
  cp "$millrace/single_include/millrace.hpp" .
  for part in COPY IMAGE CACHE FORMATS DATASET LOAD CONV NET; do
    echo '#include <millrace.hpp>' | clang++-16 -std=c++20 -I. -DMILLRACE_ONLY_$part -fsyntax-only -xc++ -
  done
  append_to_compiler -O0 $(without stb) # Only the image side needs that.
  run_snippet 'One part'
  ./a.out
}

case_drop_in() {
  git clone "$millrace" checkout
  (cd checkout && run_snippet 'A folder with everything' 1)
  mv checkout/build/drop-in .
  rm -rf checkout
  for name in millrace xtensor xtl highway stb xxhash protozero; do
    grep -rqi copyright "drop-in/licenses/$name"
  done
  grep -rq 'END OF TERMS AND CONDITIONS' drop-in/licenses/highway

  append_to_compiler -O0 "$(without "${all_packages[@]}")"
  sed -i '1i #include <millrace/millrace.hpp>' main.cpp
  run_snippet 'A folder with everything' 2
  ./a.out
}

# write_parent URL
write_parent() {
  mkdir subprojects
  snippet 'Meson subproject' ini | sed "s|/path/to/millrace|file://$1|" >subprojects/millrace.wrap
  snippet 'Meson subproject' meson >meson.build
}

case_subproject() {
  append_to_compiler -O0
  write_parent "$millrace"
  meson setup build

  mkdir alone
  cp main.cpp alone
  sed "s/dependency('millrace')/dependency('threads')/" meson.build >alone/meson.build
  meson setup alone/build alone
  python3 "$millrace/tests/embed/compare_builds.py" alone/build build

  ninja -C build
  expect_no_libraries
  build/app
  [[ -z $(find build/subprojects -name '*.o') ]]

  sed -i "s/dependency('millrace')/[dependency('millrace-compiled'), dependency('libjpeg')]/" meson.build
  meson setup --reconfigure build -Dcpp_args='-DMILLRACE_WITH_ONNX -DMILLRACE_WITH_TURBO'
  local library=subprojects/millrace/src/libmillrace.a
  ninja -C build -j 1 app.p/main.cpp.o $library.p/turbo_decoder.cpp.o
  expect_compiled_once build/app.p/main.cpp.o
  nm --demangle --defined-only build/$library.p/turbo_decoder.cpp.o | grep turbo_decoder
  ninja -C build -t commands app | grep -e "-o app .*$library"
}

# The program uses no opt-in part, so it must link without libjpeg.
case_cmake_subproject() {
  append_to_compiler -O0
  git -C "$millrace" branch --force offered
  snippet 'CMake subproject' cmake | sed "s|/path/to/millrace|$millrace|; s|GIT_TAG main|GIT_TAG offered|" \
    >CMakeLists.txt
  cmake -B build
  cmake --build build
  build/app
  expect_compiled_once build/CMakeFiles/app.dir/main.cpp.o

  mkdir header_only
  echo '#include <millrace/core.hpp>
    int main() { return millrace::available_cores() == 0; }' >header_only/main.cpp
  sed "/FetchContent/d; s|::compiled|::millrace|; /^project/a add_subdirectory($millrace millrace)" \
    CMakeLists.txt >header_only/CMakeLists.txt
  cmake -S header_only -B header_only/build
  cmake --build header_only/build
  expect_no_libraries
  header_only/build/app
  [[ -z $(find header_only/build/millrace -name '*.o') ]]
}

# Points a wrap of the checkout at a repository of the installed headers, laid out as upstream's.
stand_in() {
  local name folder headers
  IFS=: read -r name folder headers <<<"$1"
  local upstream=$PWD/upstream/$name wrap=checkout/subprojects/$name-headers.wrap
  mkdir -p "$upstream/$folder"
  cp -r "/usr/include/$headers" "$upstream/$folder"
  echo "The licence of $name" >"$upstream/LICENSE"
  commit_all "$upstream"
  grep -Eq '^revision = [0-9a-f]{40}$' "$wrap"
  sed -i -e "s|^url = .*|url = file://$upstream|" \
    -e "s|^revision = .*|revision = $(git -C "$upstream" rev-parse HEAD)|" "$wrap"
}

case_subproject_offline() {
  # The stb that a user gets from the wrap is the one that the tests run on.
  local tested
  tested=$(dpkg-query -W -f '${Version}' libstb-dev | grep -Eo '\.[0-9a-f]{7}\b')
  grep "^revision = ${tested#.}" "$millrace/subprojects/stb-headers.wrap"

  git clone "$millrace" checkout
  for each in "${wrapped[@]}"; do stand_in "$each"; done
  commit_all checkout
  append_to_compiler -O0 "$(without "${all_packages[@]}")"
  export PKG_CONFIG_LIBDIR=/nonexistent CMAKE=/nonexistent

  write_parent "$PWD/checkout"
  echo "assert(not dependency('libhwy', required: false).found())" >>meson.build
  meson setup build
  [[ ! -e subprojects/protozero-headers ]]
  meson setup --reconfigure build -Dmillrace:onnx=enabled -Dcpp_args=-DMILLRACE_WITH_ONNX
  [[ -e subprojects/protozero-headers ]]
  ninja -C build
  expect_no_libraries
  build/app

  # The wraps also serve for a drop-in folder.
  (cd checkout && run_snippet 'A folder with everything' 1)
  diff -r checkout/build/drop-in/hwy upstream/highway/hwy
  diff checkout/build/drop-in/licenses/xtl/LICENSE upstream/xtl/LICENSE
}

# Installs from a release archive, without the developers' packages, and then moves the prefix.
install_from_archive() {
  append_to_compiler -O0 "$(without doctest CLI nlohmann)"
  git clone "$millrace" checkout
  meson setup checkout/build checkout | grep 'No tests or examples will be built'
  meson dist -C checkout/build
  tar --extract --file checkout/build/meson-dist/millrace-*.tar.xz
  (cd millrace-* && HOME=$HOME/elsewhere run_snippet Installed)
  mv elsewhere/.local .
  rm -rf checkout millrace-* elsewhere
  diff -r "$millrace/include" .local/include
}

case_pkg_config() {
  install_from_archive
  sed -i '1i #include <millrace/millrace.hpp>' main.cpp
  run_snippet pkg-config
  expect_no_libraries
  ./a.out
}

case_cmake() {
  install_from_archive
  snippet CMake cmake >CMakeLists.txt
  run_snippet CMake
  expect_no_libraries
  build/app

  sed -i 's/millrace::millrace/millrace::compiled/' CMakeLists.txt
  cmake -B build
  local object
  object=$(make -C build help | grep -o '\S*/core\.o$')
  make -C build main.o "$object"
  expect_compiled_once build/CMakeFiles/app.dir/main.cpp.o
  grep libmillrace_compiled.a build/CMakeFiles/app.dir/link.txt

  if cmake -B build -DMILLRACE_HIGHWAY_INCLUDE_DIR= &>refusal; then fail "Found without Highway"; fi
  grep 'needs the headers of Highway' refusal
  sed -i 's/millrace 0.1/millrace 99/' CMakeLists.txt
  if cmake -B build -UMILLRACE_HIGHWAY_INCLUDE_DIR &>refusal; then fail "Found version 99"; fi
  grep 'requested version "99"' refusal
}
