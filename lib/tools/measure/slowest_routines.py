"""Times the FP32 routines of Level 3 on each kind of hard data, and prints each one's worst size.

It needs the fastgemm package.
"""

import argparse

import torch
from level3 import prepare
from slowest_calls import DATA, ratios_of
from table import head, print_row

ROUTINES = ["ssyrk", "ssyr2k", "ssymm", "strmm", "strsm"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2048, 3072, 4096, 8192])
    sizes = parser.parse_args().sizes
    torch.manual_seed(1)
    print(torch.cuda.get_device_name())
    print(head("data", *ROUTINES))
    for name, make in DATA.items():
        of_each_size = [
            ratios_of([prepare(routine, n, make) for routine in ROUTINES], max(1, 8192 // n))
            for n in sizes
        ]
        print_row(name, *(f"{min(ratios):.2f}" for ratios in zip(*of_each_size, strict=True)))


if __name__ == "__main__":
    main()
