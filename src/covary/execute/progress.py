"""Progress of long work. Analyses report it; an interface may listen, and cancels by raising."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(task, done, total)` as work inside this block advances."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(items: Sequence[Item], task: str) -> Iterator[Item]:
    listener = _listener.get() or (lambda *_: None)
    for done, item in enumerate(items):
        listener(task, done, len(items))
        yield item
    listener(task, len(items), len(items))
