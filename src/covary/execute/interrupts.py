"""What Ctrl-C does. Python notices it only between its own steps, and then waits for every thread."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

_folders: set[str] = set()


@contextmanager
def ending_at_once() -> Iterator[None]:
    """The system ends the process, even in the middle of a library's call. For the command line alone."""
    yield from _swapped(signal.default_int_handler, signal.SIG_DFL)


@contextmanager
def cleaning_up() -> Iterator[None]:
    """Within that, for work that has a draft file to remove: Ctrl-C raises KeyboardInterrupt as usual."""
    yield from _swapped(signal.SIG_DFL, signal.default_int_handler)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, which is removed also if the work is interrupted or `end_process` is called."""
    from tempfile import TemporaryDirectory

    with cleaning_up(), TemporaryDirectory(prefix="covary-") as folder:
        _folders.add(folder)
        try:
            yield Path(folder)
        finally:
            _folders.remove(folder)


def end_process() -> NoReturn:
    """For a server, whose threads may be in the middle of a long fit."""
    for folder in list(_folders):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _swapped(old: Any, new: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) != old:
        yield
        return
    signal.signal(signal.SIGINT, new)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, old)
