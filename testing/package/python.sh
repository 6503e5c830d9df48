#!/usr/bin/env bash
# Has pip install the Python package from a git URL. Then builds the wheel with scripts/build-wheel, installs it
# into a new environment, and tests it once the sources and the build are gone. It needs a package index. The
# arguments go to CMake.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$SOURCE_DIR/testing/package/wheel.sh"

make_repository
unset PYTHONPATH
export PYTHONDONTWRITEBYTECODE=1
mkdir temporary
export TMPDIR=$scratch/temporary
# The build folder lies where the scripts put theirs, since ccache compares relative paths.
settings=(--config-settings=build-dir=build)
for option in "$@"; do settings+=("--config-settings=cmake.define.${option#-D}"); done

"$PYTHON" -m venv from_git
from_git/bin/pip --quiet install --no-compile "${settings[@]}" "git+file://$scratch/tegula"
from_git/bin/python "$SOURCE_DIR/examples/normal_modes.py"

# The wheel brings its own BLAS and StarPU.
options=()
for option in "$@"; do
  if [[ $option != -DBLAS_LIBRARIES=* && $option != -DTEGULA_SYSTEM_STARPU=* ]]; then options+=("$option"); fi
done
cp -R "$SOURCE_DIR/scripts" tegula
tegula/scripts/build-wheel "${options[@]}"
mv tegula/dist/* .
rm -rf tegula from_git temporary/*
wheel=(tegula-*-abi3-manylinux*.whl)

# First with only the dependencies that every user gets.
"$PYTHON" -m venv environment
python=$scratch/environment/bin/python
PATH=$scratch/environment/bin:$PATH
"$python" -m pip --quiet install --no-compile "${wheel[0]}"
package=$("$python" -c 'import tegula; print(tegula.__path__[0])')
test -f "$package/py.typed"
test -s "$package/_core.pyi"
test -s "$package/starpu/COPYING.LGPL"
expect_licences
expect_self_contained main_job
expect_transparent_command
for example in "$SOURCE_DIR"/examples/*.py; do "$python" "$example"; done

source "$SOURCE_DIR/testing/package/frameworks.sh"
make_environment_with_frameworks "$scratch/frameworks" "${wheel[0]}[test]"
for example in gaussian_process shampoo; do frameworks/bin/python "$SOURCE_DIR/examples/$example.py"; done
frameworks/bin/python -m pytest -q -p no:cacheprovider "$SOURCE_DIR/testing/python"
