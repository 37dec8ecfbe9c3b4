"""Times the programs of programs.py alone and under `fastgemm run`, turn by turn."""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence

from table import head, milliseconds, print_row

SECONDS_A_PROGRAM = 0.4  # for each process, in at least five rounds
LEAST_SECONDS_A_ROUND = 0.01


def work(enables: bool) -> None:
    """Answers each name with a program's set-up, and each count with the time of so many steps."""
    import torch
    from programs import PROGRAMS

    if enables:
        import fastgemm

        fastgemm.enable()
    print(torch.cuda.get_device_name(), *PROGRAMS, sep=",", flush=True)
    for line in sys.stdin:
        request = line.strip()
        if request in PROGRAMS:
            torch.cuda.empty_cache()
            torch.backends.cuda.matmul.allow_tf32 = False
            torch.manual_seed(1)
            step = PROGRAMS[request]()
            step()
            request = "1"
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(int(request)):
            step()
        torch.cuda.synchronize()
        print((time.perf_counter() - start) / int(request), flush=True)


class Worker:
    def __init__(self, prefix: Sequence[str], *words: str) -> None:
        command = [*prefix, sys.executable, sys.argv[0], "--work", *words]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def tell(self, request: object) -> None:
        print(request, file=self.process.stdin, flush=True)

    def answer(self) -> str:
        assert self.process.stdout is not None
        return self.process.stdout.readline().strip() or sys.exit("a program failed")


def measure(name: str, workers: Sequence[Worker]) -> list[float]:
    for worker in workers:
        worker.tell(name)
    return time_steps(workers, max(float(worker.answer()) for worker in workers))


def time_steps(workers: Sequence[Worker], seconds: float) -> list[float]:
    """Each worker's median, for a step that takes about so many seconds."""
    steps = 1 + int(LEAST_SECONDS_A_ROUND / seconds)
    times: list[list[float]] = [[] for _ in workers]
    for _ in range(max(5, int(SECONDS_A_PROGRAM / (steps * seconds)))):
        for worker, own in zip(workers, times, strict=True):
            worker.tell(steps)
            own.append(float(worker.answer()))
    return [statistics.median(own) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of fastgemm")
    parser.add_argument("programs", nargs="*", help="by default, all")
    parser.add_argument("--enable", action="store_true", help="time fastgemm.enable() as well")
    arguments = parser.parse_args()
    workers = [Worker([]), Worker([arguments.command, "run", "--"])]
    if arguments.enable:
        workers.append(Worker([], "--enable"))
    (gpu, *known), *_ = (worker.answer().split(",") for worker in workers)
    for name in set(arguments.programs) - set(known):
        parser.error(f"{name} is no program; choose from {', '.join(known)}")
    print(gpu)
    print(head("program", "alone, ms", "speed-up", *["with `enable()`"] * arguments.enable))
    for name in arguments.programs or known:
        alone, *others = measure(name, workers)
        print_row(name, milliseconds(alone), *(f"{alone / other:.2f}" for other in others))


if __name__ == "__main__":
    work("--enable" in sys.argv) if sys.argv[1:2] == ["--work"] else main()
