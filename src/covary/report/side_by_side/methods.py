"""The Methods of several models, as one account."""

from collections.abc import Iterator, Sequence

from covary.analyses.regression.lineup import Lineup
from covary.document.blocks import Document
from covary.errors import all_listed
from covary.report.cases import joined, statements_of
from covary.report.casing import capitalised
from covary.report.methods import by_users, opened_with
from covary.report.regression.names import modelled_thing
from covary.report.regression.paper import estimates_sentence, references_of, references_sentence
from covary.report.regression.setting import predictors_listed
from covary.report.side_by_side.table import how_many, mentioned


def lineup_methods(lineup: Lineup, documents: Sequence[Document]) -> list[str]:
    """A paragraph on all the models, and one on how they differ, in which each sentence names its models."""
    models = lineup.models
    told = [statements_of(joined(*document.methods)) for document in documents]
    opening = [f"We fitted {how_many(lineup)} models."]
    kinds = {(model.fit.model.title, modelled_thing(model.design)) for model in models}
    if len(kinds) == 1:
        kind, outcome = kinds.pop()
        opening = [f"We used {kind} to fit {how_many(lineup)} models of {outcome}.", *_contents(lineup)]
        told = [own[1:] for own in told]  # each began with its kind, outcome and predictors
    # The table has no crude estimates.
    instead = {estimates_sentence(model, True): estimates_sentence(model, False) for model in models}
    references = list(dict.fromkeys(pair for model in models for pair in references_of(model.design)))
    if references and len(dict(references)) == len(references):
        opening.append(references_sentence(references))
        instead |= {references_sentence(references_of(model.design)): "" for model in models}
    kept = (filter(None, (instead.get(statement, statement) for statement in own)) for own in told)
    groups = by_users(dict(zip(lineup.titles, kept, strict=True)))
    common = groups.pop(tuple(lineup.titles), [])
    differing = (
        opened_with(f"In {mentioned(titles)}", sentence)
        for titles, sentences in groups.items()
        for sentence in sentences
    )
    return list(filter(None, [joined(*opening, *common), " ".join(differing)]))


def _contents(lineup: Lineup) -> Iterator[str]:
    before: Sequence[str] = ()
    previous = ""
    for title, model in zip(lineup.titles, lineup.models, strict=True):
        name, now = mentioned([title]), model.design.formula.predictors
        if before and set(before) < set(now):
            added = (model.cases.columns[column].title for column in now if column not in before)
            yield f"{capitalised(name)} added {all_listed(added)} to {previous}."
        else:
            yield f"{capitalised(name)} included {predictors_listed(model) or 'no predictors'}."
        previous, before = name, now
