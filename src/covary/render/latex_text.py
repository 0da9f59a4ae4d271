"""Any text as LaTeX that pdflatex sets as that text."""

import re
import unicodedata
from functools import cache

from covary.render.text import unbroken


def _pairs(text: str) -> dict[str, str]:
    return {word[0]: word[1:] for word in text.split()}


# Each word is a character, then its command.
_MATHS = _pairs("""
    ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega αalpha βbeta γgamma δdelta εvarepsilon
    ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho ςvarsigma σsigma τtau υupsilon φvarphi
    χchi ψpsi ωomega ≤leq ≥geq ≠neq ≈approx ∼sim ±pm ×times ÷div ·cdot ∞infty √surd ∑Sigma ∆Delta
    →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow ⊥perp ∈in
""")
_COMMANDS = _pairs(r"""
    ßss æae ÆAE œoe ŒOE øo ØO łl ŁL đdj ĐDJ ðdh ÐDH þth ÞTH ıi §S ¶P †dag ‡ddag £pounds …dots ©copyright
    «guillemotleft »guillemotright \textbackslash ~textasciitilde ^textasciicircum `textasciigrave
    <textless >textgreater |textbar "textquotedbl −textminus –textendash —textemdash •textbullet
    °textdegree €texteuro ‘textquoteleft ’textquoteright “textquotedblleft ”textquotedblright
    ‰textperthousand ®textregistered ¿textquestiondown ¡textexclamdown
""")
_SIGNS = {
    **{sign: f"\\ensuremath{{\\{name}}}" for sign, name in _MATHS.items()},
    **{sign: f"\\{name}{{}}" for sign, name in _COMMANDS.items()},
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # after \\ or \item they would be read as arguments
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True)),
    "\u00a0": "~",
    "\u2044": "/",
    "\u2010": "-",
    "′": "\\ensuremath{'}",
    "\ufffd": "?",
}
_ACCENTS = _pairs("""
    \u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308" \u030ar \u030bH \u030cv \u0323d
    \u0326textcommabelow \u0327c \u0328k
""")
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}
_LIGATURE = re.compile(r"([-,'])(?=\1)")


def escaped(text: str) -> str:
    """What LaTeX has no command for stays as it is, and needs `declarations`."""
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, unicodedata.normalize("NFC", unbroken(text)))))


def declarations(source: str) -> list[str]:
    """Preamble lines that print each remaining character as its code, so that the file still compiles."""
    codes = sorted({ord(character) for character in source if not character.isascii()})
    return [
        f"\\DeclareUnicodeCharacter{{{code:04X}}}{{{{[}}U+{code:04X}{{]}}\\allowbreak}}" for code in codes
    ]


@cache
def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    if kind.startswith("<"):
        plain = "".join(_character(chr(int(code, 16))) for code in codes)
        return f"\\{_SCRIPTS[kind]}{{{plain}}}" if kind in _SCRIPTS else plain
    if not kind:
        return character
    base = _character(chr(int(kind, 16)))
    if not codes:
        return base
    accent = _ACCENTS.get(chr(int(codes[0], 16)))
    return f"\\{accent}{{{base}}}" if accent and base.isascii() else character
