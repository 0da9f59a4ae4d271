"""The files that users write by hand: plans and diagrams."""

from pathlib import Path

from covary.errors import CovaryError

MAX_BYTES = 4_000_000  # above what either may hold


def read_text_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return utf8_text(file.read(MAX_BYTES + 1), str(path))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CovaryError(
            f"{str(path)[:200]} cannot be opened ({reason}). Check its name and folder."
        ) from None


def utf8_text(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise CovaryError(f"{name} is too long for a plan or a diagram. Check that it is not the data.")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise CovaryError(f"{name} is not UTF-8 text. Save it as plain text, in UTF-8.") from None
