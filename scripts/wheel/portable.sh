# shellcheck shell=bash
# For build-wheel --portable: sets the environment to compilers and libraries from conda-forge that need no more
# than glibc 2.28. CMake wants them outside the checkout.

if ! command -v micromamba >/dev/null; then
  echo "--portable needs micromamba." >&2
  exit 1
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tegula-wheel
conda=$cache/conda
old_runtime=$cache/old-runtime
processor=$(uname -m)
subdir=linux-${processor/x86_64/64}

# Makes the environment $1 from the other arguments, unless it has been made from these.
create() {
  if [[ -f $1/request && $(<"$1/request") == "$*" ]]; then return; fi
  rm -rf "$1"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
  echo "$*" >"$1/request"
}

# Without ICU, which is large and needs a new libstdc++, and without LZO, which is under the GPL.
MAMBA_PINNED_PACKAGES='icu<0' create "$conda" "gxx_$subdir=12" "sysroot_$subdir=2.28" 'libhwloc=*=default*' \
  'libarchive=*=lgpl*' libxml2-devel zlib fmt=9 cli11=2 nlohmann_json clblast ocl-icd opencl-headers
rm -f "$conda/include/iconv.h" # libxml2's own iconv would hide glibc's
create "$old_runtime" --no-deps libstdcxx-ng=7.5

# Such machines have an old libstdc++. The binaries share it with the rest of the process, so that exceptions
# pass between them, and link statically only what it lacks.
mkdir -p "$old_runtime/link"
echo "INPUT(\"$old_runtime/lib/libstdc++.so.6\" -l:libstdc++.a)" >"$old_runtime/link/libstdc++.so"
export LDFLAGS="-L$old_runtime/link -Wl,--exclude-libs,libstdc++.a -Wl,-rpath,$conda/lib,-rpath-link,$conda/lib"

export CC=$conda/bin/$processor-conda-linux-gnu-gcc CXX=$conda/bin/$processor-conda-linux-gnu-g++
export CMAKE_PREFIX_PATH=$conda
