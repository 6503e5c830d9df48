# shellcheck shell=bash
# An environment in which the Python tests find PyTorch and JAX.

# Makes it in the folder $1, and installs the further arguments with pip.
make_environment_with_frameworks() {
  local folder=$1 version
  shift
  # PyPI's PyTorch cannot be imported without 2.7 GB of NVIDIA's libraries. conda-forge has one for the CPU.
  if command -v micromamba; then
    version=$("$PYTHON" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
      "python=$version" pip "pytorch[version='>=2.5,<2.14',build=cpu_generic*]"
  else
    "$PYTHON" -m venv "$folder"
    set -- "$@" 'torch>=2.5,<2.14'
  fi
  "$folder/bin/python" -m pip --quiet install --root-user-action=ignore jax "$@"
  "$folder/bin/python" -c 'import jax, torch' # else their tests would merely skip
}
