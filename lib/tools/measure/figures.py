"""Measures the figures that the docs show, and keeps the results in a folder for pages.py.

Each part is one run on one GPU, and none takes ten minutes. They need PyTorch, CuPy, JAX, SciPy
and scikit-learn.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
SOURCE = TOOLS.parents[1]

BENCH = "{build}/fastgemm bench --memory device --peer cublas --rounds 3 --csv {out}.csv"
SHAPES = "{tools}/shapes"
DOUBLES = [f"{data}:{size}" for data in ("normal", "complex") for size in (2048, 4096, 8192)]
DOUBLES += ["normal:16384", "lu_update:8192", "one_nan:8192", "half_zeros:8192"]
DOUBLES += ["chain:7000", "matrix_exp:4000"]
PROGRAMS = "llama gpt2 mlp vit solve cupy gpt2_tf32 gpt2_bfloat16 medium_mlp tiny_mlp"
SCRIPTS = "float32 complex64 dtrsm expm svd nmf covariance"
KERNELS = "simt_f32_64x64x16,simt,wmma,mma,wgmma,mma_bf16x6_128x64x64,wgmma_bf16x6_128x128x64"

PARTS = {
    "shapes": f"{BENCH} {SHAPES}/shapes.csv --batch-us 1000"
    " --mode fp32,strict,tf32,f16,bf16,f64,c32,c64",
    "random_shapes": f"{BENCH} random:20261231:200 --beta half --batch-us 300"
    " --mode fp32,f16,f64,c64",
    "real_data": f"{BENCH} {SHAPES}/real_data.csv --mode fp32 --batch-us 1000",
    "mixed_data": f"{BENCH} {SHAPES}/shapes.csv --group medium,skinny,flat --data mixed:1:12"
    " --mode fp32 --batch-us 200",
    "kernels": f"{BENCH} 4096x4096x4096 --mode strict,tf32,f16,fp32 --kernel {KERNELS}",
    "first_steps": "{build}/lib/tools/ladder/fastgemm-ladder",
    "errors": "env FASTGEMM_TEST_CSV={out}.csv {build}/tests/accuracy/accuracy",
    "programs": f"real_programs.py {{build}}/fastgemm {PROGRAMS}",
    "slowest_calls": "slowest_calls.py",
    "slowest_routines": "slowest_routines.py",
    "level3": "level3.py",
    "linear_algebra": "linear_algebra.py --rounds 7",
    "doubles": f"double_products.py --rounds 3 {' '.join(DOUBLES)}",
    "jax": "jax_programs.py {build}/fastgemm",
    "scripts": f"workloads.py {{build}}/fastgemm {SCRIPTS}",
    "host_products": "large_products.py {build}/libfastgemm.so",
}


def measure(part: str, build: Path, results: Path, environment: dict[str, str]) -> bool:
    """Leaves what it printed in PART.txt, and if it has succeeded, the GPU's name in PART.gpu."""
    out = results / part
    out.with_suffix(".gpu").unlink(missing_ok=True)
    command = [word.format(build=build, tools=TOOLS, out=out) for word in PARTS[part].split()]
    if command[0].endswith(".py"):
        command[:1] = sys.executable, str(TOOLS / "measure" / command[0])
    with out.with_suffix(".txt").open("w") as printed:
        if subprocess.run(command, stdout=printed, env=environment, check=False).returncode != 0:
            return False
    query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
    out.with_suffix(".gpu").write_bytes(subprocess.check_output(query))
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds the command and libraries")
    parser.add_argument("results", type=Path, help="the folder to write to")
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    for part in set(arguments.parts) - set(PARTS):
        parser.error(f"{part} is no part; choose from {', '.join(PARTS)}")
    build = arguments.build.resolve()
    arguments.results.mkdir(parents=True, exist_ok=True)
    failed = []
    with tempfile.TemporaryDirectory() as site:
        # The Python package, over this build's libraries.
        shutil.copytree(SOURCE / "compat/python/fastgemm", Path(site, "fastgemm"))
        Path(site, "lib").symlink_to(build)
        for part in arguments.parts or PARTS:
            start = time.monotonic()
            if not measure(part, build, arguments.results, os.environ | {"PYTHONPATH": site}):
                failed.append(part)
            print(f"{part}: {time.monotonic() - start:.0f} s", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}; see what they printed in {arguments.results}")


if __name__ == "__main__":
    main()
