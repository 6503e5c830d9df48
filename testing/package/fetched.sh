#!/usr/bin/env bash
# Builds a program that gets Tegula with FetchContent from a git URL. It is also the test of a build without
# CUDA and OpenCL. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
unset CMAKE_BUILD_TYPE
cp -R "$SOURCE_DIR/testing/package/consumer" .
cp "$SOURCE_DIR/examples/chained_calls.cpp" consumer
configure=("$CMAKE" -S consumer -DTEGULA_URL="file://$scratch/tegula" -DFETCHCONTENT_BASE_DIR="$scratch/fetched"
  -DTEGULA_CUDA=OFF -DTEGULA_OPENCL=OFF "$@")
"${configure[@]}" -B fetching

# With the relative paths and the flags of python.sh's builds, so that ccache serves all three from one.
build=fetched/tegula-src/build
export CCACHE_BASEDIR=$scratch CXXFLAGS="${CXXFLAGS:-} -O3 -DNDEBUG"
"${configure[@]}" -B $build -DFETCHCONTENT_FULLY_DISCONNECTED=ON
"$CMAKE" --build $build
expect_loaded_from $build/consumer libtegula "$scratch/fetched"
$build/consumer
