"""A category whose levels other terms determine in part.

Leaving out one level would pool it with the reference, and every comparison that overlaps with it would
then be other than its label says. So only whole terms are left out.
"""

from collections.abc import Callable

from covary.errors import CovaryError
from covary.formula.design import Design
from covary.formula.terms import Formula, Term


def with_whole_terms(formula: Formula, build: Callable[[Formula], Design]) -> Design:
    """A term that a finer one determines, as a site does its region, goes after it and so is left out."""
    design = build(formula)
    if not (broken := _partly_left_out(design)):
        return design
    finer_first = build(_with_last(formula, lambda term: term not in broken))
    coarser = {column.term for column in finer_first.redundant} - set(finer_first.term_columns)
    design = build(_with_last(formula, lambda term: term in coarser))
    for term in _partly_left_out(design):
        raise CovaryError(
            f"The levels of '{term.name}' cannot all be compared, because other predictors tell which rows "
            "have some of them. Leave out the predictor that overlaps with it, or join the two in one column."
            if len(term.variables) == 1
            else f"The interaction {term.name} cannot be estimated in every level, because a predictor does "
            "not vary in one. Merge levels, or join these predictors with + in place of * or :."
        )
    return design


def _with_last(formula: Formula, is_last: Callable[[Term], bool]) -> Formula:
    return formula.with_terms(sorted(formula.terms, key=lambda term: (len(term.variables), is_last(term))))


def _partly_left_out(design: Design) -> list[Term]:
    return [
        term
        for term, parts in design.redundant
        if term in design.term_columns
        and any(part.code is not None for part in parts)
        and all(part.piece is None for part in parts)
    ]
