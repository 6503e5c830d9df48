# shellcheck shell=bash
# The set-up that the other scripts share. They source it.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Each argument is a Debian package, or PACKAGE:PROGRAM where that program from any source will do.
install_missing() {
  local item missing=()
  for item in "$@"; do
    if [[ $item == *:* ]]; then
      command -v "${item#*:}" >/dev/null || missing+=("${item%:*}")
    elif [[ $(dpkg-query -W -f '${Status}' "$item" 2>/dev/null) != *'ok installed'* ]]; then
      missing+=("$item")
    fi
  done
  ((${#missing[@]})) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Going on, but the build needs the equivalents of: ${missing[*]}" >&2
    return 0
  fi
  echo "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  # One broken source fails the update, though the others may have all that we need.
  "${apt[@]}" update || true
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; then
    echo "Could not install what is missing. As root, run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    echo "To build without root, see docs/installing.md." >&2
    return 1
  fi
}

# Installs what every build needs, and the further packages named.
install_build_dependencies() {
  install_missing g++:g++ make:make cmake:cmake ninja-build:ninja pkg-config:pkg-config patch:patch git:git \
    ccache:ccache ca-certificates libhwloc-dev libopenblas-dev liblapacke-dev libcli11-dev libfmt-dev \
    nlohmann-json3-dev libarchive-dev libgtest-dev libgmock-dev ocl-icd-opencl-dev libclblast-dev "$@"
}

# Installs what the build needs and configures build/. The arguments go to CMake.
set_up() {
  install_build_dependencies
  # As defaults only: a build/ that the user has configured keeps its generator and its architectures.
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  local defaults=()
  if [[ ! -f $root/build/CMakeCache.txt ]]; then defaults=(-DTEGULA_CUDA_LOCAL=ON); fi
  cmake -S "$root" -B "$root/build" "${defaults[@]}" "$@"
}
