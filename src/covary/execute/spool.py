"""Arrays put aside on disk. The file has no name, so nothing is left behind however the program ends."""

import tempfile
import threading
import weakref
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from covary.errors import StreamError
from covary.numeric.arrays import Array


class Spool:
    """It is read and never mapped, since mapped pages count as the program's own memory."""

    def __init__(self) -> None:
        with _disk_faults_refused():
            self._file = tempfile.TemporaryFile(prefix="covary-")  # noqa: SIM115
        self._lock = threading.Lock()
        self._entries: dict[Hashable, tuple[int, int, Any]] = {}
        weakref.finalize(self, _close, self._file)

    def put(self, key: Hashable, values: Array) -> None:
        with self._lock, _disk_faults_refused():
            self._entries[key] = self._file.seek(0, 2), len(values), values.dtype
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()

    def get(self, key: Hashable) -> Array:
        start, length, dtype = self._entries[key]
        values: Array = np.empty(length, dtype)
        with self._lock, _disk_faults_refused():
            self._file.seek(start)
            if self._file.readinto(values.data) != values.nbytes:
                raise OSError("a file was cut short")
        return values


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
