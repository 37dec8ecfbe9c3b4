#!/usr/bin/env bash
# What the build asks of nvcc: nvcc.sh root|cards|compile NVCC [ARGUMENTS]
set -euo pipefail
action=$1
nvcc=$2
shift 2

case $action in
  root) # the toolkit's folder, wherever nvcc was linked from
    realpath "$("$nvcc" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p' | head -n 1)"
    ;;
  cards) # the targets of the cards in this machine that this nvcc knows
    known=$("$nvcc" --list-gpu-arch)
    for card in $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .); do
      if grep -qxF "compute_$card" <<<"$known" && ((card >= 75)); then echo "$card"; fi
    done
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
