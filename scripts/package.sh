#!/usr/bin/env bash
# scripts/package.sh [CMAKE ARGUMENT...]: makes the tarball and the .deb in build/packages.
set -euo pipefail
umask 022

# shellcheck source=scripts/install.sh
source scripts/install.sh
install_packages gcc libc6-dev cmake ninja-build python3
install_rust
install_package_environment

environment=$tools/package/build
build=$PWD/build/release
output=$PWD/build/packages
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compiler=$environment/bin/x86_64-conda-linux-gnu-g++
hide_checkout="-ffile-prefix-map=$PWD=."
PKG_CONFIG_LIBDIR=$environment/lib/pkgconfig cmake -S . -B "$build" -G Ninja --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$environment" -DCMAKE_CXX_COMPILER="$compiler" \
  -DPKG_CONFIG_EXECUTABLE="$environment/bin/pkgconf" \
  -DCMAKE_CXX_FLAGS="$hide_checkout" -DCMAKE_CUDA_FLAGS="-Xcompiler=$hide_checkout" \
  -DGROTTO_CUDA=ON -DGROTTO_NVCC="$environment/bin/nvcc" \
  -DCMAKE_CUDA_HOST_COMPILER="$compiler" \
  -DCMAKE_CUDA_ARCHITECTURES='75-real;80-real;86-real;89-real;90-real;100-real;120' "$@"
cmake --build "$build" --parallel "$(nproc)" --target grotto

version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
name=grotto-$version-linux-x86_64
prefix=$work/$name
cmake --install "$build" --prefix "$prefix" --strip >/dev/null
python3 scripts/bundle.py "$build" "$tools/package/ship" "$prefix"
# Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which operators set for other programs.
"$environment/bin/patchelf" --force-rpath --set-rpath "\$ORIGIN/../lib/grotto" "$prefix/bin/grotto"

rm -rf "$output" && mkdir -p "$output"
tar -C "$work" --owner=0 --group=0 --sort=name -czf "$output/$name.tar.gz" "$name"

root=$work/deb
install -D -t "$root/etc/grotto" -m 644 deploy/grotto.toml
mv "$prefix" "$root/usr"
install -D -t "$root/usr/lib/systemd/system" -m 644 deploy/grotto.{service,socket}
install -D -t "$root/DEBIAN" -m 644 deploy/debian/{control,conffiles}
install -t "$root/DEBIAN" deploy/debian/prerm
printf 'Version: %s\nInstalled-Size: %s\n' "$version" "$(du -sk "$root" | cut -f 1)" \
  >>"$root/DEBIAN/control"
dpkg-deb --root-owner-group -Zxz --build "$root" "$output" >/dev/null
ls "$output"/*
