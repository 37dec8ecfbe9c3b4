"""The cost model's constants, in the order of lib/plan/costs.h, with their physical bounds."""

from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    low: float
    high: float
    # Otherwise the kernels of one family, format and style have one value between them.
    of_each_kernel: bool = False


PASS = [
    Parameter("start_microseconds", 0.5, 15),
    Parameter("memory_efficiency", 0.2, 1),
    Parameter("ragged_factor", 1, 4),
    Parameter("narrow_factor", 1, 4),
]
PASSES = ["align", "transpose", "split_k_major", "split_mn_major", "reduce"]

# These follow the passes.
SHARED = [
    Parameter("skewed_store_factor", 1, 4),
    Parameter("cache_megabytes", 0.5, 60),
    Parameter("call_microseconds", 0.5, 10),
    Parameter("launch_microseconds", 0.5, 10),
    Parameter("workspace_microseconds", 0.1, 10),
    Parameter("tensor_map_microseconds", 0.1, 10),
    Parameter("short_sums_factor", 1, 2),
]

KERNEL = [
    Parameter("start_microseconds", 0.2, 10, of_each_kernel=True),
    Parameter("efficiency", 0.05, 1, of_each_kernel=True),
    Parameter("tile_cycles", 50, 20000, of_each_kernel=True),
    Parameter("edge_cycles", 20, 10000, of_each_kernel=True),
    Parameter("store_bytes_per_cycle", 4, 256),
    Parameter("ragged_store_cycles", 0.01, 2),
    Parameter("load_bytes_per_cycle", 4, 256, of_each_kernel=True),
    Parameter("relief", 0.01, 1, of_each_kernel=True),
    Parameter("lone_cycles_per_step", 50, 5000, of_each_kernel=True),
    Parameter("lone_cycles", 50, 20000),
    Parameter("lone_load_share", 0.01, 1),
    Parameter("lone_edge_factor", 1, 4),
    Parameter("cache_bytes_per_cycle", 8, 128),
    Parameter("memory_efficiency", 0.2, 1),
    Parameter("off_line_factor", 1, 4),
    Parameter("off_sector_factor", 1, 4),
    Parameter("ragged_load_factor", 1, 4),
    Parameter("off_line_memory_share", 0.01, 1),
    Parameter("mn_major_load_factor", 0.25, 4),
    Parameter("cut_line_cycles", 0.05, 50),
    Parameter("narrow_line_cycles", 0.05, 50),
]

ALL_SHARED = PASS * len(PASSES) + SHARED
