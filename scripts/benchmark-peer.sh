# shellcheck shell=bash
# What the benchmark scripts share. They source it.
#
# The figures in docs/ are against the newest cuSOLVER, which is much faster than the one in a CUDA Toolkit. With
# CUDA 13, this gets it and puts it first:
#
#   pip install --no-deps --target peer nvidia-cusolver
#   export LD_LIBRARY_PATH=$PWD/peer/nvidia/cu13/lib:$LD_LIBRARY_PATH
#
# Each result names the version that ran.

set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

bench() { "${BUILD_DIR:-$root/build}/bin/tegula" bench "$@" --check; }
