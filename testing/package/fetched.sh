#!/usr/bin/env bash
# Builds a program that gets Tegula with FetchContent from a git URL. It is also the test of a build without
# CUDA. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# A repository of its own, so that the test covers uncommitted work and runs from a source archive too.
mkdir tegula
cp -R "$SOURCE_DIR"/{CMakeLists.txt,LICENSE,cmake,codelets,include,kernels,src} tegula
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE CMAKE_BUILD_TYPE
export GIT_CONFIG_GLOBAL=/dev/null
git -C tegula init --quiet --initial-branch=main
git -C tegula add .
git -C tegula -c user.name=test -c user.email= commit --quiet --message Snapshot

cp -R "$SOURCE_DIR/testing/package/consumer" .
cp "$SOURCE_DIR/examples/chained_calls.cpp" consumer
export CCACHE_BASEDIR=$scratch
"$CMAKE" -S consumer -B build -DTEGULA_URL="file://$scratch/tegula" -DTEGULA_CUDA=OFF "$@"
"$CMAKE" --build build
expect_loaded_from build/consumer libtegula "$scratch/build"
build/consumer
