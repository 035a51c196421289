"""Python's numbers are a simple function of R's."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from parity.compare.hints.evidence import Numbers, Setting, rule_for, significant_digits

_MOST_PARAMETERS = 30
_LARGEST_GUESS = 10_000  # of an n that no input shows

# Each is how many times larger one side is than the other
_RATIOS = [
    (math.log(10), "ln 10", "one side takes natural logarithms and the other log10. R's log() is np.log"),
    (
        1 / math.log(2),
        "(1 / ln 2)",
        "one side takes natural logarithms and the other log2. R's log() is np.log",
    ),
    (math.log2(10), "log2(10)", "one side takes logarithms to base 2 and the other to base 10"),
    (1.4826, "1.4826", "R's mad() scales by this constant, and scipy's does not. Pass scale=1 / 1.4826"),
    (
        1.482602218505602 / 1.4826,
        "1.0000015",
        'R\'s mad() uses 1.4826, not the exact constant of scale="normal"',
    ),
    (180 / math.pi, "(180 / pi)", "one side is in degrees and the other in radians"),
    (2 * math.pi, "(2 pi)", "one side has an angular frequency, or lacks a normalising constant"),
    (math.sqrt(2 * math.pi), "sqrt(2 pi)", "one side lacks the normal density's constant"),
    (math.sqrt(2), "sqrt(2)", "a factor of 2 is missing under a square root"),
    (2.0, "2", "a one-sided p-value against a two-sided one, or a missing half"),
    (100.0, "100", "one side is a percentage and the other a proportion"),
    (86400.0, "86400", "one side is in days and the other in seconds"),
    (3600.0, "3600", "one side is in hours and the other in seconds"),
    (60.0, "60", "one side is in minutes and the other in seconds or hours"),
]

_FUNCTIONS: list[tuple[Callable[[Any], Any], str, str]] = [
    (
        np.sqrt,
        "the square root of {r}",
        "a standard deviation where {r} has a variance ({py} squared is {r})",
    ),
    (np.square, "the square of {r}", "a variance where {r} has a standard deviation"),
    (np.reciprocal, "the reciprocal of {r}", "a rate for a scale, or a ratio the other way up"),
    (lambda r: 1 - r, "the complement of {r}, 1 - {r},", "the other tail (lower.tail), or the other class"),
    (np.exp, "exp({r})", "{r}'s is on the log scale (log = TRUE, or predict's type = \"link\")"),
    (np.log, "log({r})", "{py}'s is on the log scale"),
    (lambda r: 1 / (1 + np.exp(-r)), "plogis({r})", 'R\'s predict() gives log odds unless type = "response"'),
]


def counts_from_zero(numbers: Numbers, setting: Setting) -> str | None:
    if not numbers.whole or (numbers.r - numbers.py != 1).any() or numbers.py.min() < 0:
        return None
    if len(numbers.r) == 1 and setting.sizes and numbers.r[0] > max(setting.sizes):
        return None
    rule = rule_for(numbers.clue, "up_to", '"index_base"')
    return (
        f"{setting.py} = {setting.r} - 1{_throughout(numbers)}, in whole numbers: off by one, as R's indices "
        f"count from 1 and Python's from 0. Add 1, or declare {rule}."
    )


def degrees_of_freedom(numbers: Numbers, setting: Setting) -> str | None:
    ratio = _constant_ratio(numbers)
    if ratio is None or ratio <= 0 or (numbers.whole and not numbers.telling()):
        return None
    for n, lost, root in _divisors(min(ratio, 1 / ratio), numbers, setting):
        if not numbers.predicted_by(
            numbers.r * (n / (n - lost)) ** ((0.5 if root else 1) * np.sign(ratio - 1))
        ):
            continue
        fraction = f"{n}/{n - lost}" if ratio > 1 else f"{n - lost}/{n}"
        size = f"and the input has {n} {setting.sizes[n]}" if n in setting.sizes else f"as for {n} values"
        mend = "Divide by the residual degrees of freedom" if lost > 1 else "R divides by n - 1, like ddof=1"
        return (
            f"{setting.py} = {setting.r} x {'sqrt' if root else ''}({fraction}){_throughout(numbers)}, "
            f"{size}: n instead of n - {lost}. {mend}."
        )
    return None


def _divisors(ratio: float, numbers: Numbers, setting: Setting) -> list[tuple[int, int, bool]]:
    """Each n, degrees of freedom lost, and whether under a root, that may give this ratio below 1."""
    found = []
    untypical = min(significant_digits(ratio), significant_digits(1 / ratio)) > 6 and numbers.telling()
    for root in (True, False):
        share = 1 - (ratio**2 if root else ratio)
        for n in setting.sizes.keys() - ({2} if len(setting.sizes) > 1 else set()):  # a half has other causes
            lost = round(n * share)
            if lost == 1 or (1 < lost <= min(_MOST_PARAMETERS, n - 2) and numbers.telling() and ratio > 0.51):
                found.append((n, lost, root))
        # With no such input, only a ratio that nobody would type is evidence of n
        n = round(1 / share) if share > 1 / _LARGEST_GUESS else 0
        exact = n > 2 and abs(n * share - 1) < 1e-9 and n <= max(setting.sizes, default=n)
        if exact and untypical:
            found.append((n, 1, root))
    return sorted(found, key=lambda divisor: (divisor[0] not in setting.sizes, divisor[1]))


def information_criterion(numbers: Numbers, setting: Setting) -> str | None:
    offsets = numbers.r - numbers.py
    gaps = np.abs(offsets[numbers.differs])
    if numbers.whole or not numbers.telling() or gaps.max() > 25:
        return None
    n = round(math.exp(gaps[np.abs(gaps - 2).argmax()]))
    penalties = {"2": 2.0}
    if n in setting.sizes or (not setting.sizes and 2 < n < _LARGEST_GUESS):
        penalties[f"log({n})"] = math.log(n)
    found = {text: np.abs(gaps - penalty) < 1e-9 for text, penalty in penalties.items()}
    if not np.any(list(found.values()), axis=0).all():
        return None
    offset = " or ".join(text for text, where in found.items() if where.any())
    return (
        f"{setting.py} = {setting.r} {'-' if offsets.sum() > 0 else '+'} {offset}, a constant offset: "
        "one parameter in AIC (2) or BIC (log n). R counts the residual variance as a parameter, "
        "and statsmodels does not."
    )


def simple_function(numbers: Numbers, setting: Setting) -> str | None:
    for function, what, cause in _FUNCTIONS if numbers.telling() else ():
        if numbers.predicted_by(function(numbers.r)):
            return f"{{py}} is {what}{_throughout(numbers)}: {cause}.".format(r=setting.r, py=setting.py)
    return None


def deviation_with_other_divisor(numbers: Numbers, setting: Setting) -> str | None:
    for n in setting.sizes if numbers.telling() else ():
        for what, power in (("square root", 0.5), ("square", 2)):
            if numbers.predicted_by(numbers.r**power * ((n - 1) / n) ** min(power, 1)):
                return (
                    f"{setting.py} is the {what} of {setting.r}, but with n instead of n - 1 (n = {n}): one side "
                    "has a variance and the other a standard deviation, and R divides by n - 1, like ddof=1."
                )
    return None


def named_ratio(numbers: Numbers, setting: Setting) -> str | None:
    ratio = _constant_ratio(numbers)
    if ratio is None or not numbers.telling():
        return None
    if numbers.predicted_by(-numbers.r):
        rule = rule_for(numbers.clue, "up_to", '"sign"')
        return (
            f"{setting.py} = -{setting.r}{_throughout(numbers)}: the sign is flipped. Look for swapped "
            f"groups or operands; if the sign is arbitrary, as an eigenvector's is, declare {rule}."
        )
    sized = [
        (float(n), str(n), f"a sum against a mean, as the input has {n} {noun}")
        for n, noun in setting.sizes.items()
    ]
    sized += [
        (math.sqrt(n), f"sqrt({n})", "a standard deviation against a standard error") for n in setting.sizes
    ]
    for factor, text, cause in [*_RATIOS, *sized, (-2.0, "-2", "a deviance against a log-likelihood")]:
        for operator, prediction in (("x", numbers.r * factor), ("/", numbers.r / factor)):
            if numbers.predicted_by(prediction):
                return (
                    f"{setting.py} = {setting.r} {operator} {text}{_throughout(numbers)}, "
                    f"a constant ratio of {ratio:.8g}: {cause}."
                )
    return None


def any_ratio(numbers: Numbers, setting: Setting) -> str | None:
    if not numbers.telling(fitted=1) or (ratio := _constant_ratio(numbers)) is None:
        return None
    return (
        f"{setting.py} = {setting.r} x {ratio:.12g} throughout, a constant ratio: "
        "look for a scale factor or a unit that only one side applies."
    )


def any_offset(numbers: Numbers, setting: Setting) -> str | None:
    offset = float(np.median(numbers.py - numbers.r))
    if not numbers.telling(fitted=1) or not numbers.predicted_by(numbers.r + offset):
        return None
    known = {3.0: "excess kurtosis against plain", 719163.0: "days since year 1 against days since 1970"}
    cause = known.get(round(abs(offset), 9), "look for a term or a centring that only one side has")
    sign = "+" if offset > 0 else "-"
    return f"{setting.py} = {setting.r} {sign} {abs(offset):.10g} throughout, a constant offset: {cause}."


def _constant_ratio(numbers: Numbers) -> float | None:
    r, py = numbers.at_largest()
    return py / r if r and 0 < abs(py / r) < math.inf and numbers.predicted_by(numbers.r * (py / r)) else None


def _throughout(numbers: Numbers) -> str:
    return " throughout" if len(numbers.r) > 1 else ""
