#!/usr/bin/env bash
# Builds a program that gets Tegula with FetchContent from a git URL. It is also the test of a build without
# CUDA and OpenCL. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
unset CMAKE_BUILD_TYPE
cp -R "$SOURCE_DIR/testing/package/consumer" .
cp "$SOURCE_DIR/examples/chained_calls.cpp" consumer
export CCACHE_BASEDIR=$scratch
"$CMAKE" -S consumer -B build -DTEGULA_URL="file://$scratch/tegula" -DTEGULA_CUDA=OFF -DTEGULA_OPENCL=OFF "$@"
"$CMAKE" --build build
expect_loaded_from build/consumer libtegula "$scratch/build"
build/consumer
