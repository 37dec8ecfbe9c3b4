"""A copy of the build, installed outside the checkout and then moved, as users get it."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from preloading import run_logged

SOURCE = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Werror"]


def run(*command, **options):
    print("+", shlex.join(map(str, command)), flush=True)
    result = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


class Installation:
    def __init__(self, meson, build, scratch):
        self.scratch = scratch
        staged = scratch / "staged"
        run(meson, "install", "-C", build, "--no-rebuild", "--destdir", staged)
        options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
        settings = {option["name"]: option["value"] for option in options}
        self.prefix = (staged / settings["prefix"].lstrip("/")).rename(scratch / "moved")
        self.libdir = self.prefix / settings["libdir"]
        self.command = self.prefix / settings["bindir"] / "fastgemm"
        self.library = self.libdir / "libfastgemm.so"
        self.relocatable = settings["pkgconfig.relocatable"]  # packagers may turn it off

    def pkg_config(self, *what):
        environment = os.environ | {"PKG_CONFIG_PATH": str(self.libdir / "pkgconfig")}
        prefix = [] if self.relocatable else [f"--define-variable=prefix={self.prefix}"]
        return shlex.split(run("pkg-config", *prefix, *what, "fastgemm", env=environment))

    def compile(self, *command):
        program = self.scratch / "program"
        run(*command, *STRICT, *self.pkg_config("--cflags", "--libs"), "-o", program)
        return program

    def run(self, *command):
        """Returns the program's output, and the kernels that served it."""
        output, calls = run_logged(command, {"LD_LIBRARY_PATH": self.libdir})
        assert calls, "no call reached fastgemm"
        return output.decode(), {kernel for _, kernel in calls}
