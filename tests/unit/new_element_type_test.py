"""A new element type does not compile until it is handled: new_element_type_test.py COMPILER..."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADER = (ROOT / "lib/core/element.h").read_text()


def changed(text, old, new):
    assert old in text, old
    return text.replace(old, new, 1)


def errors_in(source, header):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "core").mkdir()
        (Path(folder) / "core/element.h").write_text(header)
        includes = [f"-I{path}" for path in (folder, ROOT / "include", ROOT / "lib")]
        flags = ["-std=c++20", "-fsyntax-only", "-Werror=switch", "-xc++", *includes]
        command = [*sys.argv[1:], *flags, ROOT / "lib" / source]
        result = subprocess.run(command, capture_output=True, text=True)
    return result.stderr if result.returncode != 0 else ""


def main():
    named = changed(HEADER, "c32, c64 }", "c32, c64, f80 }")
    assert errors_in("core/problem.cpp", HEADER) == ""
    assert "f80" in errors_in("core/problem.cpp", named)

    # With its row in the table, what needs no more than that compiles, and the rest does not.
    row = 'case Element::f80: return {"f80", 16, type, type, 0x1p-64, 0x1p-1022, 0x1p1023};\n'
    in_table = changed(
        named, "case Element::f16:\n      return {", row + "case Element::f16: return {"
    )
    storage = "case Element::f80: return body(0.0L);\n"
    in_table = changed(
        in_table, "case Element::f16:\n      return b", storage + "case Element::f16: return b"
    )
    assert errors_in("core/problem.cpp", in_table) == ""
    for source, complaint in [
        ("core/error_bound.h", "f80"),
        ("host/host_gemm.cpp", "long double"),
        ("diagnostics/compare/reference.cpp", "f80"),
        ("tools/bench/cublas_peer.cpp", "f80"),
    ]:
        assert complaint in errors_in(source, in_table), source


if __name__ == "__main__":
    main()
