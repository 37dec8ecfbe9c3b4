"""Checks that an installation, or an installed wheel, has a notice for all the code in it."""

import re
import subprocess

# By the C++ namespace, or the prefix, of its symbols.
HEADINGS = {
    "CLI": "CLI11",
    "__cxxabiv1": "GCC's runtime libraries",
    "__gnu_cxx": "GCC's runtime libraries",
    "__gnu_debug": "GCC's runtime libraries",
    "__gnu_internal": "GCC's runtime libraries",
    "cuda": "NVIDIA CUDA runtime",
    "cutlass": "CUTLASS",
    "fmt": "fmt",
    "nlohmann": "nlohmann/json",
    "std": "GCC's runtime libraries",
}


def symbols_of(path):
    return subprocess.run(["nm", "--defined-only", path], capture_output=True, text=True).stdout


def origins_of_code(path):
    symbols = symbols_of(path)
    mangled = re.findall(r" [TtWw] _ZNK?(\d+)(\w+)", symbols)
    origins = {name[: int(length)] for length, name in mangled}
    origins |= {"std"} if " _ZNSt" in symbols else set()
    origins |= {"cuda"} if " cudaMalloc\n" in symbols else set()
    return {origin for origin in origins if not origin.startswith(("fastgemm", "_GLOBAL__N"))}


def expect_notices(prefix):
    binaries = [prefix / "bin/fastgemm", *prefix.glob("lib*/**/libfastgemm*.so*")]
    origins = set().union(*map(origins_of_code, binaries))
    assert {"CLI", "fmt", "std"} <= origins, origins
    assert origins <= HEADINGS.keys(), f"NOTICE must name the source of {origins - HEADINGS.keys()}"
    assert (prefix / "share/doc/fastgemm/LICENSE").is_file()
    notice = (prefix / "share/doc/fastgemm/NOTICE").read_text(encoding="utf-8")
    for origin in origins:
        assert f"\n{HEADINGS[origin]}\n---" in notice, origin
