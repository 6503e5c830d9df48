#!/usr/bin/env bash
# Runs pytest with PyPI's NumPy and SciPy, which bring their own OpenBLAS. It needs a package index.
# Usage: pypi.sh PYTHON ENVIRONMENT PYTEST_ARGUMENT...      ENVIRONMENT is a folder, kept for the next run
set -euo pipefail
python=$2/bin/python
if [[ ! -x $2/bin/pip ]]; then "$1" -m venv --clear "$2"; fi
"$python" -m pip --quiet --disable-pip-version-check install --no-compile --only-binary :all: \
  'numpy>=2' 'scipy>=1.14' pytest
PYTHONPYCACHEPREFIX=$2/cache exec "$python" -m pytest -q -p no:cacheprovider "${@:3}"
