"""Whether an analysis adjusts for the right variables."""

from collections.abc import Iterable
from dataclasses import dataclass

from covary.graph.adjustment import Names, measured, smallest_set
from covary.graph.diagram import Question, with_descendants
from covary.graph.paths import Path, biasing_paths
from covary.graph.roles import Role, find_roles


@dataclass(frozen=True)
class Harm:
    """A variable that should not be held fixed."""

    variable: str
    role: Role
    selected: bool  # by choosing rows, and not by adjusting


@dataclass(frozen=True)
class Judgement:
    question: Question
    adjusted: Names
    selected: Names
    unknown: Names  # adjusted for or selected on, but not in the diagram
    harms: tuple[Harm, ...]
    open_paths: tuple[Path, ...]  # the shortest few
    missed: Names  # what `would_do` adds
    would_do: Names | None  # a valid set near the given one; None if the measured variables hold none
    needs_all_rows: bool  # `would_do` is valid only without the selection

    @property
    def valid(self) -> bool:
        return not self.harms and not self.open_paths

    @property
    def mediators(self) -> Names:
        return tuple(harm.variable for harm in self.harms if harm.role is Role.MEDIATOR)

    @property
    def colliders(self) -> Names:
        return tuple(harm.variable for harm in self.harms if harm.role is Role.COLLIDER)


def judge(question: Question, adjusted: Iterable[str], selected: Iterable[str] = ()) -> Judgement:
    """Judge adjusting for some variables in rows that were chosen by others.

    The exposure may be among either. Choosing rows by the outcome is a harm.
    """
    adjusted, selected = list(adjusted), list(selected)
    unknown = tuple(dict.fromkeys(name for name in adjusted + selected if not question.diagram.find(name)))
    by_outcome = question.outcome in map(question.diagram.find, selected)
    covariates, filters = _known(question, adjusted), _known(question, selected)
    given = tuple(dict.fromkeys(covariates + filters))
    paths = biasing_paths(question, given)
    roles = find_roles(question)
    harmful = {name: roles[name] for name in given if name in question.forbidden}
    harmful = _openers(question, paths, given) | harmful
    harms = [Harm(name, harmful[name], name in filters) for name in given if name in harmful]
    harms += [Harm(question.outcome, Role.OUTCOME, selected=True)] * by_outcome

    sound = [name for name in covariates if name not in harmful]
    available = measured(question) | set(covariates)
    would_do = None if by_outcome else _mended(question, sound, filters, available)
    needs_all_rows = would_do is None and (by_outcome or bool(filters))
    if needs_all_rows:
        would_do = _mended(question, sound, (), available)
    missed = tuple(name for name in would_do or () if name not in given)
    return Judgement(
        question,
        covariates,
        filters + (question.outcome,) * by_outcome,
        unknown,
        tuple(harms),
        paths,
        missed,
        would_do,
        needs_all_rows and would_do is not None,
    )


def required_variables(question: Question, candidates: Iterable[str], selected: Iterable[str] = ()) -> Names:
    """The candidates that variable selection must keep, spelt as they were given.

    They are the exposure, and a smallest set that stays valid whichever other candidates remain. Where there
    is no such set, they are every candidate that is a confounder or belongs to a smallest valid set.
    """
    candidates = list(candidates)
    usable = [name for name in _known(question, candidates) if name not in question.forbidden]
    given = [name for name in _known(question, selected) if name not in question.forbidden]
    keep = smallest_set(question, given, usable, perhaps=usable)
    if keep is None:
        confounders = (name for name, role in find_roles(question).items() if role is Role.CONFOUNDER)
        keep = (*confounders, *(smallest_set(question, given, usable) or ()))
    return tuple(name for name in candidates if question.diagram.find(name) in (question.exposure, *keep))


def _known(question: Question, names: Iterable[str]) -> Names:
    found = dict.fromkeys(map(question.diagram.find, names))
    return tuple(name for name in found if name and name not in (question.exposure, question.outcome))


def _openers(question: Question, paths: Iterable[Path], given: Names) -> dict[str, Role]:
    """The given variables that open a path: its colliders, or else their effects."""
    colliders = {name for path in paths for name in path.colliders}
    effects = with_descendants(question.diagram.network, colliders - set(given))
    return {
        name: Role.COLLIDER if name in colliders else Role.EFFECT_OF_COLLIDER
        for name in given
        if name in colliders or name in effects
    }


def _mended(question: Question, sound: list[str], filters: Names, available: set[str]) -> Names | None:
    """A valid set that keeps the sound covariates, if there is one, and else any valid set."""
    for kept in (sound, []):
        added = smallest_set(question, {*kept, *filters}, available)
        if added is not None:
            return tuple(sorted({*kept, *added}))
    return None
