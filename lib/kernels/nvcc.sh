#!/usr/bin/env bash
# What the build asks of nvcc: nvcc.sh root|gpus|compile NVCC [ARGUMENTS]
set -euo pipefail
action=$1
nvcc=$2
shift 2

case $action in
  root) # the toolkit's folder, wherever nvcc was linked from
    realpath "$("$nvcc" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p' | head -n 1)"
    ;;
  gpus) # the targets of this machine's GPUs, with "unknown" for one that is newer than this nvcc
    known=$("$nvcc" --list-gpu-arch)
    for target in $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | grep -x '[0-9]*'); do
      ((target >= 75)) || continue
      if grep -qxF "compute_$target" <<<"$known"; then echo "$target"; else echo unknown; fi
    done | sort -u
    ;;
  compile)
    status=0
    output=$("$(command -v ccache || echo env)" "$nvcc" "$@" 2>&1) || status=$?
    [[ -z $output ]] || printf '%s\n' "$output" >&2
    # ptxas only notes that it serialised wgmma or ignored setmaxnreg, but either ruins a kernel.
    if grep -qE 'C75[0-9]{2}' <<<"$output"; then status=1; fi
    exit "$status"
    ;;
esac
