#!/usr/bin/env bash
# scripts/package.sh BUILD OUTPUT: makes the .deb and the tarball of a finished build.
set -euo pipefail
umask 022

# shellcheck source=scripts/install.sh
source scripts/install.sh
install_packages dpkg-dev file

build=$(realpath "$1")
output=$(realpath -m "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
first_comment() { sed '/\*\//q' "$1"; }

# copy_licence PACKAGE FOLDER: with the version, by which its source can be found.
copy_licence() {
  dpkg-query -W -f 'Source package: ${source:Package} ${source:Version}\n\n' "$1" |
    cat - "/usr/share/doc/$1/copyright" >"$2/$1"
}

# For what is compiled into the program, and so is in both packages.
copy_static_licences() {
  mkdir -p "$1"
  first_comment "$build/blst/include/blst.h" >"$1/blst"
  copy_licence libcli11-dev "$1"
  copy_licence nlohmann-json3-dev "$1"

  local nvcc toolkit
  nvcc=$(cached GROTTO_NVCC)
  [[ $(cached GROTTO_CUDA) == ON && -x $nvcc ]] || return 0
  toolkit=$(dirname "$(realpath "$nvcc")")/..
  # NVIDIA's installer and its wheels keep the agreement in different places.
  cp "$toolkit/EULA.txt" "$1/cuda" 2>/dev/null ||
    cp "$toolkit"/../../nvidia_cuda_runtime-*/licenses/License.txt "$1/cuda"
  first_comment "$(find -L "$toolkit/include" -name device_radix_sort.cuh | head -n 1)" >"$1/cub"
}

# Every library but glibc's, which must be the machine's own for the NVIDIA driver to load.
bundle_libraries() {
  local library package
  mkdir -p "$1/lib/grotto"
  ldd "$1/bin/grotto" | awk '$2 == "=>" { print $3 }' | while read -r library; do
    # dpkg may know the file under /lib or under /usr/lib.
    package=$(dpkg-query --search "*$(realpath "$library" | sed 's|^/usr||')" | sed -n '$s/:.*//p')
    [[ $package != libc6 ]] || continue
    cp "$library" "$1/lib/grotto/"
    copy_licence "$package" "$1/$licences"
  done
  cp -rL /usr/share/common-licenses "$1/$licences/"
}

licences=share/doc/grotto/licences
name=grotto-$(cached CMAKE_PROJECT_VERSION)-linux-$(uname -m)
mkdir -p "$output"

copy_static_licences "$work/$name/$licences"
cpack --config "$build/CPackConfig.cmake" -B "$work" \
  -D "CPACK_INSTALLED_DIRECTORIES=$work/$name;usr"
mv "$work"/*.deb "$output/"

cmake --install "$build" --prefix "$work/$name" --strip >/dev/null
bundle_libraries "$work/$name"
tar -C "$work" --owner=0 --group=0 --sort=name -czf "$output/$name.tar.gz" "$name"
ls "$output"/grotto*
