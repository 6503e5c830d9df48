# shellcheck shell=bash
# What the package tests share. CTest sets SOURCE_DIR, BUILD_DIR, CMAKE, CTEST and the compilers.

set -euxo pipefail
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Fails unless the program $1 takes the library $2 from under the folder $3.
expect_loaded_from() {
  ldd "$1" | grep -F "$2" | grep -F "=> $3/"
}
