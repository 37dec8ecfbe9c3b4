"""Installs a wheel in a fresh environment outside the checkout, and uses it: wheel_test.py [WHEEL]

Without one, pip builds it from a git URL, with no kernels so that it is quick.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notices import expect_notices
from preloading import SOURCE, count_calls, run_for_log, skip


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_from_git(pip, scratch):
    """From a new repository, so that work that is not committed yet counts too."""
    copy = scratch / "repository"
    for name in output("git", "ls-files", "-coz", "--exclude-standard", cwd=SOURCE).split("\0"):
        if (SOURCE / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "--quiet"], ["add", "."], ["commit", "-m", "test"]):
        output(*git, *words)
    quick = ["-Csetup-args=-Dcuda=disabled", "-Csetup-args=-Doptimization=0"]
    output(*pip, "wheel", "--no-deps", "-w", scratch, *quick, f"git+file://{copy}")
    return next(scratch.glob("*.whl"))


def main(scratch):
    prefix = scratch / "my environment"
    output(sys.executable, "-m", "venv", prefix)
    python, command = prefix / "bin/python", prefix / "bin/fastgemm"
    pip = [python, "-m", "pip", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "--quiet", "--upgrade", "pip", "scipy"]) != 0:
        skip("pip could not fetch SciPy")
    wheel = Path(sys.argv[1]).resolve() if sys.argv[1:] else build_from_git(pip, scratch)
    assert "-py3-none-" in wheel.name and not wheel.name.endswith("any.whl"), wheel
    assert wheel.stat().st_size < 40e6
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

    output(*pip, "uninstall", "--yes", "fastgemm")
    assert not [path for path in prefix.rglob("*fastgemm*") if path.is_file()]


if __name__ == "__main__":
    if not (shutil.which("git") and shutil.which("cmake") and (SOURCE / ".git").exists()):
        skip("it needs git, a checkout and CMake")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
