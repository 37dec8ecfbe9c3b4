"""What preloading adds to a program's start: startup.py LIBRARY."""

import statistics
import subprocess
import sys
import time


def milliseconds(environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(["/bin/true"], env=environment, check=True)
    return 1e3 * (time.perf_counter() - start)


if __name__ == "__main__":
    added = [milliseconds({"LD_PRELOAD": sys.argv[1]}) - milliseconds({}) for _ in range(200)]
    print(f"preloading adds {statistics.median(added):.2f} ms")
