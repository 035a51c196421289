"""Residuals and their products with the columns, in twice a double's precision on any processor.

A number is held as a rounded value and that rounding's error (Dekker 1971; Ogita, Rump and Oishi 2005).
"""

from collections.abc import Sequence

import numpy as np

from parity.solvers.linalg import Floats, row_blocks

_SPLITTER = 2.0**27 + 1
_BLOCK_CELLS = 12_000  # the temporaries of one block stay in cache


def residuals_and_gradient(
    columns: Sequence[Floats], y: Floats, coefficients: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """r = y - Xb and X'Wr, each rounded only at the end."""
    multipliers = np.append(-coefficients, 1.0)[:, None]
    residuals = np.empty(len(y))
    gradient, gradient_error = np.zeros((2, len(multipliers)))
    for rows, block in row_blocks([*columns, y], max(64, _BLOCK_CELLS // len(multipliers))):
        halves = _split(block)
        value, error = _two_sum(*_sum(*_product(block, halves, multipliers), axis=0))
        residuals[rows] = value
        if weights is not None:
            value, rounding = _product(value, _split(value), weights[rows])
            error = rounding + error * weights[rows]
        products, roundings = _product(block, halves, value)
        part, part_error = _sum(products, roundings + block * error, axis=1)
        gradient, carried = _two_sum(gradient, part)
        gradient_error += carried + part_error
    return residuals, (gradient + gradient_error)[:-1]


def _split(a: Floats) -> tuple[Floats, Floats]:
    """Two halves of 26 bits, whose products with other halves are exact."""
    spread = a * _SPLITTER
    high = spread - (spread - a)
    return high, a - high


def _product(a: Floats, halves: tuple[Floats, Floats], b: Floats) -> tuple[Floats, Floats]:
    (a_high, a_low), (b_high, b_low) = halves, _split(b)
    rounded = a * b
    return rounded, ((a_high * b_high - rounded) + a_high * b_low + a_low * b_high) + a_low * b_low


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    rounded = a + b
    b_part = rounded - a
    return rounded, (a - (rounded - b_part)) + (b - b_part)


def _sum(values: Floats, errors: Floats, axis: int) -> tuple[Floats, Floats]:
    """Round the values to a grid so coarse that they add exactly; what is left joins the errors."""
    grid = np.ldexp(4.0, np.frexp(np.abs(values).sum(axis, keepdims=True))[1])
    coarse = (values + grid) - grid
    return coarse.sum(axis), ((values - coarse) + errors).sum(axis)
