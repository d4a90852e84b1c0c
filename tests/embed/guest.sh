# Millrace inside a host that has its own libraries, flags and macros.
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror)

# host COMPILER_AND_FLAGS WHOLE_UNIT_FLAGS NARROW_UNIT_FLAGS LINK_FLAGS
# Builds a shared library of two units with different -march, and runs it.
host() {
  local compile=($1 -std=c++20 -pthread -fPIC -fvisibility=hidden -fno-rtti -I. "${warnings[@]}")
  "${compile[@]}" $2 -DWHOLE_UNIT -I"$millrace/single_include" -c host_unit.cpp -o whole.o
  "${compile[@]}" $3 -march=native -DSTB_IMAGE_STATIC -I"$millrace/include" -c host_unit.cpp -o narrow.o
  "${compile[@]}" -shared narrow.o whole.o -o libhost.so $4
  "${compile[@]}" host_main.cpp -o host -L. -lhost -Wl,-rpath,"$PWD"
  ./host
}

# LTO forgets the pragmas with which Highway and we silence g++ 12's complaints of its own intrinsics.
case_guest_gcc() {
  host 'g++ -O1 -flto -flto-partition=one' '-DDYNAMIC_DISPATCH' \
    '-DMILLRACE_FIRST -DHOST_INLINES_XXHASH' '-lhwy -lxxhash -Wno-maybe-uninitialized -Wno-uninitialized'
}

# The host's units keep to different targets, or they would meet the fault of core/detail/simd/abi.inl.
case_guest_clang() {
  host 'clang++-16 -O0' \
    '-DMILLRACE_FIRST -DDYNAMIC_DISPATCH -DMILLRACE_WITH_ONNX -DMILLRACE_WITH_TURBO' \
    '-DHOST_IMPLEMENTS_XXHASH -DHWY_COMPILE_ONLY_SCALAR' '-lhwy -ljpeg'
}

# Each way that a host can have xxHash, before Millrace and after.
case_xxhash_orders() {
  local compile=(g++ -std=c++20 "${warnings[@]}" -I"$millrace/include")
  local ours=(-include millrace/core.hpp) hosts=(-include host_libraries.hpp)
  check_order() {
    "${compile[@]}" xxhash_order.cpp "$@"
    ./a.out
  }
  check_order "${ours[@]}" "${hosts[@]}" -lxxhash -O2 -march=native
  check_order "${hosts[@]}" "${ours[@]}" -lxxhash
  check_order "${ours[@]}" "${hosts[@]}" -lxxhash -Og
  check_order "${hosts[@]}" "${ours[@]}" -lxxhash -Og
  check_order "${ours[@]}" "${hosts[@]}" -DHOST_INLINES_XXHASH
  check_order "${hosts[@]}" "${ours[@]}" -DHOST_INLINES_XXHASH
  check_order "${hosts[@]}" "${ours[@]}" -DHOST_IMPLEMENTS_XXHASH
  check_order "${hosts[@]}" "${ours[@]}" -DHOST_IMPLEMENTS_XXHASH -DXXH_NAMESPACE=host_
}

# preprocess FLAG...: an empty file, with all of Millrace within reach.
preprocess() {
  g++ -std=c++20 -I"$millrace/single_include" -DMILLRACE_WITH_ONNX -DMILLRACE_WITH_TURBO \
    "$@" -E -xc++ /dev/null
}

case_macros() {
  export LC_ALL=C
  # Of what we and our private stb_image define, only guards, the build mode and the
  # dependencies' own may remain.
  preprocess -dD -include millrace.hpp | awk '
    /^# [0-9]+ "/ { ours = $3 ~ /(millrace\.hpp|stb_image\.h)"$/ }
    ours && $1 == "#define" { sub(/\(.*/, "", $2); print $2 }' | sort -u >defined
  grep -qx STBI_MALLOC defined
  preprocess -dM -include millrace.hpp | awk '{ sub(/\(.*/, "", $2); print $2 }' | sort >remaining
  if comm -12 defined remaining | grep -Ev '^(MILLRACE_((\w+_)?[HI]PP|INLINE|ON_USE|DEFINITIONS)|HWY_(ABORT|TARGET|INLINE|UNROLL)|XXH_\w+)$'; then
    fail "Those macros leaked"
  fi

  local host=(-include hwy/highway.h -include host_libraries.hpp)
  preprocess -dM "${host[@]}" | sort >before
  preprocess -dM "${host[@]}" -include millrace.hpp | sort >after
  if comm -23 before after | grep .; then fail "Those macros of the host changed"; fi
}

# Compiled once, a user's file includes nothing but the C++ library and xtensor.
case_thin_face() {
  local folder
  for folder in single_include include; do
    g++ -std=c++20 -I"$millrace/$folder" -DMILLRACE_SEPARATE_COMPILATION -DMILLRACE_WITH_ONNX \
      -DMILLRACE_WITH_TURBO -E -dI main.cpp | awk -v ours="$millrace/" '
      /^# [0-9]+ "/ { inside = index($3, ours) }
      inside && $1 == "#include" { print $2 }' | sort -u >included
    grep -qx '<filesystem>' included
    if grep -Ev '^(<[a-z_]+>|<xtensor/.*>|"millrace/.*\.hpp")$' included; then
      fail "A user's file sees those headers"
    fi
  done
}

case_missing_headers() {
  local each headers
  for each in xtensor:libxtensor-dev hwy:libhwy-dev stb:libstb-dev xxhash.h:libxxhash-dev \
    protozero:libprotozero-dev jpeglib.h,jerror.h:libjpeg62-turbo-dev; do
    IFS=, read -ra headers <<<"${each%:*}"
    preprocess $(without "${headers[@]}") -include millrace.hpp 2>&1 >/dev/null |
      grep ' error: ' >errors || true
    sed -n 1p errors | grep "#error.*${each#*:}"
    sed -n 2p errors | grep 'fatal error' # Else thousands more would follow.
  done
}
