"""Arrays put aside on disk. The files have no name, so nothing is left behind however the program ends."""

import mmap
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from covary.errors import StreamError
from covary.numeric.arrays import Array

MAPPED_BYTES = 1 << 20  # Fewer are read, since each map holds a file descriptor.


class Spool:
    """Writes to one file would wait for each other, so each thread has its own for large parts."""

    def __init__(self) -> None:
        self._files: dict[int, _File] = {}
        self._holders: dict[int, _File] = {}

    def put(self, part: int, arrays: Mapping[str, Array]) -> None:
        is_large = sum(values.nbytes for values in arrays.values()) >= MAPPED_BYTES
        if (key := threading.get_ident() if is_large else 0) not in self._files:
            self._files.setdefault(key, _File())
        self._files[key].put(part, arrays)
        self._holders[part] = self._files[key]

    def get(self, part: int, name: str) -> Array:
        return self._holders[part].get(part, name)


class _File:
    """Mapped pages count as the program's own memory, so a part is mapped only while it is in use."""

    def __init__(self) -> None:
        with _disk_faults_refused():
            self._file = tempfile.TemporaryFile(prefix="covary-")  # noqa: SIM115
        self._lock = threading.Lock()
        self._parts: dict[int, range] = {}
        self._arrays: dict[tuple[int, str], tuple[int, int, Any]] = {}
        self._maps = weakref.WeakValueDictionary[int, mmap.mmap]()
        weakref.finalize(self, _close, self._file)

    def put(self, part: int, arrays: Mapping[str, Array]) -> None:
        with self._lock, _disk_faults_refused():
            start = self._seek_end(mmap.ALLOCATIONGRANULARITY)
            for name, values in arrays.items():
                self._arrays[part, name] = self._seek_end(64), len(values), values.dtype
                self._file.write(np.ascontiguousarray(values).data)
            self._parts[part] = range(start, self._seek_end(1))

    def _seek_end(self, multiple: int) -> int:
        self._file.write(bytes(-self._file.seek(0, 2) % multiple))
        self._file.flush()
        return self._file.tell()

    def get(self, part: int, name: str) -> Array:
        (start, length, dtype), extent = self._arrays[part, name], self._parts[part]
        with self._lock, _disk_faults_refused():
            if len(extent) < MAPPED_BYTES:
                self._file.seek(start)
                return np.frombuffer(self._file.read(length * dtype.itemsize), dtype, length)
            if (mapped := self._maps.get(part)) is None:
                mapped = self._maps[part] = mmap.mmap(
                    self._file.fileno(), len(extent), access=mmap.ACCESS_READ, offset=extent.start
                )
        return np.frombuffer(mapped, dtype, length, start - extent.start)


def _close(file: Any) -> None:
    with suppress(OSError):  # A full disk has been reported already.
        file.close()


@contextmanager
def _disk_faults_refused() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StreamError(
            f"So large a file needs room in the temporary folder {tempfile.gettempdir()}, which failed "
            f"({error.strerror or error}). Free some space there, or set TMPDIR to a folder on a larger disk."
        ) from None
