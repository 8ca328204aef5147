#!/usr/bin/env bash
# Formatting and lint for every language here. It needs a build with the tests.
set -euo pipefail

# shellcheck source=scripts/install.sh
source scripts/install.sh
install_linters

sources() { git ls-files --cached --others --exclude-standard "$@"; }

shellcheck --external-sources dev .ci/run scripts/*.sh deploy/debian/prerm

ruff format --quiet --no-cache --check
ruff check --quiet --no-cache
mypy --strict --ignore-missing-imports --no-error-summary --cache-dir build/mypy \
  bench/measure scripts/*.py

unformatted=$(gofmt -l tests/daemon)
[[ -z $unformatted ]] || { echo "Not formatted: $unformatted" >&2 && exit 1; }
go -C tests/daemon vet ./...

for crate in reference cmake/blst; do
  cargo fmt --check --manifest-path "$crate/Cargo.toml"
  BLST_INCLUDE_DIR=$PWD/build/blst/include cargo clippy --quiet --release --locked \
    --manifest-path "$crate/Cargo.toml" --target-dir "build/$(basename "$crate")" -- -D warnings
done
for crate in bench/peers tests/damocles; do
  cargo fmt --check --manifest-path "$crate/Cargo.toml"
done

sources '*.h' '*.cpp' '*.cuh' '*.cu' | xargs clang-format-19 --dry-run --Werror

# clang cannot read this CUDA's headers, so the kernels are checked as the emulator builds them.
grep -oP '"file": "\K[^"]+\.(cxx|cpp)' build/compile_commands.json |
  grep -vE '/(grotto_cuda|gpu_tests)\.dir/' |
  xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet --config-file=.clang-tidy -p build

echo "Formatting and lint are clean."
