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

# Makes the git repository tegula/ from the sources, so that a test covers uncommitted work and runs from a
# source archive too.
make_repository() {
  mkdir tegula
  cp -R "$SOURCE_DIR"/{.gitignore,CMakeLists.txt,LICENSE,pyproject.toml} tegula
  cp -R "$SOURCE_DIR"/{cmake,codelets,docs,include,kernels,src} tegula
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  export GIT_CONFIG_GLOBAL=/dev/null
  git -C tegula init --quiet --initial-branch=main
  git -C tegula add .
  git -C tegula -c user.name=test -c user.email= commit --quiet --message Snapshot
}
