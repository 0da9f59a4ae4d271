"""A Document in each format. A format's libraries load only when it is asked for."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from covary.document.blocks import Document, Figure
from covary.errors import CovaryError, listed
from covary.render.files import check_writable, write_atomically

# Each module has `render(document) -> bytes`.
REPORT_FORMATS = {
    ".docx": "word",
    ".html": "html",
    ".md": "markdown",
    ".xlsx": "excel",
    ".csv": "delimited",
    ".tex": "latex",
}
FIGURE_ENDINGS = (".svg", ".pdf", ".png")
# These formats cannot hold a picture, so their `render` also takes the names of files beside them.
_LINKED_PICTURES = {".md": ".png", ".tex": ".pdf"}


def check_target(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse now what `save` would refuse after the analysis."""
    _known(path.suffix)
    check_writable(path, inputs)


def save(document: Document, path: Path, inputs: Sequence[Path] = ()) -> list[Path]:
    """Write the format that the path's ending names, and return the files written."""
    check_target(path, inputs)
    return write_atomically(
        {path.with_name(name): content for name, content in _files(document, path).items()}, inputs
    )


def to_bytes(document: Document, ending: str) -> bytes:
    """A report as one file, for an ending such as ".docx". Markdown and LaTeX then have no pictures."""
    module = import_module(f"covary.render.{REPORT_FORMATS[_known(ending, tuple(REPORT_FORMATS))]}")
    content: bytes = module.render(document)
    return content


def figures_of(document: Document) -> list[Figure]:
    return [block for block in document.blocks if isinstance(block, Figure)]


def _known(ending: str, endings: Sequence[str] = (*REPORT_FORMATS, *FIGURE_ENDINGS)) -> str:
    if ending.lower() not in endings:
        cause = f"covary cannot write '{ending}' files" if ending else "The file's name has no ending"
        raise CovaryError(f"{cause}. End the name with {listed(endings, 'or')}.")
    return ending.lower()


def _files(document: Document, path: Path) -> dict[str, bytes]:
    ending = path.suffix.lower()
    if ending in FIGURE_ENDINGS:
        from covary.render.figures import picture

        return {f"{path.stem}-{f.name}{ending}": picture(f, ending).content for f in figures_of(document)}
    return {path.name: to_bytes(document, ending)}
