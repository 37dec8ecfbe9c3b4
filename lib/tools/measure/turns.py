"""Times PyTorch's work with cuBLAS and with fastgemm, in turns."""

import statistics
import time
from collections.abc import Callable

import fastgemm
import torch

SECONDS_A_BATCH = 0.02


def seconds_for(work: Callable[[], object], calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def in_turns(work: Callable[[], object], rounds: int) -> tuple[float, float]:
    """A call's median seconds, cuBLAS's and ours, without each library's first batch."""
    calls = 1
    theirs, ours = [], []
    for _ in range(rounds + 1):
        theirs.append(seconds_for(work, calls))
        with fastgemm.enable():
            ours.append(seconds_for(work, calls))
        calls = 1 + int(SECONDS_A_BATCH / theirs[-1])
    return statistics.median(theirs[1:]), statistics.median(ours[1:])
