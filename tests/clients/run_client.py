"""Runs one real program under `fastgemm run`. It checks its results; we check who served it."""

import argparse
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from preloading import count_calls, python_with, run_for_log, skip, skip_without_gpu

HERE = Path(__file__).resolve().parent
LIBRARIES = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "")
ROUTINES = ["sgemm", "dgemm", "cgemm", "zgemm", "ssyrk", "dsyrk"]


def build(scratch, compiler, source, *flags, needs=()):
    """A missing tool or library skips the test, but a failure to compile fails it."""
    for need in (compiler, *needs):
        if not (shutil.which(need) or Path(need).exists()):
            skip(f"{need} is missing")
    program = scratch / "client"
    subprocess.run([compiler, HERE / source, "-o", program, *flags], check=True)
    return program


def script(python, name):
    return [python, HERE / "python_client.py", name]


def numpy(_):
    routines = {f"scipy_cblas_{routine}64_" for routine in ROUTINES}
    return script(python_with("numpy"), "numpy_products"), routines


def scipy(_):
    return script(python_with("scipy"), "scipy_blas"), {f"scipy_{routine}_" for routine in ROUTINES}


def kmeans(_):
    return script(python_with("sklearn"), "kmeans"), {"scipy_sgemm_"}


def pytorch(_):
    return script(python_with("torch"), "pytorch"), {"sgemm_", "cblas_sgemm_batch"}


def debian_numpy(_):
    if not Path("/usr/lib/python3/dist-packages/numpy").exists():
        skip("python3-numpy is missing")
    return ["/usr/bin/python3", "-I", *script("", "numpy_products")[1:]], {
        f"cblas_{routine}" for routine in ROUTINES
    }


def interpreted(interpreter, *arguments):
    return [shutil.which(interpreter) or skip(f"{interpreter} is missing"), *arguments]


def r(_):
    return interpreted("Rscript", HERE / "products.R"), {"dgemm_", "dsyrk_", "zgemm_"}


def octave(_):
    return interpreted("octave-cli", "-fH", HERE / "products.m"), {
        f"{routine}_" for routine in ROUTINES
    }


def lapack(scratch, which):
    netlib = LIBRARIES / "lapack/liblapack.so.3"
    flags = [netlib, f"-Wl,-rpath,{netlib.parent}"]
    return [build(scratch, "gfortran", "factorisations.f90", *flags, needs=[netlib]), which], {
        "sgemm_"
    }


def sgetrf(scratch):
    return lapack(scratch, "lu")


def sgeqrf(scratch):
    return lapack(scratch, "qr")


def eigen(scratch):
    program = build(scratch, "g++", "eigen.cpp", "-lblas", needs=["/usr/include/eigen3"])
    return [program], {"sgemm_"}


def fortran(scratch):
    return [build(scratch, "gfortran", "products.f90", "-lblas")], {"sgemm_", "ssyrk_"}


def fortran_64(scratch):
    blas = LIBRARIES / "libopenblas64.so.0"
    program = build(scratch, "gfortran", "products.f90", "-fdefault-integer-8", blas, needs=[blas])
    return [program], {"sgemm_", "ssyrk_"}


def pdgemm(scratch):
    scalapack = LIBRARIES / "libscalapack-openmpi.so"
    program = build(
        scratch, "cc", "../../docs/examples/pdgemm.c", scalapack, needs=["mpirun", scalapack]
    )
    return [program, "600", "128"], {"dgemm_"}


CLIENTS = {
    client.__name__: client
    for client in (
        numpy,
        scipy,
        kmeans,
        pytorch,
        debian_numpy,
        r,
        octave,
        sgetrf,
        sgeqrf,
        eigen,
        fortran,
        fortran_64,
        pdgemm,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the path of fastgemm")
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    arguments = parser.parse_args()
    fastgemm = arguments.command.resolve()
    on_gpu = arguments.device == "gpu"
    if on_gpu:
        skip_without_gpu(fastgemm.parent / "libfastgemm.so")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        program, routines = CLIENTS[arguments.client](scratch)
        # On the GPU, compare also holds each call against the program's own BLAS.
        verb = "compare" if on_gpu else "run"
        command = [fastgemm, verb, "--device", arguments.device, "--", *program]
        if arguments.client == "pdgemm":
            command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "4", *command]
        _, log = run_for_log(command, {"OPENBLAS_NUM_THREADS": 2}, timeout=100)
        calls = count_calls(log)
        print(dict(calls))
        assert routines <= {routine for routine, _ in calls}
        assert all((kernel != "host") == on_gpu for _, kernel in calls)
        if arguments.client == "pdgemm":
            for rank in range(4):
                assert f"local_rank={rank} {'gpu=' if on_gpu else 'kernel=host'}" in log


if __name__ == "__main__":
    main()
