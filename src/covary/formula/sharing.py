"""One pass over a design's rows for several jobs, none of which need know of the others.

A job that asks for a sum begins the next job before it takes the pass. So the last to ask takes it for all.
"""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from covary.execute.pool import Sums
from covary.formula.block import Block

OfBlock = Callable[[Block], Any]


class Summable(Protocol):
    def sum(self, function: Callable[[Block], Sums]) -> Sums: ...


@dataclass
class _Company:
    jobs: deque[Callable[[], object]]
    sums: dict[Summable, dict[OfBlock, Any]] = field(default_factory=dict)  # None until they are taken

    def begin_jobs(self) -> None:
        while self.jobs:
            self.jobs.popleft()()


_company: ContextVar[_Company | None] = ContextVar("jobs that share a pass", default=None)


def run_sharing(*jobs: Callable[[], object]) -> None:
    """Each job must keep its own result, as a cached property does."""
    token = _company.set(company := _Company(deque(jobs)))
    try:
        company.begin_jobs()
    finally:
        _company.reset(token)


def shared_sum(design: Summable, function: Callable[[Block], Sums]) -> Sums:
    """`design.sum`, for a function that leaves its block as it is."""
    if (company := _company.get()) is None:
        return design.sum(function)
    sums = company.sums.setdefault(design, {})
    sums.setdefault(function, None)
    company.begin_jobs()
    if waiting := [one for one, found in sums.items() if found is None]:
        sums.update(zip(waiting, design.sum(lambda block: tuple(one(block) for one in waiting)), strict=True))
    own: Sums = sums[function]
    return own
