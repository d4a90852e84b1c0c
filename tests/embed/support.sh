# What the cases share. Each runs in a folder of its own, and $millrace is a copy of the checkout.

# Each wrap, the folder of its source tree that has the headers, and their name in /usr/include.
wrapped=(xtensor:include:xtensor xtl:include:xtl highway:.:hwy stb:.:stb/stb_image.h
  xxhash:.:xxhash.h protozero:include:protozero)
all_packages=(xtensor xtl hwy stb xxhash.h protozero)

fail() {
  echo "$*" >&2
  exit 1
}

# snippet HEADING LANGUAGE [N]: the Nth block in that language under that heading of the manual.
snippet() {
  awk -v heading="$1" -v fence='```'"$2" -v wanted="${3:-1}" '
    /^```$/ { printing = 0 }
    printing { print; found = 1 }
    sub(/^##+ /, "") { inside = $0 == heading }
    inside && $0 == fence { printing = ++count == wanted }
    END { exit !found }' "$millrace/docs/install.md"
}

# run_snippet HEADING [N]
run_snippet() {
  snippet "$1" sh "${2:-1}" | bash -eux
}

commit_all() {
  git -C "$1" init --quiet
  git -C "$1" add --all
  git -C "$1" -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet -m Snapshot
}

# From now on, g++ takes these flags after its others, so that a snippet can stay as it is.
append_to_compiler() {
  mkdir -p "$HOME/bin"
  cat >"$HOME/bin/g++" <<END
#!/bin/sh
echo "g++ \$*" >"$HOME/latest-command"
exec /usr/bin/g++ "\$@" $*
END
  chmod +x "$HOME/bin/g++"
  export PATH=$HOME/bin:$PATH CXX=g++
  hash -r
}

# without NAME...: prints the flags under which g++ sees /usr/include, less those entries.
without() {
  local view
  view=$(mktemp -d "$HOME/include.XXXX")
  find /usr/include -mindepth 1 -maxdepth 1 -exec ln -st "$view" {} +
  (cd "$view" && rm "$@")
  printf -- '-nostdinc '
  /usr/bin/g++ -xc++ -E -v /dev/null 2>&1 |
    sed -n "s|^ /usr/include$| $view|; s|^ \(/[^ ]*\)$|-idirafter \1|p" | xargs
}

# Fails if the latest use of that g++, which must have been to link, named any library.
expect_no_libraries() {
  grep -E ' main\.cpp |main\.cpp\.o ' "$HOME/latest-command"
  if grep -E ' -l|\.(so|a)\b' "$HOME/latest-command"; then fail "A library was linked"; fi
}

# expect_compiled_once OBJECT: fails unless that object leaves the library's work to another.
expect_compiled_once() {
  nm --demangle --undefined-only "$1" | grep 'millrace::v1::detail::run_layer'
}
