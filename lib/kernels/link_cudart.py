#!/usr/bin/env python3
"""Links libfastgemm.so, so that the CUDA runtime in it takes little of each thread's stack.

A preloaded library's thread-locals come out of every thread's stack. The CUDA runtime aligns its
4 KiB to a page, which with rounding would cost each thread 12 KiB or more. NVIDIA's licence forbids
changing its object file, and GNU ld never lowers an alignment. So link_cudart.ld leaves no padding,
and this script then lowers the alignment in the library's own program header.

The compiler finds it under the name ld.bfd, and gives it the linker's arguments.
"""

import struct
import subprocess
import sys
from typing import BinaryIO

LINKER = "@LINKER@"
PT_TLS = 7
ALIGNMENT = 64


def lower_tls_alignment(library: BinaryIO) -> None:
    table, entry_bytes, count = struct.unpack("=32xQ14xHH", library.read(58))  # of Elf64_Ehdr
    for entry in range(table, table + count * entry_bytes, entry_bytes):
        library.seek(entry)
        (kind,) = struct.unpack("=I44x", library.read(48))  # of Elf64_Phdr, up to p_align
        if kind == PT_TLS:
            library.write(struct.pack("=Q", ALIGNMENT))


if __name__ == "__main__":
    arguments = sys.argv[1:]
    if status := subprocess.call([LINKER, *arguments]):
        sys.exit(status)
    with open(arguments[arguments.index("-o") + 1], "r+b") as output:
        lower_tls_alignment(output)
