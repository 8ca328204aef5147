"""Keys that are on a disk and not in the page cache, as on a small host."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PIECE = 1 << 28
G1, G2 = 96, 192


def page_cache_bytes() -> int:
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    kibibytes = {fields[0]: int(fields[1]) for fields in lines}
    return 1024 * (kibibytes["Cached:"] - kibibytes["Shmem:"])


def parts_read_beside_derived_key(params: BinaryIO) -> Iterator[range]:
    """All of a .params file but the points of H, L and B in G1."""
    start = 0
    offset = 3 * G1 + 3 * G2
    for point, is_read in (
        (G1, True),
        (G1, False),
        (G1, False),
        (G1, True),
        (G1, False),
        (G2, True),
    ):
        count = int.from_bytes(os.pread(params.fileno(), 4, offset), "big")
        offset += 4 + count * point
        if not is_read:
            yield range(start, offset - count * point)
            start = offset
    yield range(start, offset)


def copy_past_the_cache(source: Path, target: Path) -> None:
    with source.open("rb") as reading, target.open("wb") as writing:
        has_holes = source.suffix == ".params" and source.with_suffix(".derived").exists()
        whole = [range(source.stat().st_size)]
        for part in parts_read_beside_derived_key(reading) if has_holes else whole:
            offset = writing.seek(part.start)
            while offset < part.stop:
                size = min(PIECE, part.stop - offset)
                offset += os.sendfile(writing.fileno(), reading.fileno(), offset, size)
                os.posix_fadvise(writing.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.fsync(writing.fileno())
        os.posix_fadvise(writing.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def uncached_copy(keys: Path, disk: Path) -> Iterator[Path]:
    """A folder on `disk` with the same keys. What a derived key replaces is left as holes."""
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        for path in keys.iterdir():
            copy_past_the_cache(path, Path(folder, path.name))
        yield Path(folder)
