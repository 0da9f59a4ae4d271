"""What the server holds for each open tab. All of it is in memory."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from covary.web.jobs import Job
from covary.web.limits import MAX_FILES, MAX_TABS, MEMORY_BYTES
from covary.web.uploads import Upload


class Gone(Exception):
    """The server has let go of what a request refers to. The page can send it again."""


@dataclass(eq=False)
class Tab:
    """Only the latest job is kept, so that no download can give an older report."""

    uploads: dict[str, Upload] = field(default_factory=dict)  # by the option that each is for
    job: Job | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)  # one analysis at a time

    @property
    def weight(self) -> int:
        return sum(upload.weight for upload in self.uploads.values())

    def keep(self, option: str, upload: Upload) -> None:
        self.uploads.pop(option, None)
        self.uploads[option] = upload
        while len(self.uploads) > MAX_FILES or (len(self.uploads) > 1 and self.weight > MEMORY_BYTES):
            del self.uploads[next(iter(self.uploads))]

    def uploads_numbered(self, numbers: Mapping[str, int]) -> dict[str, Upload]:
        found = {name: upload for name, upload in self.uploads.items() if upload.number == numbers.get(name)}
        if len(found) < len(numbers):
            raise Gone
        return found

    def begin(self, number: int) -> Job:
        if self.job and self.job.number >= number:
            raise Gone
        self.cancel()
        self.job = Job(number, self.turn)
        return self.job

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()


class Tabs:
    def __init__(self) -> None:
        self._tabs: dict[str, Tab] = {}  # the longest unused first

    def use(self, name: str) -> Tab:
        tab = self._tabs[name] = self._tabs.pop(name, Tab())
        self.trim()
        return tab

    def trim(self) -> None:
        while len(self._tabs) > MAX_TABS or (len(self._tabs) > 1 and self._weight > MEMORY_BYTES):
            del self._tabs[next(iter(self._tabs))]

    def close(self, name: str) -> None:
        if tab := self._tabs.pop(name, None):
            tab.cancel()

    @property
    def _weight(self) -> int:
        return sum(tab.weight for tab in self._tabs.values())
