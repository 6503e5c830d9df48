#!/usr/bin/env bash
# Which of CUDA's and OpenCL's libraries the command loads, and what it says if one is missing. Stand-ins play
# the driver and the runtime. CTest names the files.
set -euxo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!TEGULA_@}" "${!OCL_ICD_@}"
export HWLOC_PLUGINS_PATH=/dev/null # one of them links OpenCL
cudart=${RUNTIME##*/}
any='lib(cudart|cublas|cusolver|cusparse|nvJitLink|OpenCL|clblast)'
mkdir no_driver no_cudart no_cublas no_cusolver no_clblast
touch no_driver/libcuda.so.1 "no_cudart/$cudart" "no_cublas/$CUBLAS" "no_cusolver/$CUSOLVER" # these cannot be loaded
card=${DRIVER%/*}:${RUNTIME%/*}

# Runs `tegula info` with the folders $1 first in the search path, and the variables that follow.
info() {
  env LD_DEBUG=files LD_LIBRARY_PATH="$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "${@:2}" "$TEGULA" info >said 2>log ||
    grep '^tegula' log >said
  sed -n 's/.*calling init: //p' log >loaded
  grep libtegula loaded
}
lacks() { [[ $(grep -cE "$1" "$2") == 0 ]]; }

info no_driver
grep 'none: no NVIDIA driver is installed' said
lacks 'libcu' loaded
if [[ ! -e /dev/dri && ! -e /dev/nvidiactl ]]; then lacks "$any" loaded; fi

info "$card" TEGULA_GPUS=0
grep 'none: the options allow none' said
lacks "$any" loaded
info "$card" TEGULA_GPUS=0 TEGULA_HISTORY_MODELS=1 STARPU_HOME="$scratch"
grep 'none: the options allow none' said
lacks "$any" loaded

# The stand-in has no cudaSetDevice, so that trampoline gives its status.
info "$card"
grep -E 'opening device 0: status 303 with [1-9][0-9]+ kernels' said
grep -F "$CUBLAS" loaded
lacks libcusolver loaded
info "$card" SLOWDOWN=64
grep -F "$CUSOLVER" loaded

remedy='(.*Toolkit to LD_LIBRARY_PATH)$'
if ((CUDA_MAJOR > 12)); then remedy="(run pip install 'tegula\[cuda\]', .*)$"; fi
info "no_cudart:$card" OCL_ICD_VENDORS=/etc/OpenCL/vendors
grep "none: .*$cudart: .* $remedy" said
lacks "$any" loaded
info "no_cublas:$card"
grep "none: .*$CUBLAS: .* $remedy" said
info "no_cublas:$card" TEGULA_GPUS=1
grep "gpus.* is 1, but 0 GPUs are available: .*$CUBLAS" said
info "no_cusolver:$card" SLOWDOWN=64
grep "none: .*$CUSOLVER: .* $remedy" said

# NVIDIA's wheel comes before the search path, and a library that is already loaded before both.
wheel=$scratch/site-packages/nvidia/cu$CUDA_MAJOR/lib
if ((CUDA_MAJOR == 12)); then wheel=$scratch/site-packages/nvidia/cuda_runtime/lib; fi
mkdir -p "$wheel"
cp "$RUNTIME" "$wheel"
cp "$DRIVER" site-packages
info "$scratch/site-packages:$card"
test "$(grep -F "$cudart" loaded)" = "$wheel/$cudart"
info "$scratch/site-packages" LD_PRELOAD="$RUNTIME"
test "$(grep -F "$cudart" loaded)" = "$RUNTIME"

# A preloaded library stands in, and reaches the runtime behind it.
info "$card" LD_PRELOAD="$SPLIT" SPLIT_GPU=3 TEGULA_DEVICES=7
grep 'names device 7, but 3 GPUs are available' said

# Another release of the runtime, which has the same names, does not.
sed 's/libcudart\.so\../libcudart.so.9/' "$RUNTIME" >libcudart.so.9
info "$card" LD_PRELOAD="$scratch/libcudart.so.9"
grep -E 'with [1-9][0-9]+ kernels' said

if [[ $CLBLAST ]]; then
  touch "no_clblast/$CLBLAST"
  info no_clblast TEGULA_BACKEND=opencl
  grep -E "$CLBLAST: .*install CLBlast|no OpenCL driver reports a device" said
fi
