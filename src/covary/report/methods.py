"""The Methods of several analyses, with what they share said once."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from covary.errors import listed

# Text is split only before these words, so a label such as "St. Mary" stays whole. They also take lower case.
_OPENERS = (
    "We|The|Rows|Intervals|No values|Only|Each|Missing values|Standard "
    "errors|Ties|Tied|Continuous|Categorical|Groups"
)
_BREAK = re.compile(rf"(?<=\.) (?=(?:{_OPENERS}) )")


def without_repeats(
    methods: Mapping[str, Sequence[str]], groups: Mapping[frozenset[str], str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Each analysis's own paragraphs by its title, and the shared sentences, which say whom they apply to.

    `groups` has phrases for sets of titles, such as "every model".
    """
    split = {title: [_BREAK.split(text) for text in paragraphs] for title, paragraphs in methods.items()}
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for title, paragraphs in split.items():
        for _, *rest in paragraphs:  # An opening sentence says what the analysis is, and stays.
            for sentence in rest:
                users[sentence][title] = None
    own = {
        title: [" ".join([first, *(s for s in rest if len(users[s]) == 1)]) for first, *rest in paragraphs]
        for title, paragraphs in split.items()
    }
    shared: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for sentence, titles in users.items():
        if len(titles) > 1:
            shared[tuple(titles)].append(sentence)
    return own, [
        opened_with(f"In {groups.get(frozenset(titles)) or listed(titles, most=len(titles))}", " ".join(text))
        for titles, text in sorted(shared.items(), key=lambda item: -len(item[0]))
    ]


def opened_with(phrase: str, text: str) -> str:
    if re.match(rf"(?:{_OPENERS}) ", text):
        return f"{phrase}, {text[0].lower()}{text[1:]}"
    return f"{phrase}: {text}"
