#!/usr/bin/env bash
# Installs the Python package from a git URL and from a wheel, each into an environment of its own, and tests it
# once the sources and the builds are gone. It needs a package index. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
unset PYTHONPATH
export PYTHONDONTWRITEBYTECODE=1
# Both builds see their sources by the same relative paths, so ccache serves the second from the first.
mkdir temporary
export TMPDIR=$scratch/temporary CCACHE_BASEDIR=$scratch
settings=(--config-settings=build-dir=build --config-settings=cmake.define.TEGULA_{CUDA,OPENCL}=OFF)
for option in "$@"; do settings+=("--config-settings=cmake.define.${option#-D}"); done

"$PYTHON" -m venv from_git
"$PYTHON" -m venv --without-pip from_wheel
pip=(from_git/bin/python -m pip --quiet)
"${pip[@]}" install --no-compile "${settings[@]}" "git+file://$scratch/tegula"
"${pip[@]}" wheel --no-deps "${settings[@]}" ./tegula
rm -rf tegula temporary/*
wheel=(tegula-*.whl)
"${pip[@]}" --python from_wheel install --no-compile "${wheel[0]}[test]"

for environment in from_git from_wheel; do
  package=$("$environment/bin/python" -c 'import tegula; print(tegula.__path__[0])')
  test -f "$package/py.typed"
  test -s "$package/_core.pyi"
  expect_loaded_from "$package"/_core.*.so libtegula "$scratch/$environment"
  if ((!SYSTEM_STARPU)); then
    expect_loaded_from "$package"/_core.*.so libstarpu "$scratch/$environment"
    test -s "$package/starpu/COPYING.LGPL"
  fi
  for example in "$SOURCE_DIR"/examples/*.py; do "$environment/bin/python" "$example"; done
done
from_wheel/bin/python -m pytest -q -p no:cacheprovider "$SOURCE_DIR/testing/python"
