# shellcheck shell=bash
# What python.sh checks of the wheel of scripts/build-wheel, once it is installed in environment/.

# Fails unless every library of CUDA, OpenCL, BLAS, hwloc and the like that the commands of the function $1 load
# comes from the environment.
expect_self_contained() {
  mkdir loads
  (
    export LD_DEBUG=files LD_DEBUG_OUTPUT=$scratch/loads/log
    if [[ -e /dev/nvidiactl || -e /dev/dri ]]; then export TEGULA_GPUS=0; fi
    "$1"
  )
  sed -n 's/.*calling init: //p' loads/* | sort -u >loaded
  grep "^$scratch/environment/.*/libtegula_openblas" loaded
  if grep -v "^$scratch/environment/" loaded |
    grep -iE '/lib(cu(dart|blas|solver)|opencl|clblast|[a-z_]*blas|lapack|gfortran|hwloc|archive|starpu|tegula)'; then
    echo "The wheel has used these libraries of the system." >&2
    return 1
  fi
}

main_job() {
  cp "$SOURCE_DIR"/examples/{springs,weights}.mtx .
  "$python" - <<'PYTHON'
import numpy as np
import tegula

tegula.configure(tile=64)
a = np.random.default_rng(0).standard_normal((300, 300))
np.testing.assert_allclose(a @ tegula.solve(a, a[0]), a[0], atol=1e-9)
np.testing.assert_allclose(tegula.eigh(a + a.T)[0], np.linalg.eigvalsh(a + a.T), atol=1e-10)
PYTHON

  tegula solve springs.mtx weights.mtx -o displacements.mtx.gz
  # The first spring carries all 80 N at 900 N/m.
  gunzip <displacements.mtx.gz | grep -E '^(0\.0888888888888|8\.88888888888)'
  tegula eig springs.mtx
  tegula bench getrf -n 300 --check --peer --repeat 1

  TEGULA_THRESHOLD=200 tegula run --report -- "$python" - 2>report <<'PYTHON'
import numpy as np

a = np.random.default_rng(0).standard_normal((300, 300))
w, v = np.linalg.eigh(a + a.T)
np.testing.assert_allclose(np.einsum("ik,k,jk", v, w, v), a + a.T, atol=1e-10)
np.testing.assert_allclose(a @ np.linalg.solve(a, np.eye(300)), np.eye(300), atol=1e-9)
PYTHON
  cat report
  for routine in dsyevd dgesv dgemm; do grep "$routine .* served" report; done
}

# A program under `tegula run` gets its arguments, signals and environment as it would without, and gives its status.
expect_transparent_command() {
  local disposition probe='printf "<%s>" "$@"; grep ^Sig[IB] /proc/self/status; env | grep -vE "^(LD_PRELOAD|_)=" | sort'
  for disposition in - ''; do
    (
      # shellcheck disable=SC2064
      trap "$disposition" PIPE
      export LANG=C # in which Python would set LC_CTYPE
      unset LC_ALL LC_CTYPE
      sh -c "$probe" sh 'a b' '' --help >plain
      tegula run -- sh -c "$probe" sh 'a b' '' --help >launched
      cmp plain launched
    )
  done
  local status=0
  tegula run -- sh -c 'exit 7' || status=$?
  ((status == 7))
}

expect_licences() {
  local name
  for name in scipy-openblas32 nanobind jaxlib '*hwloc*' 'libarchive*' '*cli11*' '*fmt*' 'nlohmann*'; do
    find "$package"-*.dist-info/licenses -path "*/bundled/$name/*" -size +0 | grep .
  done
}
