# Shell functions for ./run, .ci/run and the benchmarks. Source it from the root of the checkout.
set -euo pipefail

# Installs the named Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install the equivalents of these packages, then use meson:" >&2
    printf '  %s\n' "$@" >&2
    exit 1
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local one_at_a_time=("${as_root[@]}" flock /var/lib/dpkg)
  "${one_at_a_time[@]}" apt-get update -qq >&2
  "${one_at_a_time[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_python FOLDER PACKAGE...: installs from PyPI into a virtual environment at FOLDER.
need_python() {
  local folder=$1
  shift
  if [[ ! -x $folder/bin/pip ]]; then
    need_packages python3-venv
    python3 -m venv "$folder"
  fi
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# Installs what every build needs, and the named packages too.
need_library() {
  need_packages g++ meson ninja-build pkg-config python3 libxtensor-dev libhwy-dev libstb-dev \
    libxxhash-dev libjpeg62-turbo-dev libprotozero-dev libwebp-dev libtiff-dev doctest-dev \
    libpng-dev libisal-dev libyaml-dev libpugixml-dev libcurl4-openssl-dev libcli11-dev \
    nlohmann-json3-dev "$@"
}

# The same, and then configures build/.
configure() {
  need_library "$@"
  # Meson looks for optional packages only when it configures, so a new one must make it look again.
  if [[ ! -f build/build.ninja ]]; then
    meson setup -Ddeveloper=enabled build >&2
  elif [[ /var/lib/dpkg/status -nt build/build.ninja ]]; then
    meson setup --reconfigure build >/dev/null
  fi
}

# Builds the named files under build/, or everything.
compile() {
  ninja -C build -j "$(nproc)" "$@" >&2
}
