"""Finding a column by the name that a user types."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from propcache.api import cached_property

from covary.data.cells import folded, tidy
from covary.errors import CovaryError, listed, suggestion


@dataclass(frozen=True)
class Names:
    known: Collection[str]

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.known:
            groups.setdefault(folded(name), []).append(name)
        return groups

    def _matches(self, name: str) -> list[str]:
        return [name] if name in self.known else self._by_folded.get(folded(tidy(name)), [])

    def find(self, name: str) -> str | None:
        """The column with this name, in any letter case if that is unambiguous."""
        matches = self._matches(name)
        return matches[0] if len(matches) == 1 else None

    def resolve(self, name: str) -> str:
        matches = self._matches(name)
        if len(matches) == 1:
            return matches[0]
        if not matches and self.find(f"{name}_2"):
            matches = self._matches(f"{name}_1") + self._matches(f"{name}_2")
        if len(matches) > 1:
            options = listed((f"'{match}'" for match in matches), "or")
            raise CovaryError(
                f"The name '{name}' could mean the column {options}. Write the one that you mean."
            )
        if "," in name and all(map(self.find, name.split(","))):
            raise CovaryError(
                f"'{name[:200]}' is several columns. Name them one by one, and repeat an option for each."
            )
        raise CovaryError(f"There is no column '{name[:200]}'. {suggestion(name[:200], self.known)}")


def words_of(name: str) -> str:
    """The words of "VisitDate" or "patient_#", in lower case with one space between."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no"))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
