"""The cost model's constants, in the order of lib/plan/costs.h, with their physical bounds."""

from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    low: float
    high: float


PASS = [
    Parameter("start_microseconds", 0.5, 15),
    Parameter("memory_efficiency", 0.2, 1),
    Parameter("ragged_factor", 1, 4),
    Parameter("skinny_factor", 1, 4),
]
PASSES = ["align", "transpose", "split_k_major", "split_mn_major", "reduce"]

# These follow the passes.
SHARED = [
    Parameter("relief", 0.01, 1),
    Parameter("lone_share", 0.01, 1),
    Parameter("cache_bytes_per_cycle", 8, 128),
    Parameter("cluster_cache_share", 0.3, 1),
    Parameter("off_line_share", 0.01, 1),
    Parameter("off_sector_share", 0.01, 1),
    Parameter("misaligned_memory_share", 0.01, 1),
    Parameter("written_byte_factor", 0.5, 3),
    Parameter("skewed_store_cycles", 0.002, 0.5),
    Parameter("ragged_read_factor", 0.5, 8),
    Parameter("general_store_cycles", 0.05, 1),
    Parameter("short_sums_factor", 1, 2),
    Parameter("call_microseconds", 0.5, 10),
    Parameter("launch_microseconds", 0.5, 10),
    Parameter("workspace_microseconds", 0.1, 10),
    Parameter("tensor_map_microseconds", 0.1, 10),
]

LOOP = [
    Parameter("start_microseconds", 0.2, 10),
    Parameter("efficiency", 0.05, 1),
    Parameter("load_bytes_per_cycle", 4, 256),
    Parameter("mn_major_load_factor", 0.25, 4),
    Parameter("misaligned_load_factor", 1, 6),
    Parameter("cut_line_cycles", 0.05, 50),
    Parameter("ragged_load_cycles", 0.001, 1),
    Parameter("step_cycles", 1, 2000),
    Parameter("tile_cycles", 20, 20000),
    Parameter("sum_cycles", 0.002, 20),
    Parameter("store_cycles", 0.002, 4),
    Parameter("old_value_cycles", 0.002, 4),
    Parameter("ragged_store_cycles", 0.002, 4),
    Parameter("cluster_cycles", 0.01, 10),
    Parameter("lone_step_cycles", 20, 5000),
    Parameter("memory_efficiency", 0.7, 1),
]

ALL_SHARED = PASS * len(PASSES) + SHARED
