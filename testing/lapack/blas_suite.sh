#!/usr/bin/env bash
# Runs the reference BLAS's level-3 test programs for Fortran and for C, from Debian's libblas-test, under the
# drop-in. They exit with 0 whatever happens, so this reads their summaries, and the drop-in's report.
# Usage: [INTEGER_BITS=64] blas_suite.sh DROP_IN PRECISION
#   With 64 bits, the programs are those of libblas64-test.
set -euo pipefail
drop_in=$(realpath "$1") p=$2 bits=${INTEGER_BITS:-32}
folder=/usr/lib/$(uname -m)-linux-gnu/blas${bits#32}
if [[ ! -x $folder/xblat3$p ]]; then
  echo "Skipped: BLAS's test programs are not in $folder."
  exit 77
fi
routines=(gemm symm trmm trsm syrk syr2k)
if [[ $p == [cz] ]]; then routines+=(hemm herk her2k); fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Usage: check PROGRAM INPUT PREFIX PASSES      each routine must be said to pass so many times
check() {
  # The error exits are those of the reference BLAS, which lies in the folder. Its orders go up to 9.
  LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=$drop_in TEGULA_TILE=4 TEGULA_REPORT=1 \
    "$folder/$1" <"$folder/$2" >summary 2>log || status=1
  if [[ -f ${p}blat3.out ]]; then mv "${p}blat3.out" summary; fi
  cat summary log
  if grep -Ei 'fail|fatal|suspect|\*\*\*|abandoned' summary; then status=1; fi
  if grep -E 'is left to|failed|could not' log; then status=1; fi
  for routine in "${routines[@]}"; do
    if [[ $(grep -ciE "^ *$3$p$routine +passed" summary) != "$4" ]] || ! grep -qE "^  $3$p$routine .* served" log; then
      echo "$3$p$routine should have been served, and have passed $4 sets of tests."
      status=1
    fi
  done
}

status=0
check "xblat3$p" "${p}blat3.in" "" 2
check "x${p}cblat3" "${p}in3" cblas_ 3
exit "$status"
