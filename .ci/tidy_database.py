"""Writes the compilation database for clang-tidy, and prints its files: tidy_database.py BUILD OUT

Meson's own lists some files several times, and lacks the kernels, the examples, and whatever this
configuration does not build. Here each source has one entry, and kernels use clang's CUDA mode.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDES = [f"-I{ROOT / folder}" for folder in ("include", "lib", "compat", "tests")]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def find_toolkit() -> str | None:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    return output_of(ROOT / "lib/kernels/nvcc.sh", "root", nvcc).strip() if nvcc else None


def command_outside_the_build(source: Path, toolkit: str | None) -> list[str] | None:
    if source.suffix == ".c":
        return ["cc", "-std=c99", *INCLUDES, str(source)]
    if toolkit is None:
        return None
    if source.suffix == ".cpp":
        language = ["-isystem", f"{toolkit}/include"]
    else:
        language = ["-xcuda", f"--cuda-path={toolkit}", "--cuda-gpu-arch=sm_90a"]
        language += ["--cuda-device-only", "-nocudalib", "-Wno-unknown-cuda-version"]
        language += ["-Xclang", "-target-sdk-version=12.8"]  # or <<<>>> needs a long-gone function
    return ["c++", "-std=c++20", *language, *INCLUDES, str(source)]


def main(build: Path, out: Path) -> None:
    built: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        built.setdefault((build / entry["file"]).resolve(), shlex.split(entry["command"]))

    toolkit = find_toolkit()
    entries = []
    for name in output_of("git", "ls-files", "*.c", "*.cpp", "*.cu").splitlines():
        source = ROOT / name
        if source.name == "cutlass_peer.cu":
            print(f"not checked, since CUTLASS's headers are optional: {name}", file=sys.stderr)
            continue
        # The emulation builds some kernels as C++, but only CUDA mode sees their real PTX wrappers.
        command = built.get(source) if source.suffix != ".cu" or toolkit is None else None
        command = command or command_outside_the_build(source, toolkit)
        if command is None:
            print(f"not checked without the CUDA toolkit: {name}", file=sys.stderr)
            continue
        entries.append({"directory": str(build), "file": str(source), "arguments": command})
        print(name)
    out.mkdir(exist_ok=True)
    (out / "compile_commands.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
