"""Lists the GPU code in a library or a program."""

import struct
from typing import NamedTuple

MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
MACHINE_CODE = 2
FOR_ONE_GPU = 1 << 20  # a flag, which stands for the a of sm_90a
HEADER = struct.Struct("<H2xIQ12xI8xQ")


class Image(NamedTuple):
    is_machine_code: bool  # or else PTX
    target: int
    is_portable: bool
    size: int


def images_by_source_file(binary):
    """nvcc gives each file a header, and then a header and a body for each of its images."""
    start = binary.find(MAGIC)
    while start >= 0:
        at = start + 16
        end = at + struct.unpack_from("<Q", binary, start + 8)[0]
        images = []
        while at < end:
            kind, header_size, body_size, target, flags = HEADER.unpack_from(binary, at)
            size = header_size + body_size
            images.append(Image(kind == MACHINE_CODE, target, not flags & FOR_ONE_GPU, size))
            at += size
        yield images
        start = binary.find(MAGIC, end)
