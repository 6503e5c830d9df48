#!/usr/bin/env bash
# Builds a program that gets Tegula with FetchContent from a git URL. It is also the test of a build without
# CUDA and OpenCL. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
unset CMAKE_BUILD_TYPE
cp -R "$SOURCE_DIR/testing/package/consumer" .
cp "$SOURCE_DIR/examples/chained_calls.cpp" consumer
export CFLAGS=-O0 # for StarPU, since this tests no speed
export CCACHE_BASEDIR=$scratch # so that ccache serves the next run, in another scratch folder
"$CMAKE" -S consumer -B build -DTEGULA_URL="file://$scratch/tegula" -DTEGULA_CUDA=OFF -DTEGULA_OPENCL=OFF "$@"
"$CMAKE" --build build
libraries=$scratch/build/_deps/tegula-build/lib
expect_loaded_from build/consumer libtegula "$libraries"
build/consumer

# The tests of the C interface call every routine, so they show that this library is whole.
export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
expect_loaded_from "$BUILD_DIR/bin/test_bindings" libtegula "$libraries"
"$BUILD_DIR/bin/test_bindings" --gtest_brief=1
