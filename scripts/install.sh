# shellcheck shell=bash
# Installs what is missing on Debian 12 or Ubuntu 24.04. System packages come from apt; all else
# goes under build/tools. Source it from the project's root.

tools=$PWD/build/tools
# A CUDA compiler of the machine's own comes first.
export PATH=$tools/bin:$PATH:$tools/cuda/nvidia/cu13/bin
export PYTHONDONTWRITEBYTECODE=1

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so these are taken to be installed: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts a distribution's versioned programs on the PATH under their plain names.
link_tools() {
  mkdir -p "$tools/bin"
  ln -sf "$@" "$tools/bin/"
  hash -r
}

is_ubuntu() { grep -qs '^ID=ubuntu' /etc/os-release; }

# has_version MINIMUM COMMAND...: whether the first version that the command prints is new enough.
has_version() {
  local found
  found=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | head -n 1) || return 1
  printf '%s\n' "$1" "$found" | sort --check=quiet --version-sort
}

install_rust() {
  has_version 1.85 cargo --version && return
  if is_ubuntu; then
    install_packages ca-certificates cargo-1.85 rustc-1.85
    link_tools /usr/lib/rust-1.85/bin/*
  else
    install_packages ca-certificates cargo-web rustc-web
  fi
}

install_rust_linters() {
  cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null && return
  if command -v rustup >/dev/null; then
    rustup component add clippy rustfmt
  elif is_ubuntu; then
    install_packages rust-1.85-clippy rustfmt-1.85
    link_tools /usr/lib/rust-1.85/bin/*
  else
    install_packages rust-web-clippy rustfmt-web
  fi
}

# From 1.21 on, Go fetches the toolchain that a module asks for.
install_go() {
  has_version 1.21 go version && return
  if is_ubuntu; then
    install_packages golang-go
  else
    # Debian 12's own is older, but can download a newer one as the module that Go publishes.
    install_packages golang-go
    local module=golang.org/toolchain@v0.0.1-go1.25.7.linux-amd64
    (cd / && GOMODCACHE=$tools/go GOFLAGS=-modcacherw go mod download "$module")
    chmod -R +x "$tools/go/$module"/{bin,pkg/tool}
    link_tools "$tools/go/$module"/bin/*
  fi
}

run_pip() {
  if [[ ! -x $tools/python/bin/pip ]]; then
    install_packages ca-certificates python3-venv
    python3 -m venv "$tools/python"
  fi
  "$tools/python/bin/pip" --quiet --disable-pip-version-check "$@"
}

install_python_tool() {
  [[ -x $tools/bin/$1 ]] && return
  run_pip install "$1==$2"
  link_tools "$tools/python/bin/$1"
}

# NVIDIA's own wheels: the compiler, the static runtime and CUB, about 270 MB.
install_cuda() {
  command -v nvcc >/dev/null && return
  echo "Installing a CUDA compiler under build/tools" >&2
  run_pip install --no-deps --target "$tools/cuda" nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-crt==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
  ln -s lib "$tools/cuda/nvidia/cu13/lib64" # Where nvcc looks.
}

# Unpacked and not installed, because Debian 12's package would also start a Prometheus server.
install_promtool() {
  command -v promtool >/dev/null && return
  if is_ubuntu; then
    install_packages promtool
    return
  fi
  mkdir -p "$tools/prometheus"
  as_root apt-get update -qq
  (cd "$tools/prometheus" && apt-get download -qq prometheus && dpkg-deb --extract ./*.deb .)
  link_tools "$tools/prometheus/usr/bin/promtool"
}

# Sets GROTTO_BROWSER, unless it names a Chromium already.
install_browser() {
  [[ -z ${GROTTO_BROWSER:-} ]] || return 0
  if is_ubuntu; then
    echo "Skipping the browser tests: Ubuntu has Chromium only as a snap. Set GROTTO_BROWSER." >&2
    return
  fi
  install_packages chromium-headless-shell fonts-dejavu-core
  export GROTTO_BROWSER=chromium-headless-shell
}

install_build_tools() {
  install_packages g++ cmake ninja-build pkgconf libssl-dev libtbb-dev libfmt-dev libspdlog-dev \
    libsimdjson-dev nlohmann-json3-dev libtomlplusplus-dev libcli11-dev libgrpc++-dev \
    libprotobuf-dev protobuf-compiler protobuf-compiler-grpc prometheus-cpp-dev libboost-dev \
    libxxhash-dev libsqlite3-dev libcurl4-openssl-dev
  install_rust
  if nvidia-smi --list-gpus &>/dev/null; then install_cuda; fi
}

install_linters() {
  # clang-tidy 22 skips the system headers, so it takes a third of the time of Ubuntu's 19.
  local llvm=22
  if is_ubuntu; then llvm=19; fi
  install_packages clang-format-19 "clang-tidy-$llvm" shellcheck
  link_tools "/usr/lib/llvm-$llvm/bin/clang-tidy"
  install_python_tool ruff 0.14.4
  install_python_tool mypy 1.18.2
  install_rust_linters
  install_go
}

# The same packages twice. Libraries such as OpenSSL have their prefix written into them, so the
# copies to ship are told /usr/lib, where Debian and Ubuntu keep OpenSSL's certificates.
install_package_environment() {
  local list=scripts/package-environment.txt
  cmp --quiet "$list" "$tools/package/installed.txt" && return
  if ! command -v micromamba >/dev/null; then
    echo "Making the packages needs micromamba on the PATH." >&2
    return 1
  fi
  echo "Installing the packages' compilers and libraries under build/tools" >&2
  local create=(micromamba create --yes --quiet --override-channels -c conda-forge --file "$list"
    --root-prefix "$tools/package/cache")
  # The packages' build folder remembers the old libraries' files, so it goes with them.
  rm -rf "$tools/package"/{build,ship} build/release
  "${create[@]}" --prefix "$tools/package/build"
  "${create[@]}" --prefix "$tools/package/ship" --relocate-prefix /usr/lib
  cp "$list" "$tools/package/installed.txt"
}
