"""Writes the compilation database for clang-tidy, and prints its files: tidy_database.py BUILD OUT

Meson's own lists some files several times, and lacks the kernels, the examples, and whatever this
configuration does not build. Here each source has one entry, and kernels use clang's CUDA mode.

It also writes OUT/build.ninja. That runs $CLANG_TIDY on each source, unless the source has passed
since it, its headers, its flags or the checks last changed.
"""

import json
import os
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


def ninja_file(commands: dict[str, list[str]], out: Path) -> str:
    def escaped(path: object) -> str:
        return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

    tidy = os.environ.get("CLANG_TIDY", "clang-tidy")
    checks = [ROOT / name for name in output_of("git", "ls-files", "*.clang-tidy").splitlines()]
    needs = " ".join(map(escaped, [*checks, Path(shutil.which(tidy) or tidy).resolve()]))
    lines = [
        f"builddir = {escaped(out)}",
        "rule tidy",
        # Ninja sees a change of flags only in the command, so they stand there as a comment.
        f"  command = {escaped(shlex.join([tidy, '-p', str(out)]))} --quiet $in "
        "--extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error"
        " --extra-arg=-Wp,-MMD,$out.d && touch $out # $flags",
        "  description = clang-tidy $in",
        "  depfile = $out.d",
        "  deps = gcc",
    ]
    for name, command in commands.items():
        lines.append(f"build {escaped(out / name)}.passed: tidy {escaped(ROOT / name)} | {needs}")
        lines.append(f"  flags = {escaped(shlex.join(command))}")
    return "\n".join(lines) + "\n"


def main(build: Path, out: Path) -> None:
    built: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        built.setdefault((build / entry["file"]).resolve(), shlex.split(entry["command"]))

    toolkit = find_toolkit()
    commands = {}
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
        commands[name] = command
        print(name)
    entries = [
        {"directory": str(build), "file": str(ROOT / name), "arguments": command}
        for name, command in commands.items()
    ]
    out.mkdir(exist_ok=True)
    (out / "compile_commands.json").write_text(json.dumps(entries))
    (out / "build.ninja").write_text(ninja_file(commands, out))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
