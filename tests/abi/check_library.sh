#!/usr/bin/env bash
# check_library.sh symbols LIBRARY LIST | needs LIBRARY SONAME
set -euo pipefail
export LC_ALL=C
library=$2

case $1 in
  symbols) # exactly those listed: a stray one could displace a symbol of the program we are in
    nm --dynamic --defined-only --format=just-symbols "$library" | sort |
      diff --unified=0 --label promised --label exported "$3" -
    ;;
  needs) # the C runtime alone, so that it loads on a node with no driver, toolkit or BLAS
    dynamic=$(readelf --dynamic "$library")
    grep -F "soname: [$3]" <<<"$dynamic"
    needed=$(grep -oP 'Shared library: \[\K[^]]+' <<<"$dynamic")
    if grep -vE '^(lib(c|m|dl|rt|pthread|fastgemm)|ld-linux[-a-z0-9]*)\.so' <<<"$needed"; then
      echo "the library must not need the above"
      exit 1
    fi
    ;;
  *) exit 2 ;;
esac
