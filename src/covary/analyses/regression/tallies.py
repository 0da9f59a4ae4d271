"""How many observations and events each level of a predictor has."""

from collections.abc import Iterable

import numpy as np

from covary.analyses.regression.collapsing import Tables
from covary.formula.design import Design
from covary.formula.encoding import Encoding
from covary.formula.outcome import has_two_values
from covary.formula.terms import Term
from covary.numeric.arrays import Floats, Integers


def is_indicator(encoding: Encoding) -> bool:
    """Whether a number is one of two, such as 0 and 1, so that its slope compares two groups."""
    if encoding.variable.steps or encoding.source.has_levels:
        return False
    return encoding.range[1] - encoding.range[0] == 1 and has_two_values(encoding.source)


def level_codes(design: Design, term: Term) -> Integers:
    encoding, values = design.encodings[term.variables[0]], design.values[term.variables[0]]
    return (values if encoding.is_categorical else values > encoding.range[0]).astype(np.intp)


def level_tallies(tables: Tables, terms: Iterable[Term]) -> dict[Term, tuple[Floats, Floats]]:
    """Sampling weights do not count."""
    tallies = {}
    for term in terms:
        encoding = tables.design.encodings[term.variables[0]]
        if len(term.variables) == 1 and (encoding.is_categorical or is_indicator(encoding)):
            design = tables.collapsed(tables.design, encoding.variable)
            outcome, weights, codes = design.outcome, design.weights.counts, level_codes(design, term)
            people = weights.values if outcome.trials is None else weights.times(outcome.trials)
            tallies[term] = (
                np.bincount(codes, people).astype(float),
                np.bincount(codes, weights.times(outcome.values)).astype(float),
            )
    return tallies
