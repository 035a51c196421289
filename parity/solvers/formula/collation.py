"""The order of text under English collation, which decides a factor's baseline level in R."""

import unicodedata
from functools import cache

# The Unicode root order of spaces, punctuation and symbols, all of which come before digits and letters.
_SIGNS = (
    "\t\n\v\f\r _-\u2010\u2012\u2013\u2014,;:!¡?¿.·'\u2018\u2019\u2039\u203a\"“”„«»()[]{}§¶@*/\\&#%‰†‡•"
    "`^°©®←→↑↓+±÷\u00d7<=>¬|¦~\u2212\u2044√∞≤≥"
)
_CURRENCIES = "¤¢$£¥"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
# Letters that sort as accented forms of others, though Unicode does not decompose them.
_VARIANTS = str.maketrans(
    {"ß": "s\u036fs", "æ": "a\u036fe", "œ": "o\u036fe", "ø": "o\u0338", "đ": "d\u0335", "ð": "d\u036f"}
    | {"ł": "l\u0335", "ħ": "h\u0335", "ς": "\u03c3"}
)
_UNACCENTED = -1


def collation_key(text: str) -> tuple[object, ...]:
    """Letters decide first, then accents, then case (lower before upper)."""
    weights = [weight for character in text for weight in _weights(character)]
    letters = [letter for letter, _, _ in weights if letter]
    return letters, [accent for _, accent, _ in weights], [case for _, _, case in weights], text


@cache
def _weights(character: str) -> list[tuple[tuple[int, float] | None, int, int]]:
    parts = unicodedata.normalize("NFKD", character)
    case = 2 * character.isupper() + (parts != unicodedata.normalize("NFD", character))
    weights: list[tuple[tuple[int, float] | None, int, int]] = []
    for part in parts.lower().translate(_VARIANTS):
        if unicodedata.combining(part):
            weights.append((None, _ACCENTS.index(part) if part in _ACCENTS else ord(part), 0))
        elif part in _SIGNS or unicodedata.category(part) not in ("Cc", "Cf"):
            weights.append((_letter(part), _UNACCENTED, case))
    return weights


def _letter(character: str) -> tuple[int, float]:
    category = unicodedata.category(character)
    if character in _SIGNS:
        return 1, _SIGNS.index(character)
    if category == "Sc":
        return 3, _CURRENCIES.index(character) if character in _CURRENCIES else ord(character)
    if category[0] in "PSZ":
        return 2, ord(character)
    if category == "Nd":
        return 4, unicodedata.digit(character)
    return 5, ord("i") + 0.5 if character == "\u0131" else ord(character)  # Turkish dotless i follows i
