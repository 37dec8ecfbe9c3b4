"""Installs a wheel in a fresh environment, and uses it: wheel_test.py WHEEL|BUILD

Given a build folder, pip builds a wheel from a git URL with that folder's options, so that ccache
already has every file. Without ccache that would take too long, so the wheel has no kernels.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from fatbin import images_by_source_file
from notices import expect_notices
from preloading import SOURCE, count_calls, run_for_log, skip

MOST_BYTES = 40e6
ALL_TARGETS = {75, 80, 86, 89, 90, 100, 120, "PTX"}
SHARED_OPTIONS = ("b_ndebug", "buildtype", "cuda", "gpu_targets", "nvcc", "ptx", "werror")


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def options_of(build):
    for option in json.loads((build / "meson-info/intro-buildoptions.json").read_text()):
        name, value = option["name"], option["value"]
        if name in SHARED_OPTIONS:
            text = ",".join(value) if isinstance(value, list) else value
            yield f"-D{name}={json.dumps(text) if isinstance(text, bool) else text}"


def check_size(wheel):
    """As it would be with machine code for every GPU. Returns whether it has kernels."""
    with zipfile.ZipFile(wheel) as archive:
        binaries = [archive.read(name) for name in archive.namelist()]
    files = [images for binary in binaries for images in images_by_source_file(binary)]
    size = wheel.stat().st_size
    for images in (each for each in files if each[0].is_portable):
        # Images are compressed already, and about as large for one target as for another.
        targets = {image.target if image.is_machine_code else "PTX" for image in images}
        sizes = [image.size for image in images if image.is_machine_code] or [images[0].size]
        size += len(ALL_TARGETS - targets) * max(sizes)
    print(f"{len(files)} files of kernels; about {size / 1e6:.1f} MB for every GPU")
    assert size < MOST_BYTES
    return bool(files)


def build_from_git(pip, scratch, options):
    """From a new repository, so that work that is not committed yet counts too."""
    copy = scratch / "repository"
    for name in output("git", "ls-files", "-coz", "--exclude-standard", cwd=SOURCE).split("\0"):
        if (SOURCE / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "--quiet"], ["add", "."], ["commit", "-m", "test"]):
        output(*git, *words)
    settings = ["-Cbuild-dir=build", *(f"-Csetup-args={option}" for option in options)]
    output(*pip, "wheel", "--no-deps", "-w", scratch, *settings, f"git+file://{copy}")
    return next(scratch.glob("*.whl"))


def main(source, scratch):
    prefix = scratch / "my environment"
    output(sys.executable, "-m", "venv", prefix)
    python, command = prefix / "bin/python", prefix / "bin/fastgemm"
    pip = [python, "-m", "pip", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "--quiet", "--upgrade", "pip", "scipy", "ml_dtypes"]) != 0:
        skip("pip could not fetch SciPy")
    wheel = source
    if source.is_dir():
        # ccache tells files apart by their paths from the build folder.
        is_cached = shutil.which("ccache") and source.parent == SOURCE
        options = options_of(source) if is_cached else ["-Dcuda=disabled", "-Doptimization=0"]
        wheel = build_from_git(pip, scratch, options)
    assert "-py3-none-" in wheel.name and not wheel.name.endswith("any.whl"), wheel
    has_kernels = check_size(wheel)
    output(*pip, "install", wheel)
    os.chdir(scratch)

    version = wheel.name.split("-")[1]
    assert output(command, "info").startswith(f"fastgemm {version}\n")
    script = "import numpy as np; a = np.ones((9, 9)); assert (a @ a.copy() == 9).all()"
    assert count_calls(run_for_log([command, "run", python, "-c", script], {})[1])
    output(python, SOURCE / "tests/python/cases.py", "Import", "Enable", "NumPy")
    assert (prefix / "share/man/man1/fastgemm.1").is_file()
    expect_notices(prefix)
    (record,) = prefix.glob("lib/*/site-packages/fastgemm-*.dist-info")
    assert {path.name for path in (record / "licenses").iterdir()} == {"LICENSE", "NOTICE"}
    assert "LicenseRef-NVIDIA-Proprietary" in (record / "METADATA").read_text(encoding="utf-8")

    search = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "fastgemm", env=search))
    output("cc", SOURCE / "docs/examples/multiply.c", *flags, "-o", "program")
    assert count_calls(run_for_log(["./program"], {})[1])
    output(
        "cmake", SOURCE / "tests/install/consumer", "-Bconsumer", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    output("cmake", "--build", "consumer")

    linked = scratch / "links"
    output(*pip, "install", "--quiet", "uv")
    uv = [prefix / "bin/uv", "pip", "install", "--cache-dir", scratch / "cache", "--python", python]
    output(*uv, "--link-mode", "symlink", "--no-index", "--target", linked, wheel)
    script = "import fastgemm; fastgemm.enable(); print(fastgemm.__file__)"
    in_links = os.environ | {"PYTHONPATH": str(linked)}
    assert output(python, "-c", script, env=in_links).startswith(str(linked))
    assert "libfastgemm.so" in output(linked / "bin/fastgemm", "run", "printenv", "LD_PRELOAD")

    output(*pip, "uninstall", "--yes", "fastgemm")
    assert not [path for path in prefix.rglob("*fastgemm*") if path.is_file()]
    if not has_kernels:
        skip("all else passed, but the size of a wheel with no kernels says nothing")


if __name__ == "__main__":
    if not (shutil.which("git") and shutil.which("cmake") and (SOURCE / ".git").exists()):
        skip("it needs git, a checkout and CMake")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
