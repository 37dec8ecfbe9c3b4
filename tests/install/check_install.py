"""Uses the installed library in one of the ways that docs/install.md and docs/examples show."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cached_property
from pathlib import Path

from installation import SOURCE, Installation, run
from notices import expect_notices, symbols_of
from preloading import run_logged, skip, skip_without_gpu

CONSUMER = SOURCE / "tests/install/consumer"
EXAMPLES = SOURCE / "docs/examples"
EXAMPLE_PRODUCT = "58 64\n139 154\n"
C = ["cc", "-std=c99"]
CPP = ["c++", "-std=c++17"]


def need_program(name):
    if shutil.which(name) is None:
        skip(f"{name} is not installed")


def python_with(module, probe="pass"):
    for python in (SOURCE / ".venv/bin/python", sys.executable, "/usr/bin/python3"):
        command = [python, "-c", f"import {module}; {probe}"]
        if Path(python).exists() and subprocess.run(command, capture_output=True).returncode == 0:
            return python
    return skip(f"no Python here has a usable {module}")


def run_consumers(folder):
    """As they are, so that they have to find the library through their own run path."""
    for program in ("cblas_routines", "typed_calls"):
        _, calls = run_logged([folder / program], {})
        assert calls, program


class Checks:
    def __init__(self, arguments, scratch):
        self.arguments = arguments
        self.meson = arguments.meson
        self.scratch = scratch

    @cached_property
    def installed(self):
        return Installation(self.meson, self.arguments.build, self.scratch)

    def check_files(self):
        installed, version = self.installed, self.arguments.version
        assert installed.library.resolve().name == f"libfastgemm.so.{version}"
        assert installed.pkg_config("--modversion") == [version]
        assert run(installed.command, "--version") == f"fastgemm {version}\n"
        needs = run("ldd", installed.command)
        assert f"=> {installed.prefix}/" in needs
        assert "blas" not in needs and "libcuda" not in needs, needs
        assert " 64x32x16:NN " in run(installed.command, "bench", "64x32x16", "--mode=fp32")
        for flag in installed.pkg_config("--cflags-only-I", "--libs-only-L"):
            assert Path(flag[2:]).resolve().is_relative_to(installed.prefix), flag

    def check_notices(self):
        expect_notices(self.installed.prefix)

    def check_unmodified_cuda_runtime(self):
        """NVIDIA allows its object files to be shipped only as they are."""
        cuda = Path(self.arguments.cuda or skip("built without the CUDA toolkit"))
        original = next(cuda.glob("lib*/libcudart_static.a")).read_bytes()
        build = self.arguments.build
        for target in (f"libfastgemm.so.{self.arguments.version}", "fastgemm"):
            link = shlex.split(run("ninja", "-C", build, "-t", "commands", "-s", target))
            inputs = [build / word for word in link if word.endswith((".a", ".o"))]
            runtimes = [path for path in inputs if " T cudaMalloc\n" in symbols_of(path)]
            assert runtimes and all(path.read_bytes() == original for path in runtimes), runtimes

    def check_pkg_config(self):
        installed = self.installed
        installed.run(installed.compile(*CPP, "-pedantic", CONSUMER / "typed_calls.cpp"))
        output, _ = installed.run(installed.compile(*C, "-pedantic", EXAMPLES / "multiply.c"))
        assert output == EXAMPLE_PRODUCT + "kernel: host\n"

    def check_cmake(self):
        need_program("cmake")
        build = self.scratch / "build"
        run(
            "cmake",
            "-GNinja",
            CONSUMER,
            "-B",
            build,
            f"-DCMAKE_PREFIX_PATH={self.installed.prefix}",
        )
        run("cmake", "--build", build, "-j1")
        run_consumers(build)

    def check_dist_and_wrap(self):
        """One build serves both: the wrap's repository holds what the archive holds."""
        need_program("git")
        if not (SOURCE / ".git").exists():
            skip("meson dist needs a git checkout")
        packing = self.scratch / "packing"
        run(self.meson, "setup", packing, SOURCE, "-Dcuda=disabled", "-Dtests=disabled")
        assert "prefix=${pcfiledir}" in (packing / "meson-private/fastgemm.pc").read_text()
        run(self.meson, "dist", "-C", packing, "--no-tests", "--allow-dirty", "--formats=gztar")
        name = f"fastgemm-{self.arguments.version}"
        run("tar", "-xf", packing / f"meson-dist/{name}.tar.gz", "-C", self.scratch)

        repository = self.scratch / name
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@invalid"]
        run(*git, "init", "--quiet")
        run(*git, "add", ".")
        run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", name)

        project = shutil.copytree(CONSUMER, self.scratch / "consumer")
        (project / "subprojects").mkdir()
        (project / "subprojects/fastgemm.wrap").write_text(
            f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n"
            "[provide]\ndependency_names = fastgemm\n"
        )
        build = project / "build"
        options = ["--force-fallback-for=fastgemm", "--buildtype=plain", "-Dfastgemm:cuda=disabled"]
        run(self.meson, "setup", build, project, *options)
        jobs = max(1, (os.cpu_count() or 1) // 4)  # other tests run meanwhile
        run(self.meson, "compile", "-C", build, f"-j{jobs}", "cblas_routines", "typed_calls")
        run_consumers(build)

    def check_cblas_header(self):
        installed = self.installed
        own_headers = run("cc", "-print-file-name=include").strip()
        situations = [["-ffreestanding", "-nostdinc", "-isystem", own_headers]]  # no cblas.h at all
        system = Path("/usr/include", sysconfig.get_config_var("MULTIARCH") or "")
        names = ["cblas-netlib.h", "cblas-openblas.h", "cblas-atlas.h", "blis-pthread/cblas.h"]
        headers = [system / name for name in [*names, "openblas64-pthread/cblas.h"]]
        for number, header in enumerate(filter(Path.exists, headers)):
            folder = self.scratch / f"header{number}"
            folder.mkdir()
            (folder / "cblas.h").symlink_to(header)
            flags = ["-isystem", folder, "-isystem", header.parent, "-D_GNU_SOURCE"]
            if "openblas64" in str(header):
                flags += [
                    "-Wl,--no-as-needed",
                    "-L",
                    installed.libdir,
                    "-lfastgemm",
                    "-lopenblas64",
                ]
            situations += [[*flags, f"-DSYSTEM_HEADER_{at}=<cblas.h>"] for at in ("FIRST", "LAST")]
        mkl = list(SOURCE.glob(".venv/include/mkl_cblas.h"))
        for header in mkl:
            flags = ["-isystem", header.parent]
            situations += [[*flags, f"-DSYSTEM_HEADER_{at}=<mkl.h>"] for at in ("FIRST", "LAST")]
        for flags in situations:
            for compiler in (C, [*CPP, "-xc++"]):
                source = CONSUMER / "cblas_routines.c"
                installed.run(installed.compile(*compiler, "-pedantic", *flags, source))
        if not (all(map(Path.exists, headers)) and mkl):
            skip("this system lacks the header of some BLAS")

    def check_fortran_example(self):
        need_program("gfortran")
        program = self.installed.compile("gfortran", EXAMPLES / "multiply.f90")
        assert self.installed.run(program)[0] == EXAMPLE_PRODUCT

    def check_numpy_example(self):
        output, _ = self.installed.run(python_with("numpy"), EXAMPLES / "with_numpy.py")
        assert output == "agrees with NumPy\n"

    def check_pytorch_example(self):
        skip_without_gpu(self.installed.library)
        python = python_with("torch", "assert torch.cuda.is_available()")
        output, kernels = self.installed.run(python, EXAMPLES / "with_pytorch.py")
        assert output == "agrees with PyTorch\n" and "host" not in kernels

    def check_cupy_example(self):
        skip_without_gpu(self.installed.library)
        output, kernels = self.installed.run(python_with("cupy"), EXAMPLES / "with_cupy.py")
        assert output == "agrees with NumPy\n" and "host" not in kernels

    def check_streams_example(self):
        """Without a GPU it still has to compile, against CUDA's own 16-bit types."""
        cuda = self.arguments.cuda or skip("built without the CUDA toolkit")
        runtime = [
            f"-L{cuda}/lib64",
            f"-L{cuda}/lib",
            "-lcudart_static",
            "-ldl",
            "-lrt",
            "-pthread",
        ]
        source = EXAMPLES / "streams.cpp"
        program = self.installed.compile(*CPP, "-isystem", f"{cuda}/include", source, *runtime)
        skip_without_gpu(self.installed.library)
        output, kernels = self.installed.run(program)
        assert output.endswith("\n256 4096\n") and "host" not in kernels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--cuda", help="the toolkit's folder")
    parser.add_argument("--meson", required=True)
    arguments = parser.parse_args()
    # Meson points this at the build folder, which would hide a broken installation.
    folders = os.environ.pop("LD_LIBRARY_PATH", "").split(":")
    if kept := [f for f in folders if f and not Path(f).is_relative_to(arguments.build)]:
        os.environ["LD_LIBRARY_PATH"] = ":".join(kept)
    with tempfile.TemporaryDirectory() as scratch:
        getattr(Checks(arguments, Path(scratch).resolve()), f"check_{arguments.check}")()


if __name__ == "__main__":
    main()
