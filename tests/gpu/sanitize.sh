#!/usr/bin/env bash
# Runs conformance cases under compute-sanitizer: sanitize.sh CONFORMANCE_PROGRAM
# racecheck does not model wgmma or TMA, so it sees the other three families.
set -euo pipefail
program=$1
skipped=77
command -v compute-sanitizer >/dev/null || exit $skipped
"$program" --count >/dev/null || exit $?

sanitize() {
  compute-sanitizer --error-exitcode 1 --tool "$1" "$program" --test-case="$2"
}
cases='one above and below*,alpha and beta*,batches*,the guard repairs*,a repair of few*,a row with one value*,values that use every bit*,an Inf late*'

sanitize memcheck "$cases,round shapes*,pointers off*,aligned lines*,read-only*,k = 0*,a small workspace*" &
jobs=($!)
sanitize memcheck 'the repair covers*,a row may span*,every kernel fuses*,a batch of pointers*,what the repair computes*,one row*,a syrk*' &
jobs+=($!)
for family in simt wmma mma; do
  FASTGEMM_TEST_KERNELS=$family sanitize racecheck "$cases" &
  jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job"; done
