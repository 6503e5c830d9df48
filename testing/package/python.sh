#!/usr/bin/env bash
# Has pip build the Python package from a git URL, installs the wheel into a new environment, and tests it once
# the sources and the build are gone. It needs a package index. The arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
unset PYTHONPATH
export PYTHONDONTWRITEBYTECODE=1
mkdir temporary
export TMPDIR=$scratch/temporary
# The build folder lies where the scripts put theirs, since ccache compares relative paths.
settings=(--config-settings=build-dir=build)
for option in "$@"; do settings+=("--config-settings=cmake.define.${option#-D}"); done

"$PYTHON" -m venv environment
python=$scratch/environment/bin/python
"$python" -m pip --quiet wheel --no-deps "${settings[@]}" "git+file://$scratch/tegula"
rm -rf tegula temporary/*
wheel=(tegula-*.whl)

# First with only the dependencies that every user gets.
"$python" -m pip --quiet install --no-compile "${wheel[0]}"
package=$("$python" -c 'import tegula; print(tegula.__path__[0])')
test -f "$package/py.typed"
test -s "$package/_core.pyi"
expect_loaded_from "$package"/_core.*.so libtegula "$scratch/environment"
if ((!SYSTEM_STARPU)); then
  expect_loaded_from "$package"/_core.*.so libstarpu "$scratch/environment"
  test -s "$package/starpu/COPYING.LGPL"
fi
for example in "$SOURCE_DIR"/examples/*.py; do "$python" "$example"; done

source "$SOURCE_DIR/testing/package/frameworks.sh"
make_environment_with_frameworks "$scratch/frameworks" "${wheel[0]}[test]"
for example in gaussian_process shampoo; do frameworks/bin/python "$SOURCE_DIR/examples/$example.py"; done
frameworks/bin/python -m pytest -q -p no:cacheprovider "$SOURCE_DIR/testing/python"
