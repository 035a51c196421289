"""Users' text, made safe to show."""

import re
import sys

# Controls other than tab and newline, marks that reorder or break lines, and what XML or UTF-8 cannot hold
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""The text with each unprintable character spelt out, as in `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_stdout(text: str) -> str:
    """Printable text that the encoding of standard output can hold."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def clip(text: str, most: int) -> str:
    """About `most` characters of the text. Its middle goes, since a failure ends with its cause."""
    if len(text) <= most:
        return text
    kept = most // 2
    return f"{text[:kept]} [… {len(text) - 2 * kept:,} characters …] {text[-kept:]}"


def one_line(text: str, most: int = 300) -> str:
    return " ".join(printable(clip(text, most)).split())


def first_few(texts: list[str], most: int) -> list[str]:
    rest = len(texts) - most
    return [*texts[:most], f"{rest:,} more, in report.json."] if rest > 1 else texts


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_order(text: str) -> list[str]:
    """A sort key that puts `4.9` before `4.10`."""
    return [*(part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)), text]
